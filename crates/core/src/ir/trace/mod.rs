//! What a body remembers of the input: which inlined calls each instruction came through, and
//! which values the input's locals had there.
//!
//! Both are one tree. An instruction points at a node, and the way up from there meets its
//! function's bindings, latest first, then the call that it came through, then the caller's bindings.
//! Nodes belong to one body and are numbered as it is built, so threads can't affect them.

mod merge;
mod position;
mod settle;

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::{Block, Body, Env, Op, Value};
pub use merge::{merge_equal, merge_outlined, merge_run, merge_similar, merge_tails};
pub use position::{Common, Position, Positions, Precision, SourceFrame};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Node(u32);
cranelift_entity::entity_impl!(Node);

impl Node {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone)]
pub struct Trace {
    pub positions: Arc<dyn Positions>,
    /// A parent comes before its children.
    pub nodes: PrimaryMap<Node, NodeData>,
    /// By value.
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The instruction's `loc` when this was noted. If they differ, the place says nothing.
    pub loc: u32,
    pub node: Node,
}

#[derive(Clone, Copy)]
pub struct NodeData {
    pub parent: Node,
    /// The nearest node that is no binding: this one, or one above it.
    landmark: Node,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Root,
    /// A storage location of the function that starts at `loc` holds this.
    Bind {
        storage: Storage,
        to: Bound,
        loc: u32,
    },
    /// What is below was inlined at the call at `loc`; 0 if that is unknown.
    Call {
        loc: u32,
    },
    /// The instruction stands for several. No binding above holds for it.
    Merged(Common),
    /// The input has done a store by now that the output leaves out.
    StaleMemory,
}

/// Where the input keeps a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Storage {
    Local(u32),
    /// Counted from the bottom of the operand stack.
    Stack(u32),
    Cell(Cell),
}

/// The bytes of a shadow-stack frame that one store names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    pub offset: u32,
    pub bytes: u8,
}

impl Cell {
    pub const MAX_BYTES: u32 = 8;

    pub fn end(self) -> u32 {
        self.offset.saturating_add(self.bytes.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Value(Value),
    /// Kept out of the body, whose values must be numbered as they are without debug info.
    Constant(u64),
    /// The output does not compute it.
    Gone,
    /// The output may compute it, but we can't tell where.
    Lost,
}

/// One frame of the input's call stack.
#[derive(Clone, Copy)]
pub struct Activation {
    pub at: Common,
    /// The call that made it, or the root.
    pub call: Node,
    pub has_bindings: bool,
}

#[derive(Default)]
pub struct Stack {
    /// From the outermost. A function that the optimizer has made has none.
    pub activations: SmallVec<[Activation; 4]>,
    pub has_stale_memory: bool,
}

impl Bound {
    pub fn of(body: &Body, value: Value) -> Self {
        match body[value].op {
            Op::Const(bits) => Self::Constant(bits),
            op if op.is_constant() => Self::Lost,
            _ => Self::Value(value),
        }
    }
}

impl Trace {
    pub fn new(positions: &Arc<dyn Positions>) -> Self {
        let root = NodeData {
            parent: Node::ROOT,
            landmark: Node::ROOT,
            kind: Kind::Root,
        };
        Self {
            positions: Arc::clone(positions),
            nodes: vec![root].into(),
            places: Vec::new(),
        }
    }

    pub fn add(&mut self, parent: Node, kind: Kind) -> Node {
        let landmark = match kind {
            Kind::Bind { .. } => self.nodes[parent].landmark,
            _ => self.nodes.next_key(),
        };
        self.nodes.push(NodeData {
            parent,
            landmark,
            kind,
        })
    }

    pub fn place(&self, inst: Value) -> Place {
        let place = self.places.get(inst.0 as usize);
        place.copied().unwrap_or_default()
    }

    pub fn set_place(&mut self, inst: Value, place: Place) {
        let index = inst.0 as usize;
        if self.places.len() <= index {
            self.places.resize(index + 1, Place::default());
        }
        self.places[index] = place;
    }

    pub fn bounds_mut(&mut self) -> impl Iterator<Item = &mut Bound> {
        (self.nodes.values_mut()).filter_map(|node| match &mut node.kind {
            Kind::Bind { to, .. } => Some(to),
            _ => None,
        })
    }

    /// The values that some storage location of the input is bound to.
    pub fn bound_values(&self) -> impl Iterator<Item = Value> {
        self.nodes.values().filter_map(|node| match node.kind {
            Kind::Bind {
                to: Bound::Value(value),
                ..
            } => Some(value),
            _ => None,
        })
    }

    /// The input's call stack at `place`.
    pub fn stack(&self, place: Place) -> Stack {
        let mut stack = Stack::default();
        let (mut loc, mut common, mut has_bindings) = (place.loc, None, true);
        let mut node = place.node;
        loop {
            node = self.nodes[node].landmark;
            let NodeData { parent, kind, .. } = self.nodes[node];
            match kind {
                Kind::Merged(shared) => (common, has_bindings) = (common.or(Some(shared)), false),
                Kind::StaleMemory => stack.has_stale_memory = true,
                _ => {
                    let at = common.take().unwrap_or(Common::all(loc));
                    stack
                        .activations
                        .extend((at.loc != 0).then_some(Activation {
                            at,
                            call: node,
                            has_bindings,
                        }));
                    let Kind::Call { loc: call } = kind else {
                        stack.activations.reverse();
                        return stack;
                    };
                    loc = call;
                }
            }
            node = parent;
        }
    }
}

impl std::fmt::Debug for Trace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Trace of {} nodes", self.nodes.len())
    }
}

/// What passes may tell the debug info. One that tells nothing loses some, and makes none wrong.
impl Body {
    /// Says that `inst` comes from where `from` does.
    pub fn inherit_place(&mut self, inst: Value, from: Value) {
        self[inst].loc = self[from].loc;
        if let Some(trace) = &mut self.trace {
            trace.set_place(inst, trace.place(from));
        }
    }

    /// Says that each value is about to be replaced with `replacement(value)` in all its uses.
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

    /// Says that these stores of `block` are about to go, since later ones overwrite them unseen.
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

    /// Says that this new body takes the place of `old`, with none of its instructions.
    pub fn trace_instead_of(&mut self, old: &Self) {
        self.trace = (old.trace.as_ref()).map(|trace| Box::new(Trace::new(&trace.positions)));
    }
}
