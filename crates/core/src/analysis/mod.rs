//! Facts computed from bodies. Nothing here edits one.

mod addresses;
mod call_graph;
mod counts;
mod dominators;
mod frequency;
mod loops;
mod preds;
mod summary;

pub use addresses::{Addresses, Derivation, parameter_reach};
pub use call_graph::CallGraph;
pub use counts::Counts;
pub use dominators::Dominators;
pub use frequency::Heat;
pub use loops::{Loops, loop_ends};
pub use preds::{Pred, Preds};
pub use summary::summarize;
