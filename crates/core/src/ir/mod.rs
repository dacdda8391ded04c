//! The form in which function bodies are optimized: SSA over basic blocks with block parameters.
//!
//! `block`, `if` and locals don't exist here; lowering derives them.

mod body;
mod canonical;
mod dominators;
mod effects;
mod env;
mod frames;
mod inst_effects;
mod int;
mod loops;
mod note;
mod op;
mod order;
mod position;
mod preds;
mod reach;
mod read_only;
pub mod size;
mod ssa;
pub mod trace;
mod trace_tree;
mod verify;
mod writer;

pub use body::{BlockData, Body, Clause, Edge, FrameData, RegionData, RegionKind, Values};
pub use canonical::Canonical;
pub use dominators::Dominators;
pub use effects::Effects;
pub use env::{Bulk, Env, FuncInfo, GlobalInfo, Item, MemoryInfo, Rare, Signature, Summary};
pub use frames::STACK_ALIGNMENT;
pub use int::{IntOp, Width};
pub use loops::{Loops, loop_ends};
pub use note::{Note, Steer};
pub use op::{Access, Callee, Op, opcode};
pub use preds::{Pred, Preds};
pub use reach::{Reach, Span};
pub use read_only::ReadOnly;
pub use ssa::{Resolved, Variables};
pub use wasmparser::ValType as Type;
pub use writer::Writer;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// An instruction and its result, a block parameter, or a constant.
    Value "v";
    /// A basic block. Ids follow a topological order: only a loop's back edge goes to a lower or equal one.
    Block "b";
    /// The function itself, a try body, or a legacy catch body.
    Region "r";
    /// A frame on the shadow stack: an entry of [`Body::frames`].
    Frame "frame";
    /// A function, by its index in the input. New functions are numbered on from there.
    Func "f";
}

impl Block {
    pub const ENTRY: Self = Self(0);
    /// The target of an edge whose block does not exist yet.
    pub const PENDING: Self = Self(u32::MAX - 1);
}

impl crate::support::fault::OfFunc for Func {
    fn func_index(&self) -> u32 {
        self.0
    }
}

impl Region {
    pub const ROOT: Self = Self(0);
}

/// A table with a default entry for every id below `len`, allocated at once.
pub fn table<K: cranelift_entity::EntityRef, V: Clone>(
    len: usize,
    default: V,
) -> cranelift_entity::PrimaryMap<K, V> {
    vec![default; len].into()
}
