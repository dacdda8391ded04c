//! Passes over the whole module that make it smaller.

mod conflicts;
mod duplicates;
mod globals;
mod likeness;
mod locals;
mod order;
mod outline;
mod panics;
mod repeats;
mod signatures;
mod similar;
mod spare_params;
mod tables;
mod unused;

pub use conflicts::Conflicts;
pub use duplicates::merge_duplicates;
pub use globals::learn_globals;
pub use locals::number_locals;
pub use order::function_order;
pub use outline::outline;
pub use panics::{Trapping, count_formatting, trap_panics};
pub use signatures::prune_signatures;
pub use similar::merge_similar;
pub use spare_params::turn_locals_into_params;
pub use tables::learn_tables;
pub use unused::remove_unused;
