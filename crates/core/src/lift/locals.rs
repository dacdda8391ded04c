//! SSA construction for wasm locals.
//!
//! A handler can be entered from anywhere in its try body, with no edge to carry arguments. So a
//! local that the body writes and the handler reads is also kept in a mutable "try variable".

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Body, Op, Resolved, Type, Value, Variables};

pub struct Locals {
    variables: Variables,
    /// Each local's latest value, and the block for which that is valid. A map, since a function
    /// may declare thousands of locals that it never uses.
    latest: FxHashMap<u32, (Block, Value, Type)>,
    /// The writes inside tries: the local, the input offset, and a `TryVarSet` that is removed
    /// unless a handler needs it.
    stores: Vec<(u32, u32, Value)>,
    /// For each block that opens a try, the input offsets of the writes that its handlers can see.
    exposed: FxHashMap<Block, Range<u32>>,
    last_throw: u32,
}

const NO_TRY_VAR: u32 = u32::MAX;

impl Locals {
    pub fn new(body: &Body) -> Self {
        let mut locals = Self {
            variables: Variables::default(),
            latest: FxHashMap::default(),
            stores: Vec::new(),
            exposed: FxHashMap::default(),
            last_throw: 0,
        };
        for (local, &param) in (0..).zip(body.params()) {
            locals.record(Block::ENTRY, local, param, body.ty(param));
        }
        locals
    }

    pub fn get(&mut self, body: &mut Body, block: Block, local: u32, ty: Type) -> Value {
        match self.latest.get(&local) {
            Some(&(known_in, value, _)) if known_in == block => value,
            _ => {
                let value = self.variables.read(body, local, block, ty);
                self.latest.insert(local, (block, value, ty));
                value
            }
        }
    }

    /// `in_try` is the write's offset, when it is inside a try.
    pub fn set(
        &mut self,
        body: &mut Body,
        block: Block,
        local: u32,
        value: Value,
        ty: Type,
        in_try: Option<u32>,
    ) {
        self.record(block, local, value, ty);
        if let Some(offset) = in_try {
            let store = body.append(block, Op::TryVarSet(NO_TRY_VAR), &[value], &[]);
            self.stores.push((local, offset, store));
        }
    }

    fn record(&mut self, block: Block, local: u32, value: Value, ty: Type) {
        self.latest.insert(local, (block, value, ty));
        self.variables.write(local, block, value);
    }

    pub fn may_throw(&mut self, offset: u32) {
        self.last_throw = offset;
    }

    /// Through the back edge, a throw in a loop can follow any write in that loop.
    pub fn close_loop(&mut self, start: u32, end: u32) {
        if self.last_throw > start {
            self.last_throw = end;
        }
    }

    /// To be called at the end of a try body; later calls for the same try change nothing.
    pub fn close_try(&mut self, head: Block, start: u32) {
        self.exposed.entry(head).or_insert(start..self.last_throw);
    }

    pub fn resolve(self, body: &mut Body) -> Resolved {
        let Self {
            variables,
            latest,
            mut stores,
            exposed,
            ..
        } = self;
        stores.sort_unstable();
        let mut try_vars = FxHashMap::default();
        let mut prepared = FxHashSet::default();
        let resolved = variables.resolve(body, |body, (local, head, landing), before| {
            let Range { start, end } = exposed[&head];
            let from = |offset: u32| stores.partition_point(|it| (it.0, it.1) < (local, offset));
            let writes = &stores[from(start)..from(end.max(start))];
            if writes.is_empty() {
                return before;
            }
            let ty = latest[&local].2;
            let try_var = *try_vars.entry(local).or_insert_with(|| {
                body.try_vars.push(ty);
                body.try_vars.len() as u32 - 1
            });
            if prepared.insert((local, head)) {
                for &(_, _, store) in writes {
                    body[store].op = Op::TryVarSet(try_var);
                }
                let first = body.make(Op::TryVarSet(try_var), &[before], &[]);
                body.insert_last(head, first);
            }
            let load = body.make(Op::TryVarGet(try_var), &[], &[ty]);
            body[landing].insts.insert(0, load);
            load
        });
        if !stores.is_empty() {
            for data in body.blocks.values_mut() {
                data.insts
                    .retain(|inst| body.insts[*inst].op != Op::TryVarSet(NO_TRY_VAR));
            }
        }
        resolved
    }
}
