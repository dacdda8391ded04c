//! Execution frequencies, and the optimizations other than inlining that trade size for speed in
//! hot code.

mod duplicate;
mod entries;
mod guard;
mod hints;
mod peel;
mod policy;
mod runs;
mod short_copies;
mod tails;
mod trips;
mod unroll;

pub use entries::{absorb, count_entries, operations, scale_entries};
pub use guard::dominant_targets;
pub use hints::add_hints;
pub use peel::dominant_cases;
pub use policy::{Terms, hot_count, optimize, shorten_copies};
pub use runs::{estimate_runs, record_runs};
