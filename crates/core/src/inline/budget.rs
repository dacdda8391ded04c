//! An inlining round under `max-growth`: all call sites in the module compete for the remaining
//! budget.
//!
//! Callees are inlined as they were at the start of the round, so that the trials' cost estimates
//! remain valid.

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

/// Each caller with its calls to inline. Callers are ordered by their best call.
type Work = Vec<(Func, Vec<Judgement>)>;

pub struct Spent {
    pub has_inlined: bool,
    /// The benefit per byte of the best call that did not fit in the round's budget.
    pub price: f64,
}

impl Inliner<'_> {
    /// Runs one round, keeping the total code size within `ceiling`. Only forced calls may exceed
    /// it.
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
        // Leave some budget for later rounds, which see the calls that this round's inlining
        // exposes.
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

    /// Splits `ranked` into the calls to inline and the refused ones.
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

/// Inlines `work`, checking real sizes against the remaining budget `left`, since trials are
/// estimates. A caller that does not fit drops the worse half of its calls until it does.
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
