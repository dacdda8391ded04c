//! Backward liveness for SSA values, one bit each, so that a block is visited once for many values.
//!
//! Only the blocks where some value is live are visited, which keeps a huge function with short live
//! ranges linear.

use std::collections::BinaryHeap;

use cranelift_entity::PrimaryMap;

use crate::ir::{Block, Preds, table};
use crate::support::members;

/// How many values are solved together.
pub const WIDTH: usize = u64::BITS as usize;

#[derive(Clone, Copy, Default)]
struct Sets {
    defined: u64,
    live_in: u64,
    live_out: u64,
    is_queued: bool,
}

pub struct Dataflow {
    sets: PrimaryMap<Block, Sets>,
    /// The blocks whose sets are not empty. Sorted once solved.
    touched: Vec<Block>,
    /// Later blocks come first, so only back edges cause a second visit.
    queue: BinaryHeap<Block>,
}

impl Dataflow {
    pub fn new(blocks: usize) -> Self {
        Self {
            sets: table(blocks, Sets::default()),
            touched: Vec::with_capacity(blocks),
            queue: BinaryHeap::new(),
        }
    }

    /// Takes up to [`WIDTH`] values, each as its defining block and the blocks that read it. They
    /// are numbered from 0 in that order.
    pub fn solve(
        &mut self,
        preds: &Preds,
        values: impl Iterator<Item = (Block, impl Iterator<Item = Block>)>,
    ) {
        for block in self.touched.drain(..) {
            self.sets[block] = Sets::default();
        }
        for (value, (home, reads)) in values.enumerate() {
            self.touch(home).defined |= 1 << value;
            reads.for_each(|block| self.need(block, 1 << value));
        }
        while let Some(block) = self.queue.pop() {
            self.sets[block].is_queued = false;
            let live_in = self.sets[block].live_in;
            for pred in preds.of(block) {
                self.need(pred.block, live_in);
                self.sets[pred.block].live_out |= live_in;
            }
        }
        self.touched.sort_unstable();
    }

    fn touch(&mut self, block: Block) -> &mut Sets {
        let sets = &mut self.sets[block];
        if sets.defined | sets.live_in == 0 {
            self.touched.push(block);
        }
        sets
    }

    /// Notes that `values`, which is not empty, are live somewhere in `block`.
    fn need(&mut self, block: Block, values: u64) {
        let sets = self.touch(block);
        let new = values & !sets.defined & !sets.live_in;
        sets.live_in |= new;
        if new != 0 && !std::mem::replace(&mut sets.is_queued, true) {
            self.queue.push(block);
        }
    }

    pub fn is_live_out(&self, value: usize, block: Block) -> bool {
        self.sets[block].live_out >> value & 1 != 0
    }

    /// Blocks, each with the values that are live at its start.
    pub fn live_in(&self) -> impl Iterator<Item = (Block, impl Iterator<Item = usize>)> {
        (self.touched.iter()).map(|&block| (block, members(self.sets[block].live_in)))
    }

    /// Reports each value with the first and last block of each run of consecutive blocks that it
    /// is live through.
    pub fn runs_live_through(&self, mut report: impl FnMut(usize, Block, Block)) {
        let through = |index: u32| {
            let sets = self.sets.get(Block(index));
            sets.map_or(0, |it| it.live_in & it.live_out)
        };
        let mut firsts = [Block::ENTRY; WIDTH];
        for &block in &self.touched {
            let own = through(block.0);
            members(own & !through(block.0.wrapping_sub(1))).for_each(|it| firsts[it] = block);
            members(own & !through(block.0 + 1)).for_each(|it| report(it, firsts[it], block));
        }
    }
}
