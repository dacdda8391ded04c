//! Ranks the calls that were left, for a user who has named none.

use inline_opt_core::{Decision, Settings};

use super::{Call, Outcome, Verdict};

/// The calls that forcing would inline, the most valuable first.
pub fn most_valuable<'c, 'a>(calls: &'c [Call<'a>], settings: &Settings) -> Vec<&'c Call<'a>> {
    let is_left = |call: &&Call<'_>| {
        call.outcome() != Outcome::Inlined
            && Verdict::of(call.deciding().reason) == Verdict::NotWorthIt
    };
    let valued = |call: &'c Call<'a>| (value(call.deciding(), settings), call);
    let mut left = Vec::from_iter(calls.iter().filter(is_left).map(valued));
    left.sort_by(|a, b| b.0.total_cmp(&a.0));
    left.into_iter().map(|it| it.1).collect()
}

/// The benefit for each byte of growth.
fn value(verdict: &Decision, settings: &Settings) -> f64 {
    // Without a trial, all that is known to go is the call. The `size` preset gives that no worth.
    let of_call = settings.call_penalty.at(verdict.pass_round).max(1.0);
    verdict.benefit.max(of_call * verdict.frequency) / verdict.growth.max(1.0)
}
