//! One round of inlining with no cap on growth: every call is judged once.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;

use super::apply::apply;
use super::policy::{Context, Judgement, Phase, Policy};
use super::record::Record;
use super::site::{Site, sites};
use super::trial::{Copies, Trials};
use crate::Error;
use crate::ir::{Func, Item, table};
use crate::module::Links;
use crate::program::{CallGraph, Program};
use crate::report::Reason;
use crate::support::{Meter, parallel};

/// The names under which linkers export the code that runs constructors.
const CONSTRUCTOR_EXPORTS: [&str; 3] = ["__wasm_call_ctors", "_initialize", "__wbindgen_start"];

pub struct Inliner<'a> {
    pub record: Record<'a>,
    initializers: FxHashSet<Func>,
    /// Each callee's cached trial copies, with the callee's version when they were made.
    copies: cranelift_entity::SecondaryMap<Func, (u32, Copies)>,
}

pub(super) type Sites = PrimaryMap<Func, Vec<(Site, Context)>>;

impl<'a> Inliner<'a> {
    pub fn new(record: Record<'a>, links: &Links) -> Self {
        let exported = links.exports.iter().filter_map(|(name, item)| match *item {
            Item::Func(func) if CONSTRUCTOR_EXPORTS.contains(&name.as_str()) => Some(func),
            _ => None,
        });
        Self {
            record,
            initializers: exported.chain(links.start).collect(),
            copies: Default::default(),
        }
    }

    /// Visits the call graph bottom-up, so that a function's own calls are inlined before it is
    /// tried as a callee. Stale functions are re-simplified on the way. Returns whether any call
    /// was inlined.
    pub fn bottom_up(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        progress: &Meter<'_>,
    ) -> Result<bool, Error> {
        let inlined_before = self.record.inlined;
        self.record.begin_round(phase);
        let graph = CallGraph::new(program);
        let mut sites = self.sites_by_callee(program, &graph, phase);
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
                self.unroll(program, phase, &graph, func, i64::MAX);
            }
            let policy = Policy { phase, program };
            let work = layer
                .iter()
                .map(|&func| (func, std::mem::take(&mut sites[func])));
            for mut judgements in self.judge_all(&policy, work) {
                reserve(&policy, &mut judgements, &mut sizes);
                for mut judgement in judgements {
                    self.record.admit(phase, &mut judgement);
                    match judgement.reason.inlines() {
                        true => by_caller[judgement.site.caller].push(judgement),
                        false => self.record.add(phase, &judgement),
                    }
                }
            }
            progress.advance(layer.len())?;
        }
        Ok(self.record.inlined > inlined_before)
    }

    /// The verdicts on each callee's sites, forcing included.
    pub(super) fn judge_all(
        &mut self,
        policy: &Policy<'_>,
        callees: impl Iterator<Item = (Func, Vec<(Site, Context)>)>,
    ) -> Vec<Vec<Judgement>> {
        let program = policy.program;
        let work = callees
            .filter(|(_, sites)| !sites.is_empty())
            .map(|(callee, sites)| {
                let (version, copies) = std::mem::take(&mut self.copies[callee]);
                // A cached copy may rest on older summaries, and whether one exists depends on
                // other callers. The independent stage must not.
                let is_usable = version == program[callee].version
                    && policy.phase.stage != crate::Stage::Independent;
                (
                    callee,
                    sites,
                    if is_usable { copies } else { Copies::default() },
                )
            });
        let judged = parallel::map_funcs(work.collect(), |(callee, sites, copies)| {
            let mut trials = Trials::new(program, &program[callee], copies);
            (callee, policy.judge(&mut trials, sites), trials.copies)
        });
        let keep = |(callee, judgements, copies): (Func, _, _)| {
            self.copies[callee] = (program[callee].version, copies);
            judgements
        };
        judged.into_iter().map(keep).collect()
    }

    pub(super) fn sites_by_callee(
        &self,
        program: &Program,
        graph: &CallGraph,
        phase: Phase<'_>,
    ) -> Sites {
        let branch_factor = phase.settings.branch_factor.at(phase.round);
        let recursive = graph.recursive();
        let callers = program.defined().map(|(func, _)| func).collect();
        let mut by_callee: Sites = table(program.funcs.len(), Vec::new());
        for site in parallel::map_funcs(callers, |caller| sites(program, caller, branch_factor))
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

    /// Inlines each caller's accepted calls, then simplifies and encodes it.
    fn apply_all(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        graph: &CallGraph,
        mut work: Vec<(Func, Vec<Judgement>)>,
    ) {
        work.retain(|(func, accepted)| !accepted.is_empty() || program[*func].is_stale);
        // In batches, so that few functions have their old and their new body at once.
        for batch in parallel::batches(work, |(func, _)| program[*func].rough_size()) {
            let results =
                parallel::map_funcs(batch, |(caller, mut accepted): (Func, Vec<Judgement>)| {
                    let finished =
                        apply(program, phase.settings, caller, &mut accepted, |callee| {
                            &program[callee].body
                        });
                    (caller, finished, accepted)
                });
            for (caller, finished, accepted) in results {
                program.install(caller, finished, graph);
                accepted
                    .iter()
                    .for_each(|judgement| self.settle(program, phase, judgement));
            }
        }
    }

    /// Records a final decision, and updates the caller's inlining depth.
    pub(super) fn settle(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        judgement: &Judgement,
    ) {
        if judgement.reason.inlines() {
            let depth = &mut program[judgement.site.caller].origin.depth;
            *depth = judgement.depth.max(*depth);
        }
        self.record.add(phase, judgement);
    }
}

pub(super) fn planned_sizes(program: &Program) -> PrimaryMap<Func, i64> {
    program
        .funcs
        .values()
        .map(|function| function.as_ref().map_or(0, |it| it.code.size.into()))
        .collect()
}

/// Adds the growth of one callee's accepted sites to their callers' planned sizes, and refuses
/// those that exceed a limit. The callee then survives, so sites that relied on deleting it are
/// refused too.
pub(super) fn reserve(
    policy: &Policy<'_>,
    judgements: &mut [Judgement],
    sizes: &mut PrimaryMap<Func, i64>,
) {
    let mut callee_survives = false;
    for judgement in judgements.iter_mut().filter(|it| it.reason.inlines()) {
        let size = &mut sizes[judgement.site.caller];
        match judgement
            .trial
            .and_then(|trial| policy.limit(judgement.site.caller, trial, *size))
        {
            Some(limit) => (judgement.reason, callee_survives) = (limit, true),
            None => *size += judgement.growth(),
        }
    }
    for judgement in judgements
        .iter_mut()
        .filter(|it| callee_survives && it.reason == Reason::LastCall)
    {
        judgement.freed = 0.0;
        if policy.phase.forces(&judgement.site) {
            judgement.reason = Reason::Forced;
        } else {
            judgement.reason = Reason::TooCostly;
            sizes[judgement.site.caller] -= judgement.growth();
        }
    }
}
