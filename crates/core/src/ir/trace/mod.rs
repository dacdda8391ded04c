//! Keeps a body's [`Trace`] true while passes edit the body.

mod merge;
mod settle;

pub use super::position::{Common, Position, Positions, Precision, SourceFrame};
pub use super::trace_tree::{
    Activation, Bound, Cell, Kind, Node, NodeData, Place, Stack, Storage, Trace,
};
use super::{Block, Body, Env, Op, Value};
pub use merge::{merge_equal, merge_outlined, merge_run, merge_similar, merge_tails};

impl Bound {
    pub fn of(body: &Body, value: Value) -> Self {
        match body[value].op {
            Op::Const(bits) => Self::Constant(bits),
            op if op.is_constant() => Self::Lost,
            _ => Self::Value(value),
        }
    }
}

/// Hooks for passes to keep debug info. A pass that calls none loses some, but never makes it
/// wrong.
impl Body {
    /// Gives `inst` the debug location of `from`.
    pub fn inherit_place(&mut self, inst: Value, from: Value) {
        self[inst].loc = self[from].loc;
        if let Some(trace) = &mut self.trace {
            trace.set_place(inst, trace.place(from));
        }
    }

    /// Call before replacing all uses of each value with `replacement(value)`.
    pub fn trace_replacements(&mut self, replacement: impl Fn(Value) -> Value) {
        let Some(mut trace) = self.settled_trace() else {
            return;
        };
        for bound in trace.bounds_mut() {
            if let Bound::Value(value) = *bound {
                *bound = Bound::of(self, replacement(value));
            }
        }
        self.trace = Some(Box::new(trace));
    }

    /// Call before removing the dead `stores` of `block`. Marks the instructions at which memory
    /// will differ from the input's.
    pub fn trace_overwritten(&mut self, env: &Env, block: Block, stores: &[Value]) {
        let Some(mut trace) = self.trace.take_if(|_| !stores.is_empty()) else {
            return;
        };
        let stores: rustc_hash::FxHashSet<&Value> = stores.iter().collect();
        let mut is_stale = false;
        for &inst in self.straight(block) {
            is_stale &= !self.effects(env, inst).exposes_memory();
            if is_stale {
                let place = trace.place(inst);
                let node = trace.add(place.node, Kind::StaleMemory);
                trace.set_place(inst, Place { node, ..place });
            }
            is_stale |= matches!(self[inst].op, Op::Store(_)) && stores.contains(&inst);
        }
        self.trace = Some(trace);
    }

    /// Gives an empty trace to a new body that replaces `old` but has none of its instructions.
    pub fn trace_instead_of(&mut self, old: &Self) {
        self.trace = (old.trace.as_ref()).map(|trace| Box::new(Trace::new(&trace.positions)));
    }
}
