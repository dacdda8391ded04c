//! A body's debug trace: the inlined calls that each instruction came through, and the values that
//! the input's locals had at that instruction.
//!
//! One tree holds both. Each instruction points at a node. The path from there to the root passes
//! the variable bindings of its original function, latest first, then the call at which that
//! function was inlined, then the caller's bindings, and so on. Each body numbers its own nodes, so
//! thread timing can't affect them.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::Value;
use super::position::{Common, Positions};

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
    /// Each instruction's debug location, indexed by value id.
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The instruction's `loc` when this was recorded. If it has changed since, the place is
    /// invalid.
    pub loc: u32,
    pub node: Node,
}

#[derive(Clone, Copy)]
pub struct NodeData {
    pub parent: Node,
    /// The nearest node that is not a `Bind`: this one or an ancestor.
    pub(super) landmark: Node,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Root,
    /// Below this node, `storage` holds `to`. `loc` is the input offset of the function that owns
    /// `storage`.
    Bind {
        storage: Storage,
        to: Bound,
        loc: u32,
    },
    /// The subtree was inlined at the call at input offset `loc`, or 0 if that is unknown.
    Call {
        loc: u32,
    },
    /// The instruction replaces several. Bindings above this node don't apply to it.
    Merged(Common),
    /// A dead store was removed before this point, so memory may differ from the input's.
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

/// The byte range in a shadow-stack frame that one store writes.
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
    /// Stored here and not as a value of the body, so that debug info does not change value ids.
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
    /// The `Call` node at which it was inlined, or the root.
    pub call: Node,
    pub has_bindings: bool,
}

#[derive(Default)]
pub struct Stack {
    /// Outermost first. Functions that the optimizer created don't appear.
    pub activations: SmallVec<[Activation; 4]>,
    pub has_stale_memory: bool,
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
