//! Chooses among the worthwhile sites of the whole module, by their benefit for each byte.

use super::policy::{Judgement, Policy};
use crate::ir::table;
use crate::report::Reason;

/// A function's own calls wait if copies are about to take over this share of its entries.
const LEAVING_SHARE: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Budget {
    pub left: i64,
    /// No further site is taken once this much of it is spent.
    pub share: i64,
}

/// Puts the best first, and refuses those that have to wait. Gives the price of a byte: the worth of
/// the best one for which the share did not last.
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

/// What makes a site's frequency comparable across the module. A profile's already is.
fn weight(policy: &Policy<'_>, judgement: &Judgement) -> f64 {
    match policy.program.is_profiled {
        true => 1.0,
        false => policy.program[judgement.site.caller].entries.now,
    }
}

/// A forced site that would have been chosen keeps its place, so forcing it changes nothing.
/// The other forced ones are paid for first.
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

/// Inlines from the top down: bytes spent on a function would be lost once its copies do its work.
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
