//! Facts computed from bodies. Nothing here edits one.

mod addresses;
mod counts;
mod frequency;
mod ordering;
mod summary;

pub use addresses::{Addresses, Derivation, parameter_reach};
pub use frequency::Heat;
pub use ordering::Ordering;
pub use summary::summarize;
