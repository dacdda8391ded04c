//! Keeps block ids in a topological order after edits to the graph.

use cranelift_entity::PrimaryMap;

use super::{Block, Body, table};

impl Body {
    /// Drops unreachable blocks and renumbers the rest, keeping their order where edges allow.
    /// A block added at the end moves to just before its first successor.
    pub fn restore_order(&mut self) {
        let mut ranks = self.postorder_ranks();
        // Each block's predecessors but for back edges, as linked lists in ascending order.
        let mut first_pred = table(self.blocks.len(), None);
        let mut links = Vec::with_capacity(self.blocks.len() * 2);
        for (pred, data) in self.blocks.iter().rev() {
            for edge in data
                .edges
                .iter()
                .filter(|it| ranks[it.target] < ranks[pred])
            {
                let next: &mut Option<u32> = &mut first_pred[edge.target];
                links.push((pred, next.replace(links.len() as u32)));
            }
        }
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path = Vec::new();
        for root in self.blocks.keys() {
            path.extend(ranks[root].take().map(|_| root));
            while let Some(&block) = path.last() {
                let Some(link) = first_pred[block] else {
                    order.extend(path.pop());
                    continue;
                };
                let (pred, next) = links[link as usize];
                first_pred[block] = next;
                path.extend(ranks[pred].take().map(|_| pred));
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
        let moved = order.iter().map(|&block| {
            let mut data = std::mem::take(&mut self.blocks[block]);
            for edge in &mut data.edges {
                edge.target = new_id[edge.target];
            }
            data
        });
        self.blocks = moved.collect();
    }

    /// Each reachable block's place in a depth-first postorder. Only a back edge fails to go lower.
    fn postorder_ranks(&self) -> PrimaryMap<Block, Option<u32>> {
        let mut ranks = table(self.blocks.len(), None);
        let mut path = vec![(Block::ENTRY, self[Block::ENTRY].edges.iter())];
        ranks[Block::ENTRY] = Some(0);
        let mut done = 0;
        while let Some((block, edges)) = path.last_mut() {
            match edges.find(|edge| ranks[edge.target].is_none()) {
                Some(edge) => {
                    ranks[edge.target] = Some(0);
                    path.push((edge.target, self[edge.target].edges.iter()));
                }
                None => {
                    (ranks[*block], done) = (Some(done), done + 1);
                    path.pop();
                }
            }
        }
        ranks
    }
}
