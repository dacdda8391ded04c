//! Groups the reasons for inlining decisions into three kinds.

use inline_opt_core::Reason;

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
