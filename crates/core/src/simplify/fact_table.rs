//! Stores the facts about values. Each holds in the blocks that its own block dominates.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Block, Body, IntOp, Value};

/// How many of a value's latest facts of one kind a query looks at.
const FACTS_CONSULTED: usize = 8;

pub struct Facts {
    /// Inclusive unsigned ranges.
    pub ranges: Lists<(u64, u64)>,
    /// With the value as an address, all bytes before this offset are in bounds of memory 0.
    pub accessed: Lists<u64>,
    /// The known outcome of `a == b` or `a < b`, and the block below which it holds.
    pub relations: FxHashMap<Relation, (bool, Block)>,
}

pub type Relation = (IntOp, Value, Value);

/// A linked list of facts for each value. A link is an index into `entries` plus one, or 0 for none.
pub struct Lists<T> {
    latest: SecondaryMap<Value, u32>,
    /// A fact, its block, and the link to the one before.
    entries: Vec<(T, Block, u32)>,
}

impl Facts {
    /// Has room for what a copy of `source` is likely to learn.
    pub fn sized_like(source: &Body) -> Self {
        let (values, branches) = (source.insts.len(), source.blocks.len() / 2);
        Self {
            ranges: Lists::new(if branches > 0 { values } else { 0 }, branches * 4),
            accessed: Lists::new(values, values / 8),
            relations: FxHashMap::with_capacity_and_hasher(branches / 2, Default::default()),
        }
    }
}

impl<T: Copy> Lists<T> {
    fn new(values: usize, facts: usize) -> Self {
        let mut latest = SecondaryMap::new();
        latest.resize(values);
        let entries = Vec::with_capacity(facts);
        Self { latest, entries }
    }

    /// The latest few, newest first, each with its block.
    pub fn of(&self, value: Value) -> impl Iterator<Item = (T, Block)> {
        let mut link = self.latest[value];
        (0..FACTS_CONSULTED).map_while(move |_| {
            let &(fact, from, earlier) = self.entries.get((link as usize).wrapping_sub(1))?;
            link = earlier;
            Some((fact, from))
        })
    }

    pub fn add(&mut self, value: Value, fact: T, from: Block) {
        self.entries.push((fact, from, self.latest[value]));
        self.latest[value] = self.entries.len() as u32;
    }
}
