//! A round under `max-growth`: the sites of the whole module compete for the bytes that are left.
//!
//! Callees are copied as they were when the round began, so a site costs what its trial said.

use cranelift_entity::PrimaryMap;

use super::apply::apply;
use super::policy::{Judgement, Phase, Policy};
use super::round::{Inliner, Sites, planned_sizes, reserve};

use crate::analysis::CallGraph;
use crate::ir::{Func, table};
use crate::options::Stage;
use crate::parallel;
use crate::program::Program;
use crate::report::Reason;

/// No function counts as running more often than this for one call from outside.
const MAX_HEAT: f64 = 1e6;

impl Inliner<'_> {
    /// Lets all functions together grow to `ceiling` bytes; only forced calls may pass it.
    /// Tells whether any call was inlined.
    pub fn within_budget(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,

        ceiling: u64,
        progress: &Stage<'_>,
    ) -> bool {
        let inlined_before = self.record.inlined;
        self.record.begin_round(phase);
        let graph = CallGraph::new(program);
        let sites = self.sites_by_callee(program, &graph, phase);
        let heat = heat(program, &graph, &sites);
        let policy = Policy { phase, program };
        let judged = self.judge_all(&policy, sites.into_iter());
        progress.advance(program.funcs.len());
        let mut ranked: Vec<Judgement> = judged.into_iter().flatten().collect();
        let value = |it: &Judgement| it.benefit * heat[it.site.caller] / it.growth().max(1) as f64;
        ranked.sort_by(|a, b| value(b).total_cmp(&value(a)));

        let mut left = ceiling as i64 - program.footprint() as i64;
        // Later rounds need a share, for the calls that this one's copies bring along.
        let rounds_left = i64::from(phase.settings.rounds.saturating_sub(phase.round).max(1));
        select(&policy, &mut ranked, left * 2 / (rounds_left + 1));

        let mut sizes = planned_sizes(program);
        let mut by_caller: PrimaryMap<Func, Vec<Judgement>> =
            table(program.funcs.len(), Vec::new());
        let mut callers = Vec::new();
        let mut settled = Vec::new();
        for mut judgement in ranked {
            reserve(&policy, std::slice::from_mut(&mut judgement), &mut sizes);
            self.record.admit(phase, &mut judgement);
            let caller = judgement.site.caller;
            if !judgement.reason.inlines() {
                settled.push(judgement);
                continue;
            }
            callers.extend(by_caller[caller].is_empty().then_some(caller));
            by_caller[caller].push(judgement);
        }
        let body_of = |callee: Func| &program[callee].body;
        let work = callers
            .into_iter()
            .map(|caller| (caller, std::mem::take(&mut by_caller[caller])))
            .collect();
        let applied =
            parallel::map_funcs(work, |(caller, mut accepted): (Func, Vec<Judgement>)| {
                (
                    caller,
                    apply(program, phase.settings, caller, &mut accepted, body_of),
                    accepted,
                )
            });

        // Trials are estimates, so the real sizes have the last word, the best callers first.
        let mut results = Vec::new();
        for (caller, mut finished, mut accepted) in applied {
            let old = i64::from(program[caller].code.footprint());
            if i64::from(finished.code.footprint()) - old > left.max(0) {
                for judgement in accepted
                    .iter_mut()
                    .filter(|it| it.reason.inlines() && !phase.forces(&it.site))
                {
                    judgement.reason = Reason::MaxGrowth;
                }
                if !accepted.iter().any(|it| it.reason.inlines()) {
                    settled.append(&mut accepted);
                    continue;
                }
                finished = apply(program, phase.settings, caller, &mut accepted, body_of);
            }
            left -= i64::from(finished.code.footprint()) - old;
            results.push((caller, finished));
            settled.append(&mut accepted);
        }
        settled
            .iter()
            .for_each(|judgement| self.settle(program, phase, judgement));
        for (caller, finished) in results {
            program.install(caller, finished, &graph);
        }
        for &func in graph.layers().iter().flatten() {
            left -= self.unroll(program, phase, &graph, func, left);
        }
        self.record.inlined > inlined_before
    }
}

/// Refuses the worthwhile sites that `budget` does not cover. `ranked` has the best first.
///
/// A forced site that would have been chosen keeps its place, so forcing it changes nothing.
/// The other forced ones are paid for first.
fn select(policy: &Policy<'_>, ranked: &mut [Judgement], budget: i64) {
    let cost = |it: &Judgement| it.growth().max(0);
    loop {
        let mut left = budget
            - ranked
                .iter()
                .filter(|it| it.reason == Reason::Forced)
                .map(cost)
                .sum::<i64>();
        let mut missed = Vec::new();
        for (index, judgement) in ranked
            .iter()
            .enumerate()
            .filter(|(_, it)| it.reason == Reason::Worthwhile)
        {
            match cost(judgement) <= left.max(0) {
                true => left -= cost(judgement),
                false => missed.push(index),
            }
        }
        let forced: Vec<usize> = missed
            .iter()
            .copied()
            .filter(|&index| policy.phase.forces(&ranked[index].site))
            .collect();
        if forced.is_empty() {
            return missed
                .into_iter()
                .for_each(|index| ranked[index].reason = Reason::MaxGrowth);
        }
        forced
            .into_iter()
            .for_each(|index| ranked[index].reason = Reason::Forced);
    }
}

/// How often each function runs for one call from outside, from the loops round its calls.
fn heat(program: &Program, graph: &CallGraph, sites: &Sites) -> PrimaryMap<Func, f64> {
    let mut heat = table(program.funcs.len(), 0.0);
    for &func in graph.layers().iter().rev().flatten() {
        let from_callers: f64 = sites[func]
            .iter()
            .map(|(site, _)| heat[site.caller] * site.frequency)
            .sum();
        heat[func] = f64::min(
            from_callers + f64::from(u8::from(program[func].is_pinned)),
            MAX_HEAT,
        );
    }
    heat
}
