//! Reads the core's decisions for people: by call, in words, and against another run's.

pub mod differences;
pub mod explanation;
pub mod flip;
pub mod hashes;
mod selection;
pub mod wording;

use inline_opt_core::Decision;

pub use inline_opt_report::{Call, Outcome, Selectors, Verdict, calls};
pub use selection::Selection;

/// What is held against the threshold. `None` without a finished trial.
pub fn net_cost(decision: &Decision) -> Option<f64> {
    decision
        .tried
        .then_some(decision.growth + decision.penalty - decision.benefit)
}
