//! Where the time goes, and the edits other than inlining that spend bytes there.

mod entries;
mod guard;
mod policy;
mod runs;
mod trips;
mod unroll;

pub use entries::{absorb, count_entries, scale_entries};
pub use guard::dominant_targets;
pub use policy::{Terms, optimize};
pub use runs::{estimate_runs, record_runs};
