//! A round under `max-growth`: the sites of the whole module compete for the bytes that are left.
//!
//! Callees are copied as they were when the round began, so a site costs what its trial said.

use cranelift_entity::PrimaryMap;

use super::apply::apply;
use super::policy::{Judgement, Phase, Policy};
use super::ranking::{Budget, rank};
use super::round::{Inliner, planned_sizes, reserve};
use crate::ir::{Func, table};
use crate::program::{CallGraph, Finished, Program};
use crate::report::Reason;
use crate::support::{Meter, parallel};
use crate::{Error, hot};

/// Each caller with the calls to inline there, the one with the best call first.
type Work = Vec<(Func, Vec<Judgement>)>;

pub struct Spent {
    pub has_inlined: bool,
    /// What the best call that had to wait was worth, for each byte.
    pub price: f64,
}

impl Inliner<'_> {
    /// Lets all functions together grow to `ceiling` bytes; only forced calls may pass it.
    pub fn within_budget(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        ceiling: i64,
        progress: &Meter<'_>,
    ) -> Result<Spent, Error> {
        let inlined_before = self.record.inlined;
        self.record.begin_round(phase);
        let graph = CallGraph::new(program);
        hot::count_entries(program, &graph);
        let sites = self.sites_by_callee(program, &graph, phase);
        let policy = Policy { phase, program };
        let judged = self.judge_all(&policy, sites.into_iter());
        progress.advance(program.funcs.len())?;

        let mut left = ceiling - program.footprint();
        // Later rounds need a share, for the calls that this one's copies bring along.
        let rounds_left = i64::from(phase.settings.rounds.saturating_sub(phase.round).max(1));
        let budget = Budget {
            left,
            share: left / (rounds_left + 1) * 2,
        };
        let mut ranked: Vec<Judgement> = judged.into_iter().flatten().collect();
        let price = rank(&policy, &mut ranked, budget);

        let (work, mut settled) = self.admit_all(&policy, ranked);
        let results = apply_within(program, phase, work, &mut left, &mut settled);
        for judgement in &settled {
            self.settle(program, phase, judgement);
        }
        for (caller, finished) in results {
            program.install(caller, finished, &graph);
        }
        for &func in graph.layers().iter().flatten() {
            left -= self.unroll(program, phase, &graph, func, left);
        }
        Ok(Spent {
            has_inlined: self.record.inlined > inlined_before,
            price,
        })
    }

    /// Gives the calls to inline, and the refused ones.
    fn admit_all(&mut self, policy: &Policy<'_>, ranked: Vec<Judgement>) -> (Work, Vec<Judgement>) {
        let mut sizes = planned_sizes(policy.program);
        let mut places: PrimaryMap<Func, Option<usize>> = table(sizes.len(), None);
        let (mut work, mut refused) = (Work::new(), Vec::new());
        for mut judgement in ranked {
            reserve(policy, std::slice::from_mut(&mut judgement), &mut sizes);
            self.record.admit(policy.phase, &mut judgement);
            if !judgement.reason.inlines() {
                refused.push(judgement);
                continue;
            }
            let caller = judgement.site.caller;
            let place = *places[caller].get_or_insert_with(|| {
                work.push((caller, Vec::new()));
                work.len() - 1
            });
            work[place].1.push(judgement);
        }
        (work, refused)
    }
}

/// Trials are estimates, so the real sizes have the last word: a caller that does not fit in
/// `left` gives up its worse calls until it does.
fn apply_within(
    program: &Program,
    phase: Phase<'_>,
    work: Work,
    left: &mut i64,
    settled: &mut Vec<Judgement>,
) -> Vec<(Func, Finished)> {
    let inline = |caller: Func, accepted: &mut [Judgement]| {
        apply(program, phase.settings, caller, accepted, |callee| {
            &program[callee].body
        })
    };
    let applied = parallel::map_funcs(work, |(caller, mut accepted)| {
        (caller, inline(caller, &mut accepted), accepted)
    });
    let mut results = Vec::new();
    for (caller, finished, mut accepted) in applied {
        let growth = |it: &Finished| {
            i64::from(it.code.footprint()) - i64::from(program[caller].code.footprint())
        };
        let mut finished = Some(finished);
        while finished
            .as_ref()
            .is_some_and(|it| growth(it) > (*left).max(0))
        {
            let is_chosen = |it: &&mut Judgement| it.reason.inlines() && !phase.forces(&it.site);
            let mut chosen: Vec<_> = accepted.iter_mut().filter(is_chosen).collect();
            if chosen.is_empty() {
                break;
            }
            let kept = chosen.len() / 2;
            chosen[kept..]
                .iter_mut()
                .for_each(|it| it.reason = Reason::MaxGrowth);
            let inlines_any = accepted.iter().any(|it| it.reason.inlines());
            finished = inlines_any.then(|| inline(caller, &mut accepted));
        }
        *left -= finished.as_ref().map_or(0, growth);
        results.extend(finished.map(|it| (caller, it)));
        settled.append(&mut accepted);
    }
    results
}
