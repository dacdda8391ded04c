//! Stores the facts about values. Each holds in the blocks that its own block dominates.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, IntOp, Value};

#[derive(Default)]
pub struct Facts {
    /// The head of each value's linked list of facts: an index into `list` plus one, or 0 for none.
    latest: SecondaryMap<Value, u32>,
    list: Vec<Entry>,
    /// The known outcome of `a == b` or `a < b`, and the block below which it holds.
    pub relations: FxHashMap<Relation, (bool, Block)>,
}

pub type Relation = (IntOp, Value, Value);

struct Entry {
    fact: Fact,
    from: Block,
    earlier: u32,
}

#[derive(Clone, Copy)]
pub enum Fact {
    /// An inclusive unsigned range.
    Range(u64, u64),
    /// With the value as an address, all bytes before this offset are in bounds of memory 0.
    Accessed(u64),
}

impl Facts {
    /// The latest first, each with its block.
    pub fn of(&self, value: Value) -> impl Iterator<Item = (Fact, Block)> {
        let entry = |link: u32| self.list.get((link as usize).wrapping_sub(1));
        std::iter::successors(entry(self.latest[value]), move |it| entry(it.earlier))
            .map(|it| (it.fact, it.from))
    }

    pub fn add(&mut self, value: Value, fact: Fact, from: Block) {
        let earlier = self.latest[value];
        self.list.push(Entry {
            fact,
            from,
            earlier,
        });
        self.latest[value] = self.list.len() as u32;
    }
}
