//! Passes over the whole module that make it smaller.

mod duplicates;
mod globals;
mod order;
mod signatures;
mod similar;
mod unused;

pub use duplicates::merge_duplicates;
pub use globals::learn_constants;
pub use order::function_order;
pub use signatures::prune_signatures;
pub use similar::merge_similar;
pub use unused::{Usage, remove_unused};
