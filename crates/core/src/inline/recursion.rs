//! Inlines a self-recursive function into itself, up to `max-unroll` times.

use super::apply::apply;
use super::policy::{Context, Phase, Policy};
use super::round::Inliner;
use super::site::sites;
use super::trial::{Copies, Trials};
use crate::ir::Func;
use crate::lower::Code;
use crate::program::{CallGraph, Program};
use crate::report::Reason;

impl Inliner<'_> {
    /// Each step inlines the function's original body at its shallowest self-call. Growth is
    /// limited to `budget` bytes, unless the call is forced. Returns the growth.
    pub(super) fn unroll(
        &mut self,
        program: &mut Program,
        phase: Phase<'_>,
        graph: &CallGraph,
        func: Func,
        budget: i64,
    ) -> i64 {
        let settings = phase.settings;
        if settings.max_unroll == 0
            || program[func].origin.is_unrolled
            || !graph.callers(func).contains(&func)
        {
            return 0;
        }
        let original = program[func].clone();
        let growth =
            |code: &Code| i64::from(code.footprint()) - i64::from(original.code.footprint());

        let context = Context {
            closes_cycle: false,
            caller_is_recursive: true,
            caller_runs_once: false,
        };
        for _ in 0..settings.max_unroll {
            program[func].origin.depth = original.origin.depth;
            let own_calls = sites(program, func, settings.branch_factor.at(phase.round))
                .into_iter()
                .filter(|site| site.callee == func);
            let policy = Policy { phase, program };
            let mut trials = Trials::new(program, &original, Copies::default());
            let judgements =
                policy.judge(&mut trials, own_calls.map(|site| (site, context)).collect());

            let accepted = judgements
                .into_iter()
                .filter(|it| matches!(it.reason, Reason::Worthwhile | Reason::Forced));
            let Some(chosen) = accepted.min_by_key(|it| it.site.note.depth) else {
                break;
            };
            let mut chosen = [chosen];
            self.record.admit(phase, &mut chosen[0]);
            let finished = apply(program, settings, func, &mut chosen, |_| &original.body);
            if growth(&finished.code) > budget && !phase.forces(&chosen[0].site) {
                break;
            }
            program.install(func, finished, graph);
            self.settle(program, phase, &chosen[0]);
            if !chosen[0].reason.inlines() {
                break;
            }
            program[func].origin.is_unrolled = true;
        }
        growth(&program[func].code)
    }
}
