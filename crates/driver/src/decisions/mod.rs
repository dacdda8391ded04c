//! Presents the core's inlining decisions: selected by call, explained in words, or compared with
//! another run's.

pub mod differences;
pub mod explanation;
pub mod flip;
pub mod hashes;
mod selection;
pub mod shortlist;
pub mod wording;

use inline_opt_core::Decision;

pub use inline_opt_report::{Call, CallId, Outcome, Selectors, Verdict, calls};
pub use selection::Selection;

/// The cost that is compared with the threshold. `None` without a completed trial.
pub fn net_cost(decision: &Decision) -> Option<f64> {
    decision
        .tried
        .then_some(decision.growth + decision.penalty - decision.benefit)
}
