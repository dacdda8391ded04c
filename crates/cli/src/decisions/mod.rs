//! Reads the core's decisions for people: by call, in words, and against another run's.

mod call;
pub mod differences;
pub mod explanation;
pub mod flip;
mod hashes;
mod selection;
pub mod wording;

use inline_opt_core::{Decision, Reason};

pub use call::{Call, Outcome, calls};
pub use selection::Selection;

/// A reason's kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Inlined,
    /// Forcing would inline it.
    NotWorthIt,
    Impossible,
}

impl Verdict {
    pub fn of(reason: Reason) -> Self {
        match (reason.inlines(), reason.yields_to_forcing()) {
            (true, _) => Self::Inlined,
            (false, true) => Self::NotWorthIt,
            (false, false) => Self::Impossible,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Inlined => "inlined",
            Self::NotWorthIt => "not worth it",
            Self::Impossible => "impossible",
        }
    }
}

/// What is held against the threshold. `None` without a finished trial.
pub fn net_cost(decision: &Decision) -> Option<f64> {
    decision
        .tried
        .then_some(decision.growth + decision.penalty - decision.benefit)
}
