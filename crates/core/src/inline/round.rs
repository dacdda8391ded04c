//! One round of inlining: every call is judged once.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use super::apply::apply;
use super::policy::{Context, Judgement, Phase, Policy};
use super::site::{Site, sites};
use super::trial::Trials;
use crate::analysis::CallGraph;
use crate::ir::{Func, Item, Steer, table};
use crate::module::{FuncNames, Links};
use crate::options::Stage;
use crate::parallel;
use crate::program::Program;
use crate::report::{Decision, Reason, Report};

/// The names under which linkers export the code that runs constructors.
const CONSTRUCTOR_EXPORTS: [&str; 3] = ["__wasm_call_ctors", "_initialize", "__wbindgen_start"];

/// Runs rounds, and keeps the record of them.
pub struct Inliner<'a> {
    names: &'a FuncNames<'a>,
    initializers: FxHashSet<Func>,
    /// `None` unless the report is to list them.
    decisions: Option<Vec<Decision>>,
    /// Forced calls that were refused in the latest round that obeyed forcing: callee and reason, then count.
    refused: BTreeMap<(Func, Reason), usize>,
    rounds_done: u32,
    inlined: usize,
}

pub(super) type Sites = PrimaryMap<Func, Vec<(Site, Context)>>;

impl<'a> Inliner<'a> {
    pub fn new(names: &'a FuncNames<'a>, links: &Links, lists_decisions: bool) -> Self {
        let exported = links.exports.iter().filter_map(|(name, item)| match *item {
            Item::Func(func) if CONSTRUCTOR_EXPORTS.contains(&name.as_str()) => Some(func),
            _ => None,
        });
        Self {
            names,
            initializers: exported.chain(links.start).collect(),
            decisions: lists_decisions.then(Vec::new),
            refused: BTreeMap::new(),
            rounds_done: 0,
            inlined: 0,
        }
    }

    /// Goes through the call graph from the leaves up, so that a callee has taken in its own
    /// callees before its sites are tried. Tells whether any call was inlined.
    pub fn bottom_up(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        round: u32,
        progress: &Stage<'_>,
    ) -> bool {
        let inlined_before = self.begin_round(phase);
        let graph = CallGraph::new(program);
        let mut sites = self.sites_by_callee(program, &graph, phase, round);
        let mut by_caller: PrimaryMap<Func, Vec<Judgement>> =
            table(program.funcs.len(), Vec::new());
        let mut sizes = planned_sizes(program);
        for layer in graph.layers() {
            let work: Vec<_> = layer
                .iter()
                .map(|&func| (func, std::mem::take(&mut by_caller[func])))
                .collect();
            self.apply_all(program, phase, &graph, work);
            for &func in layer {
                self.unroll(program, phase, round, &graph, func, i64::MAX);
            }

            let policy = Policy {
                phase,
                round,
                program,
            };
            let work: Vec<_> = layer
                .iter()
                .map(|&func| (func, std::mem::take(&mut sites[func])))
                .collect();
            let mut judged = parallel::map(work, |(callee, sites)| {
                let mut trials = Trials::new(&program.env, &program[callee]);
                let mut judgements = policy.judge(&mut trials, sites);
                judgements
                    .iter_mut()
                    .for_each(|it| policy.force(&mut trials, it));
                judgements
            });
            judged
                .iter_mut()
                .for_each(|judgements| reserve(&policy, judgements, &mut sizes));
            for judgement in judged.into_iter().flatten() {
                match judgement.reason.inlines() {
                    true => by_caller[judgement.site.caller].push(judgement),
                    false => self.record(program, phase, &judgement),
                }
            }
            progress.advance(layer.len());
        }
        self.inlined > inlined_before
    }

    /// Gives the count of calls inlined so far.
    pub(super) fn begin_round(&mut self, phase: Phase<'_>) -> usize {
        self.rounds_done += 1;
        if phase.obeys_forcing {
            self.refused.clear();
        }
        self.inlined
    }

    pub(super) fn inlined(&self) -> usize {
        self.inlined
    }

    pub(super) fn sites_by_callee(
        &self,
        program: &Program,
        graph: &CallGraph,
        phase: Phase<'_>,
        round: u32,
    ) -> Sites {
        let branch_factor = phase.settings.branch_factor.at(round);
        let recursive = graph.recursive();
        let callers = program.defined().map(|(func, _)| func).collect();
        let mut by_callee: Sites = table(program.funcs.len(), Vec::new());
        for site in parallel::map(callers, |caller| sites(program, caller, branch_factor))
            .into_iter()
            .flatten()
        {
            let context = Context {
                closes_cycle: graph.closes_cycle(site.caller, site.callee),
                caller_is_recursive: recursive[site.caller],
                caller_runs_once: self.initializers.contains(&site.caller)
                    && graph.callers(site.caller).is_empty(),
            };
            by_callee[site.callee].push((site, context));
        }
        by_callee
    }

    /// Brings each caller up to date, with its accepted calls inlined.
    fn apply_all(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        graph: &CallGraph,
        mut work: Vec<(Func, Vec<Judgement>)>,
    ) {
        work.retain(|(func, accepted)| !accepted.is_empty() || program[*func].is_stale);
        let results = parallel::map(work, |(caller, mut accepted)| {
            let finished = apply(program, phase.settings, caller, &mut accepted, |callee| {
                &program[callee].body
            });
            (caller, finished, accepted)
        });
        for (caller, finished, accepted) in results {
            program.install(caller, finished, graph);
            accepted
                .iter()
                .for_each(|judgement| self.record(program, phase, judgement));
        }
    }

    /// Takes note of a verdict that has been carried out.
    pub(super) fn record(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        judgement: &Judgement,
    ) {
        let Judgement { site, reason, .. } = judgement;
        if *reason == Reason::Settled {
            return;
        }
        if reason.inlines() {
            self.inlined += 1;
            let depth = u32::from(site.note.depth) + program[site.callee].origin.depth + 1;
            let own = &mut program[site.caller].origin.depth;
            *own = depth.max(*own);
        } else if phase.obeys_forcing && matches!(site.note.steer, Steer::Always { .. }) {
            *self.refused.entry((site.callee, *reason)).or_default() += 1;
        }
        if let Some(decisions) = &mut self.decisions {
            decisions.push(Decision {
                caller: self.names.display(site.caller),
                callee: self.names.display(site.callee),
                site: site.ordinal,
                round: self.rounds_done,
                inlined: reason.inlines(),
                reason: *reason,
                in_loop: site.in_loop,
                growth: judgement
                    .trial
                    .map(|trial| trial.growth as f64 - judgement.freed),
                freed: judgement.freed,
                penalty: judgement.penalty,
                benefit: judgement.benefit,
                frequency: site.frequency,
                threshold: judgement.threshold,
                removed: judgement
                    .trial
                    .map(|trial| trial.removed)
                    .unwrap_or_default(),
                toplevel: false,
                pass: crate::Pass::Size,
                pass_round: 0,
                number: None,
                origin: None,
            });
        }
    }

    pub fn finish(self, report: &mut Report) {
        const MAX_WARNINGS: usize = 10;
        report.calls_inlined = self.inlined;
        report.decisions = self.decisions.unwrap_or_default();
        for (&(callee, reason), &count) in self.refused.iter().take(MAX_WARNINGS) {
            let calls = if count == 1 {
                "a forced call".to_owned()
            } else {
                format!("{count} forced calls")
            };
            report.warnings.push(format!(
                "{calls} to `{}` could not be inlined: {reason}",
                self.names.display(callee)
            ));
        }
        if let Some(more @ 1..) = self.refused.len().checked_sub(MAX_WARNINGS) {
            report.warnings.push(format!(
                "forced calls could not be inlined in {more} more cases"
            ));
        }
    }
}

pub(super) fn planned_sizes(program: &Program) -> PrimaryMap<Func, i64> {
    program
        .funcs
        .values()
        .map(|function| function.as_ref().map_or(0, |it| it.code.size.into()))
        .collect()
}

/// Adds one callee's accepted copies to their callers' planned sizes, refusing those that don't fit.
pub(super) fn reserve(
    policy: &Policy<'_>,
    judgements: &mut [Judgement],
    sizes: &mut PrimaryMap<Func, i64>,
) {
    let mut callee_survives = false;
    for judgement in judgements.iter_mut().filter(|it| it.reason.inlines()) {
        let size = &mut sizes[judgement.site.caller];
        match judgement.trial.and_then(|trial| policy.limit(trial, *size)) {
            Some(limit) => (judgement.reason, callee_survives) = (limit, true),
            None => *size += judgement.growth(),
        }
    }
    for judgement in judgements
        .iter_mut()
        .filter(|it| callee_survives && it.reason == Reason::LastCall)
    {
        judgement.freed = 0.0;
        if policy.is_forced(&judgement.site) {
            judgement.reason = Reason::Forced;
        } else {
            judgement.reason = Reason::TooCostly;
            sizes[judgement.site.caller] -= judgement.growth();
        }
    }
}
