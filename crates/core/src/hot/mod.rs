//! Execution frequencies, and the optimizations other than inlining that trade size for speed in
//! hot code.

mod entries;
mod guard;
mod policy;
mod runs;
mod trips;
mod unroll;

pub use entries::{absorb, count_entries, operations, scale_entries};
pub use guard::dominant_targets;
pub use policy::{Terms, optimize};
pub use runs::{estimate_runs, record_runs};
