//! The dominator tree, built incrementally in topological order.
//!
//! Each node also has a skew-binary jump pointer to a distant ancestor, so that queries take
//! logarithmic time however deep the tree.

use cranelift_entity::PrimaryMap;

use super::{Block, Body, Preds};

#[derive(Clone, Copy, Default)]
struct Node {
    parent: Block,
    far: Block,
    depth: u32,
}

#[derive(Default)]
pub struct Dominators(PrimaryMap<Block, Node>);

impl Dominators {
    /// A block that no forward edge enters counts as a child of the entry.
    pub fn new(body: &Body, preds: &Preds) -> Self {
        let mut tree = Self(PrimaryMap::with_capacity(body.blocks.len()));
        for block in body.blocks.keys() {
            let sources = preds.of(block).iter().map(|pred| pred.block);
            tree.push(sources.filter(|&source| source < block));
        }
        tree
    }

    /// Adds the next block, given the sources of the forward edges into it.
    pub fn push(&mut self, sources: impl Iterator<Item = Block>) {
        if self.0.is_empty() {
            self.0.push(Node::default());
            return;
        }
        let parent = sources.reduce(|a, b| self.common(a, b)).unwrap_or_default();
        let above = self.0[parent];
        let far = self.0[above.far];
        let equal_spans = above.depth - far.depth == far.depth - self.0[far.far].depth;
        self.0.push(Node {
            parent,
            far: if equal_spans { far.far } else { parent },
            depth: above.depth + 1,
        });
    }

    /// The immediate dominator; the entry's is itself.
    pub fn parent(&self, block: Block) -> Block {
        self.0[block].parent
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        above == below || (above < below && self.ancestor(below, self.0[above].depth) == above)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Block {
        let depth = self.0[a].depth.min(self.0[b].depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (left, right) = (self.0[a], self.0[b]);
            (a, b) = match left.far == right.far {
                true => (left.parent, right.parent),
                false => (left.far, right.far),
            };
        }
        a
    }

    fn ancestor(&self, mut block: Block, depth: u32) -> Block {
        while self.0[block].depth > depth {
            let node = self.0[block];
            let overshoots = self.0[node.far].depth < depth;
            block = if overshoots { node.parent } else { node.far };
        }
        block
    }
}
