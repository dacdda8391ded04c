//! Suggests which limit to raise so that a refused call can be inlined.

use inline_opt_core::{Decision, Reason, Settings};

/// A limit is raised to the smallest of these that is at least twice its value. The last of each
/// list is the most that the core or the engines support.
const DEPTHS: &[u32] = &[4, 12, 32, 255];
const FUNCTION_SIZES: &[u32] = &[20_000, 50_000, 500_000, 7_654_321];
const LOCALS: &[u32] = &[100, 250, 1_000, 50_000];

/// The key that refused the call, and a higher value for it. `None` if no value would help.
pub fn raised_limit(verdict: &Decision, settings: &Settings) -> Option<(&'static str, u32)> {
    let (key, limit, steps) = match verdict.reason {
        Reason::MaxDepth => ("max-depth", settings.max_depth, DEPTHS),
        Reason::MaxLocals => ("max-locals", settings.max_locals, LOCALS),
        Reason::MaxFunctionSize => (
            "max-function-size",
            settings.max_function_size,
            FUNCTION_SIZES,
        ),
        Reason::Bisected => return Some(("bisect", verdict.number?)),
        // `max-unroll` applies only to direct self-recursion.
        Reason::Recursive
            if verdict
                .functions
                .is_some_and(|(caller, callee)| caller == callee) =>
        {
            return Some(("max-unroll", settings.max_unroll.saturating_add(1)));
        }
        _ => return None,
    };
    let step = steps.iter().find(|&&step| step / 2 >= limit);
    let value = step.or(steps.last()).filter(|&&value| value > limit)?;
    Some((key, *value))
}
