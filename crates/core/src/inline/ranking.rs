//! Ranks the worthwhile call sites of the whole module by benefit per byte, and picks within a
//! budget.

use super::policy::{Judgement, Policy};
use crate::ir::table;
use crate::report::Reason;

/// Defer a function's own calls if more than this share of its entries is about to be inlined away.
const LEAVING_SHARE: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Budget {
    pub left: i64,
    /// This round's share of `left`. No further site is accepted once it is spent.
    pub share: i64,
}

/// Sorts `sites` best first, and refuses those that don't fit the budget. Returns the price of a
/// byte: the benefit per byte of the best site left out when the share ran out, at least 1.
pub fn rank(policy: &Policy<'_>, sites: &mut [Judgement], budget: Budget) -> f64 {
    let value = |it: &Judgement| it.benefit * weight(policy, it) / it.growth().max(1) as f64;
    sites.sort_by(|a, b| value(b).total_cmp(&value(a)));
    let first_waiting = select(policy, sites, budget);
    if policy.phase.has_next_round() {
        defer(policy, sites);
    }
    first_waiting
        .map_or(0.0, |index| value(&sites[index]))
        .max(1.0)
}

/// The factor that makes a site's frequency comparable across functions. Profiled frequencies
/// already are.
fn weight(policy: &Policy<'_>, judgement: &Judgement) -> f64 {
    match policy.program.is_profiled {
        true => 1.0,
        false => policy.program[judgement.site.caller].entries.now,
    }
}

/// Accepts sites in rank order until the budget is spent. Returns the first that had to wait.
///
/// A forced site that would be chosen anyway keeps its rank, so forcing it changes nothing. Other
/// forced sites are charged to the budget first.
fn select(policy: &Policy<'_>, ranked: &mut [Judgement], budget: Budget) -> Option<usize> {
    let cost = |it: &Judgement| it.growth().max(0);
    loop {
        let forced = ranked.iter().filter(|it| it.reason == Reason::Forced);
        let mut spent: i64 = forced.map(cost).sum();
        let (mut missed, mut first_waiting) = (Vec::new(), None);
        for (index, judgement) in ranked.iter().enumerate() {
            let cost = cost(judgement);
            if judgement.reason != Reason::Worthwhile || cost == 0 {
                continue;
            }
            if spent < budget.share && spent + cost <= budget.left {
                spent += cost;
                continue;
            }
            missed.push(index);
            if spent >= budget.share || budget.share >= budget.left {
                first_waiting.get_or_insert(index);
            }
        }
        let (forced, refused): (Vec<usize>, Vec<usize>) = missed
            .into_iter()
            .partition(|&index| policy.phase.forces(&ranked[index].site));
        if forced.is_empty() {
            refused
                .into_iter()
                .for_each(|index| ranked[index].reason = Reason::MaxGrowth);
            return first_waiting;
        }
        forced
            .into_iter()
            .for_each(|index| ranked[index].reason = Reason::Forced);
    }
}

/// Defers inlining into a function that is itself about to be inlined at most of its calls. Its
/// out-of-line body will then be cold, so growing it would waste the budget.
fn defer(policy: &Policy<'_>, ranked: &mut [Judgement]) {
    let mut leaving = table(policy.program.funcs.len(), 0.0);
    for judgement in ranked.iter().filter(|it| it.reason.inlines()) {
        leaving[judgement.site.callee] += judgement.site.frequency * weight(policy, judgement);
    }
    for judgement in ranked {
        let caller = judgement.site.caller;
        if judgement.reason == Reason::Worthwhile
            && judgement.growth() > 0
            && !policy.phase.forces(&judgement.site)
            && leaving[caller] > LEAVING_SHARE * policy.program[caller].entries.now
        {
            judgement.reason = Reason::Deferred;
        }
    }
}
