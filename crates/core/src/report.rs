//! What a run did.

use serde::{Deserialize, Serialize};

pub use crate::analysis::Counts;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub calls_inlined: usize,
    /// Bytes of the input's code section.
    pub code_before: usize,
    /// Bytes of the output's code section.
    pub code_after: usize,
    /// Bytes of the output's name section; 0 when it has none.
    pub name_bytes: usize,
    pub warnings: Vec<String>,
    /// Empty unless [`Options::decisions`](crate::Options) asks for them.
    pub decisions: Vec<Decision>,
}

/// The verdict on one call in one round, and the numbers behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    pub caller: String,
    pub callee: String,
    /// Ordinal among the caller's calls to this callee in this round, from 0.
    pub site: u32,
    /// From 1.
    pub round: u32,
    pub inlined: bool,
    pub reason: Reason,
    pub in_loop: bool,
    /// Bytes of the copy, less those of the call and `freed`. `None` if no copy was finished.
    pub growth: Option<f64>,
    /// This call's share of the callee's bytes, if the callee dies.
    pub freed: f64,
    /// For the calls and loops that the copy brings along.
    pub penalty: f64,
    /// The worth of `removed`, times `frequency`.
    pub benefit: f64,
    pub frequency: f64,
    pub threshold: f64,
    pub removed: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    // Inlined.
    Worthwhile,
    LastCall,
    Forced,
    // Not worth it.
    TooCostly,
    TooLarge,
    DeepFrame,
    MaxGrowth,
    Settled,
    // Impossible under these settings.
    Forbidden,
    Recursive,
    MaxDepth,
    MaxFunctionSize,
    MaxLocals,
}

impl Reason {
    pub fn inlines(self) -> bool {
        matches!(self, Self::Worthwhile | Self::LastCall | Self::Forced)
    }

    /// Whether the call was possible but not worth it, so that forcing would inline it.
    pub fn yields_to_forcing(self) -> bool {
        matches!(
            self,
            Self::TooCostly | Self::TooLarge | Self::DeepFrame | Self::MaxGrowth | Self::Settled
        )
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Worthwhile => "its net cost is within the threshold",
            Self::LastCall => "all calls to the callee go, which frees its bytes",
            Self::Forced => "it is forced",
            Self::TooCostly => "its net cost is above the threshold",
            Self::TooLarge => "the copy is too large to come within the threshold",
            Self::DeepFrame => {
                "the copy's locals would take stack on every level of a recursive caller"
            }
            Self::MaxGrowth => "better calls have used up `max-growth`",
            Self::Settled => "calls in loops were decided in earlier rounds",
            Self::Forbidden => "`never` or a rule forbids it",
            Self::Recursive => "it is recursive (see `max-unroll`)",
            Self::MaxDepth => "it would nest copies past `max-depth`",
            Self::MaxFunctionSize => "the caller would grow past `max-function-size`",
            Self::MaxLocals => "the caller would grow past `max-locals`",
        })
    }
}
