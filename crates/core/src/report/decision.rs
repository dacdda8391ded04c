//! The inlining decision on one call, as reported.

use serde::{Deserialize, Serialize};

/// How many operations there are of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Direct and indirect.
    pub calls: u32,
    pub allocs: u32,
    /// Plain operations.
    pub prims: u32,
    pub branches: u32,
    /// Indirect calls.
    pub indirect: u32,
}

/// A call as it stood in the input, which is what a rule matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputSite {
    pub caller: String,
    pub callee: String,
    pub caller_index: u32,
    pub callee_index: u32,
    /// Ordinal among the caller's calls to this callee, from 0.
    pub site: u32,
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
    /// Whether a trial inlining was completed. If not, the inlined code is assumed to be as large
    /// as the callee, with nothing removed.
    pub tried: bool,
    /// Bytes of the inlined code, minus those of the call and `freed`.
    pub growth: f64,
    /// This call's share of the callee's bytes, if inlining lets the callee be deleted.
    pub freed: f64,
    /// The penalty for the calls and loops that inlining adds to the caller.
    pub penalty: f64,
    /// The worth of `removed`, times `frequency`.
    pub benefit: f64,
    pub frequency: f64,
    pub threshold: f64,
    pub removed: Counts,
    /// The caller runs once, so `threshold` is the `toplevel-threshold`.
    pub toplevel: bool,
    /// The stage that this round belongs to, which decides the values that applied.
    pub pass: Stage,
    /// The round within that stage, from 0: the index into a per-round list.
    pub pass_round: u32,
    /// The least `bisect` that lets this call be inlined; `None` for a call refused on other grounds.
    pub number: Option<u32>,
    /// The input's call that this one is, or is a copy of. `None` if that was an indirect one.
    pub origin: Option<InputSite>,
    /// The [`id`](crate::FunctionSizes::id)s of `caller` and `callee`. A saved report has none.
    #[serde(skip)]
    pub functions: Option<(u32, u32)>,
}

/// A sequence of inlining rounds under one cost model. "Freed bytes" are those of a callee that is
/// deleted once all its calls are inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// The settings' values, with freed bytes counted: the only stage of `size`.
    Size,
    /// The `size` preset's values, with freed bytes counted. A negative threshold applies here too.
    Baseline,
    /// The settings' values, from a caller and its callee alone: no freed bytes.
    Independent,
    /// The settings' values and no freed bytes, with the sites ranked within `max-growth`.
    Budget,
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
    Deferred,
    Settled,
    // Impossible under these settings.
    Forbidden,
    Recursive,
    MaxDepth,
    MaxFunctionSize,
    MaxLocals,
    Bisected,
}

impl Reason {
    pub fn inlines(self) -> bool {
        matches!(self, Self::Worthwhile | Self::LastCall | Self::Forced)
    }

    /// Whether the call was possible but not worth it, so that forcing would inline it.
    pub fn yields_to_forcing(self) -> bool {
        matches!(
            self,
            Self::TooCostly
                | Self::TooLarge
                | Self::DeepFrame
                | Self::MaxGrowth
                | Self::Deferred
                | Self::Settled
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
            Self::Deferred => "its caller is being inlined, so it is decided in the copies",
            Self::Settled => "calls in loops were decided in earlier rounds",
            Self::Forbidden => "`never` or a rule forbids it",
            Self::Recursive => "it is recursive (see `max-unroll`)",
            Self::MaxDepth => "it would nest copies past `max-depth`",
            Self::MaxFunctionSize => "the caller would grow past `max-function-size`",
            Self::MaxLocals => "the caller would grow past `max-locals`",
            Self::Bisected => "it comes after the calls that `bisect` allows",
        })
    }
}
