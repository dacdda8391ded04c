//! The edges into each block.

use std::ops::{Index, IndexMut};

use super::{Block, Body, Edge, Op};

/// An edge, by its source block and its place among that block's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pred {
    pub block: Block,
    pub edge: u32,
}

impl Index<Pred> for Body {
    type Output = Edge;
    fn index(&self, pred: Pred) -> &Edge {
        &self[pred.block].edges[pred.edge as usize]
    }
}

impl IndexMut<Pred> for Body {
    fn index_mut(&mut self, pred: Pred) -> &mut Edge {
        &mut self[pred.block].edges[pred.edge as usize]
    }
}

impl Body {
    /// An estimate of how often an edge is taken, per call of the function.
    pub fn edge_runs(&self, edge: Pred) -> f32 {
        let last = &self[self.terminator(edge.block)];
        let share = match (last.op, edge.edge) {
            (Op::Branch, 0) => last.note.odds(),
            (Op::Branch, _) => last.note.flipped().odds(),
            _ => 1.0,
        };
        (self[edge.block].runs * share).min(self[self[edge].target].runs)
    }
}

pub struct Preds {
    starts: Vec<u32>,
    edges: Vec<Pred>,
}

impl Preds {
    pub fn new(body: &Body) -> Self {
        let mut starts = vec![0; body.blocks.len() + 2];
        for edge in body.blocks.values().flat_map(|data| &data.edges) {
            starts[edge.target.0 as usize + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut edges = vec![Pred::default(); starts[starts.len() - 1] as usize];
        for (block, data) in body.blocks.iter() {
            for (edge, target) in (0..).zip(data.edges.iter().map(|edge| edge.target)) {
                let next = &mut starts[target.0 as usize + 1];
                edges[*next as usize] = Pred { block, edge };
                *next += 1;
            }
        }
        Self { starts, edges }
    }

    /// In ascending order of source, so back edges come last.
    pub fn of(&self, block: Block) -> &[Pred] {
        let index = block.0 as usize;
        &self.edges[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn is_loop_header(&self, block: Block) -> bool {
        self.of(block)
            .last()
            .is_some_and(|pred| pred.block >= block)
    }

    /// Whether this is the function's entry, a try body's entry or a landing block. Such a block
    /// can't be bypassed, and its parameters don't come from edge arguments.
    pub fn is_entry(&self, body: &Body, block: Block) -> bool {
        (self.of(block).first()).is_none_or(|pred| body.terminator_op(pred.block) == Op::Try)
    }
}
