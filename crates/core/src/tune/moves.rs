//! Lists the inlining decisions of a run that could be reversed, the most marginal first.

use std::collections::{BTreeMap, BTreeSet};

use super::choices::{Calls, Choices, Scope};
use crate::Reason;
use crate::inline::Verdict;
use crate::ir::Func;
use crate::pipeline::RunLog;

/// The assumed error of a size estimate: this many bytes, plus this share of the growth.
const DOUBT: (f64, f64) = (12.0, 0.1);
/// Skip a move whose estimated cost is more than this many times that error.
const MAX_DOUBTS: f64 = 8.0;

/// One decision reversed.
#[derive(Clone)]
pub struct Move {
    /// Whether to inline the calls in each scope. `None` removes an earlier choice.
    pub edits: Vec<(Scope, Option<bool>)>,
    /// The callers and callees of the calls that it steers.
    pub ends: BTreeSet<Func>,
    /// Its estimated cost in bytes, divided by the estimate's assumed error.
    odds: f64,
}

impl Move {
    pub fn apply(&self, choices: &mut Choices) {
        for &(scope, inlines) in &self.edits {
            match inlines {
                Some(inlines) => choices.insert(scope, inlines),
                None => choices.remove(&scope),
            };
        }
    }
}

/// A decision, with the scopes that contain its call, narrowest first.
type Placed = (Verdict, [Scope; 3]);

pub fn moves(log: &RunLog, calls: &Calls, choices: &Choices) -> Vec<Move> {
    let mut by_callee: BTreeMap<Func, Vec<Placed>> = BTreeMap::new();
    let mut by_choice: BTreeMap<Scope, Vec<Placed>> = BTreeMap::new();
    for placed @ (verdict, scopes) in last_verdicts(log, calls) {
        by_callee.entry(verdict.callee).or_default().push(placed);
        for scope in scopes.into_iter().filter(|it| choices.contains_key(it)) {
            by_choice.entry(scope).or_default().push(placed);
        }
    }
    let mut moves = Vec::new();
    for (&callee, placed) in &by_callee {
        for inlines in [true, false] {
            moves.extend(reversals(log, calls, callee, placed, inlines));
        }
    }
    moves.retain(|it| it.odds <= MAX_DOUBTS);
    // Later choices can leave an earlier one useless.
    moves.extend(choices.keys().map(|&scope| Move {
        edits: vec![(scope, None)],
        ends: ends(by_choice.get(&scope).map_or(&[], Vec::as_slice)),
        odds: 1.0,
    }));
    moves.sort_by(|a, b| a.odds.total_cmp(&b.odds));
    moves
}

/// The verdicts that inlined a call, and the last one on each call that is still there.
fn last_verdicts(log: &RunLog, calls: &Calls) -> Vec<Placed> {
    let by_call = log.verdicts.iter().map(|it| ((it.caller, it.loc), *it));
    let last: BTreeMap<(Func, u32), Verdict> = by_call.collect();
    last.into_values()
        .filter(|it| it.reason.inlines() || log.functions.contains_key(&it.caller))
        .filter_map(|it| Some((it, calls.at(it.loc)?)))
        .collect()
}

/// Moves that inline the calls to `callee` that were kept, or keep those that were inlined: all at
/// once, and each alone.
fn reversals(
    log: &RunLog,
    calls: &Calls,
    callee: Func,
    placed: &[Placed],
    inlines: bool,
) -> Vec<Move> {
    let is_open = |(verdict, _): &Placed| match inlines {
        true => verdict.reason.yields_to_forcing(),
        false => matches!(verdict.reason, Reason::Worthwhile | Reason::LastCall),
    };
    let open: Vec<Placed> = placed.iter().copied().filter(is_open).collect();
    let mut by_site: BTreeMap<Scope, Vec<Placed>> = BTreeMap::new();
    for &one @ (_, [site, ..]) in &open {
        by_site.entry(site).or_default().push(one);
    }
    let reversal = |placed: &[Placed], scopes: BTreeSet<Scope>, freed: f64| {
        let growth: f64 = placed.iter().map(|(it, _)| it.growth).sum();
        let cost = if inlines {
            growth - freed
        } else {
            freed - growth
        };
        Move {
            edits: scopes.into_iter().map(|it| (it, Some(inlines))).collect(),
            ends: ends(placed),
            odds: cost / (DOUBT.0 + DOUBT.1 * growth.abs()),
        }
    };
    let left = log.functions.get(&callee);
    let freed = match left {
        Some(left) if inlines && !left.is_pinned => left.bytes.len() as f64,
        _ => open.iter().map(|(it, _)| it.freed).sum(),
    };
    let mut moves = Vec::new();
    if !open.is_empty() {
        // An index alone could force the wrong function in the next build. Paired with the caller,
        // it just stops matching.
        let widest = |&(_, [_, pair, all]): &Placed| match calls.has_name(all.callee) {
            true => all,
            false => pair,
        };
        moves.push(reversal(&open, open.iter().map(widest).collect(), freed));
    }
    // If the callee was deleted, un-inlining a single call can't pay for restoring it.
    if by_site.len() > 1 && left.is_some() {
        let alone = |(&site, placed): (&Scope, &Vec<Placed>)| reversal(placed, [site].into(), 0.0);
        moves.extend(by_site.iter().map(alone));
    }
    moves
}

fn ends(placed: &[Placed]) -> BTreeSet<Func> {
    placed
        .iter()
        .flat_map(|(it, _)| [it.caller, it.callee])
        .collect()
}
