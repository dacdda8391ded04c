//! Keeps block ids in a topological order after edits to the graph.

use cranelift_entity::PrimaryMap;

use super::{Block, Body, table};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unseen,
    Open,
    Done,
}

impl Body {
    /// Drops unreachable blocks and renumbers the rest, keeping their order where edges allow.
    /// A block added at the end moves to just before its first successor.
    pub fn restore_order(&mut self) {
        let (mut marks, mut first_pred, preds) = self.forward_predecessors();
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = Vec::new();
        for root in self.blocks.keys() {
            if marks[root] == Mark::Done {
                path.push(root);
            }
            while let Some(&block) = path.last() {
                marks[block] = Mark::Unseen;
                let Some(link) = first_pred[block] else {
                    order.push(block);
                    path.pop();
                    continue;
                };
                let (pred, next) = preds[link as usize];
                first_pred[block] = next;
                if marks[pred] == Mark::Done {
                    path.push(pred);
                }
            }
        }
        self.reorder(&order);
    }

    /// Keeps only the blocks of `order`, numbered by their place in it.
    pub fn reorder(&mut self, order: &[Block]) {
        let in_place = (0..).zip(order).all(|(index, block)| block.0 == index);
        if in_place && order.len() == self.blocks.len() {
            return;
        }
        let mut new_id = table(self.blocks.len(), Block::PENDING);
        for (index, &block) in (0..).zip(order) {
            new_id[block] = Block(index);
        }
        let old: Vec<_> = std::mem::take(&mut self.blocks).into();
        let mut old: Vec<_> = old.into_iter().map(Some).collect();
        let moved = order.iter().map(|block| {
            let mut data = old[block.0 as usize].take().expect("listed once");
            for edge in &mut data.edges {
                edge.target = new_id[edge.target];
            }
            data
        });
        self.blocks = moved.collect();
    }

    /// Marks the reachable blocks `Done`. Also returns each block's predecessors, without back
    /// edges, as linked lists in ascending order: the list heads, then the links.
    #[expect(clippy::type_complexity)]
    fn forward_predecessors(
        &self,
    ) -> (
        PrimaryMap<Block, Mark>,
        PrimaryMap<Block, Option<u32>>,
        Vec<(Block, Option<u32>)>,
    ) {
        let mut marks = table(self.blocks.len(), Mark::Unseen);
        let mut forward = Vec::with_capacity(self.blocks.len() * 2);
        let mut path = vec![(Block::ENTRY, 0)];
        marks[Block::ENTRY] = Mark::Open;
        while let Some((block, next_edge)) = path.last_mut() {
            let Some(edge) = self[*block].edges.get(*next_edge) else {
                marks[*block] = Mark::Done;
                path.pop();
                continue;
            };
            *next_edge += 1;
            if marks[edge.target] != Mark::Open {
                forward.push((*block, edge.target));
            }
            if marks[edge.target] == Mark::Unseen {
                marks[edge.target] = Mark::Open;
                path.push((edge.target, 0));
            }
        }
        forward.sort_unstable();
        let mut first = table(self.blocks.len(), None);
        let mut links = Vec::with_capacity(forward.len());
        for &(pred, block) in forward.iter().rev() {
            links.push((pred, first[block].replace(links.len() as u32)));
        }
        (marks, first, links)
    }
}
