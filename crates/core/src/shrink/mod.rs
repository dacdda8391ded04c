//! Passes over the whole module that make it smaller.

mod duplicates;
mod globals;
mod order;
mod signatures;
mod similar;
mod tables;
mod unused;

pub use duplicates::Duplicates;
pub use globals::learn_globals;
pub use order::function_order;
pub use signatures::prune_signatures;
pub use similar::merge_similar;
pub use tables::learn_tables;
pub use unused::{Usage, remove_unused};
