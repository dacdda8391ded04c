//! The table of passes over the module. `schedule.rs` says when each runs.

use inline_opt_config::{Limit, Settings};

use super::budget::Budget;
use super::preparation::Preparation;
use crate::inline::{Inliner, Phase, Record};
use crate::ir::Func;
use crate::module::{Declarations, Links};
use crate::program::{CallGraph, Program, Usage};
use crate::relocations::{self, Remaining};
use crate::shrink::{self, Conflicts};
use crate::{Error, Options, Report, features, hot};

/// The state that the passes share.
pub struct Job<'a> {
    pub program: Program,
    pub declarations: Declarations,
    pub links: Links,
    /// Which items are in use, as of the last refresh.
    pub usage: Usage,
    pub inliner: Inliner<'a>,
    pub conflicts: Conflicts,
    pub budget: Budget,
    /// The function that `short-copies` has added.
    pub copy_helper: Option<Func>,
    pub preparation: Preparation<'a>,
    pub report: Report,
    pub settings: &'a Settings,
    pub options: &'a Options<'a>,
}

impl<'a> Job<'a> {
    pub fn new(
        (program, declarations, links): (Program, Declarations, Links),
        preparation: Preparation<'a>,
        record: Record<'a>,
        report: Report,
        settings: &'a Settings,
        options: &'a Options<'a>,
    ) -> Self {
        Self {
            inliner: Inliner::new(record, &links),
            conflicts: Conflicts::new(settings),
            usage: Usage::default(),
            budget: Budget::default(),
            copy_helper: None,
            program,
            declarations,
            links,
            preparation,
            report,
            settings,
            options,
        }
    }

    /// Brings the entry counts up to date, and gives what an edit of hot code must meet.
    fn weigh<'p>(&mut self, phase: Phase<'p>) -> (CallGraph, hot::Terms<'p>) {
        let graph = CallGraph::new(&self.program);
        hot::count_entries(&mut self.program, &graph);
        (graph, self.budget.terms(&self.program, phase))
    }
}

/// A pass over the whole module.
pub struct Pass {
    /// The name used by `--timings` and `skip-passes`.
    pub name: &'static str,
    pub does: &'static str,
    /// Other passes do not rely on it, so `skip-passes` may name it.
    pub is_optional: bool,
    pub(super) reads: Reads,
    pub(super) invalidates: Invalidates,
    /// Returns whether it changed anything that a later pass could build on.
    pub(super) run: fn(&mut Job<'_>, Phase<'_>) -> Result<bool, Error>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// It needs up-to-date code, so the runner first refreshes: it simplifies and encodes the stale
    /// (edited) functions, and removes the unused ones.
    Current,
    /// It can work with stale functions.
    Stale,
}

/// What is out of date after a pass that has changed something.
#[derive(Clone, Copy, PartialEq)]
pub enum Invalidates {
    Nothing,
    /// The functions that it marked stale, which can wait for the next refresh.
    Functions,
    /// The call graph. The runner refreshes at once.
    Calls,
    /// The call graph, and the references from other sections to functions.
    Sections,
}

const ALL: [&Pass; 19] = [
    &REMOVE_EXPORTS,
    &TRAP_PANICS,
    &DEAD_DATA,
    &CONSTANT_DATA,
    &DEFER_ENCODING,
    &MERGE_DUPLICATES,
    &CONSTANT_GLOBALS,
    &CONSTANT_TABLES,
    &PRUNE_SIGNATURES,
    &INLINE,
    &MERGE_SIMILAR,
    &OUTLINE,
    &ESTIMATE_HEAT,
    &SET_BUDGET,
    &INLINE_BY_WORTH,
    &HOT_CODE,
    &SHORT_COPIES,
    &LOWER_FEATURES,
    &MEND_LOCALS,
];

/// The passes that create new functions to hold shared code.
pub const CODE_SHARING: [&str; 3] = [MERGE_SIMILAR.name, OUTLINE.name, SHORT_COPIES.name];

// The next four run first, while every function is still stale. They update `job.links` themselves,
// so that nothing is simplified before all four are done.

pub const REMOVE_EXPORTS: Pass = Pass {
    name: "remove-exports",
    does: "Applies `keep-exports` and `remove-exports`",
    is_optional: false,
    reads: Reads::Stale,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        let removed = job
            .declarations
            .remove_exports(job.settings, &mut job.report)?;
        if !removed.is_empty() {
            job.links = job.declarations.links();
        }
        job.preparation.removed_exports = removed;
        Ok(false)
    },
};

pub const TRAP_PANICS: Pass = Pass {
    name: "trap-panics",
    does: "Applies `panics = \"trap\"`, or estimates what it would save",
    is_optional: false,
    reads: Reads::Stale,
    invalidates: Invalidates::Functions,
    run: |job, _| {
        job.preparation.trapping = shrink::trap_panics(
            &mut job.program,
            &job.links,
            job.preparation.names,
            job.preparation.stack_pointer,
            job.settings,
            &mut job.report,
        )?;
        Ok(job.report.panics.entries > 0)
    },
};

pub const DEAD_DATA: Pass = Pass {
    name: "dead-data",
    does: "With relocations, removes the data and the table entries that nothing reaches",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        let known = &job.preparation;
        if let Some(layout) = &known.layout {
            let remaining = Remaining {
                wasm: known.wasm,
                program: &job.program,
                links: &job.links,
                removed_exports: &known.removed_exports,
                trapping: &known.trapping,
            };
            relocations::remove_dead_data(
                layout,
                &remaining,
                &mut job.declarations,
                &mut job.report,
            )?;
            job.links = job.declarations.links();
        }
        Ok(false)
    },
};

pub const CONSTANT_DATA: Pass = Pass {
    name: "constant-data",
    does: "With relocations, finds the read-only data, so that loads from it can fold",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        if let Some(layout) = job.preparation.layout.take() {
            job.program.env.read_only = layout.read_only_data();
            job.report.data.is_constant = !job.program.env.read_only.is_empty();
        }
        Ok(false)
    },
};

pub const DEFER_ENCODING: Pass = Pass {
    name: "defer-encoding",
    does: "Saves time: functions that have no duplicate stay stale until the first round of inlining",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        let Settings {
            max_function_size,
            max_locals,
            ..
        } = *job.settings;
        job.program.defer_encoding(max_function_size, max_locals);
        Ok(false)
    },
};

pub const MERGE_DUPLICATES: Pass = Pass {
    name: "merge-duplicates",
    does: "Sends the calls of equal functions to one of them",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Sections,
    run: |job, _| {
        Ok(shrink::merge_duplicates(
            &mut job.program,
            &mut job.declarations,
            &job.usage,
            &mut job.conflicts,
        ))
    },
};

pub const CONSTANT_GLOBALS: Pass = Pass {
    name: "constant-globals",
    does: "Finds the globals that never change, or that nobody reads",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Functions,
    run: |job, _| {
        shrink::learn_globals(&mut job.program, &job.links);
        Ok(job.program.has_stale())
    },
};

pub const CONSTANT_TABLES: Pass = Pass {
    name: "constant-tables",
    does: "Finds the tables that nobody can change, so that calls through them can become direct",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Calls,
    run: |job, _| {
        Ok(shrink::learn_tables(
            &mut job.program,
            &job.links,
            &job.usage,
        ))
    },
};

pub const PRUNE_SIGNATURES: Pass = Pass {
    name: "prune-signatures",
    does: "Removes unused and constant parameters, and unused results",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Functions,
    run: |job, _| {
        shrink::prune_signatures(&mut job.program);
        Ok(job.program.has_stale())
    },
};

pub const INLINE: Pass = Pass {
    name: "inline",
    does: "Judges each call once, callees first, and inlines those that pay",
    is_optional: true,
    reads: Reads::Stale,
    invalidates: Invalidates::Functions,
    run: |job, phase| {
        let progress = job.options.stage("inlining", job.program.defined().count());
        job.inliner.bottom_up(&mut job.program, phase, &progress)
    },
};

pub const MERGE_SIMILAR: Pass = Pass {
    name: "merge-similar",
    does: "Lets functions that differ only in constants share one body",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, phase| {
        Ok(shrink::merge_similar(
            &mut job.program,
            phase.settings.max_locals,
            &mut job.conflicts,
        ))
    },
};

pub const OUTLINE: Pass = Pass {
    name: "outline",
    does: "Moves often repeated runs of instructions into functions of their own",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, phase| Ok(shrink::outline(&mut job.program, phase.settings.max_locals)),
};

pub const ESTIMATE_HEAT: Pass = Pass {
    name: "estimate-heat",
    does: "Without a profile, guesses how often each block runs",
    is_optional: false,
    reads: Reads::Stale,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        if !job.program.is_profiled {
            for function in job.program.funcs.values_mut().flatten() {
                hot::estimate_runs(&mut function.body, job.settings.branch_factor.at(0));
            }
        }
        Ok(false)
    },
};

pub const SET_BUDGET: Pass = Pass {
    name: "set-budget",
    does: "Turns `max-growth` into bytes",
    is_optional: false,
    reads: Reads::Current,
    invalidates: Invalidates::Nothing,
    run: |job, _| {
        job.budget.set(&job.program, job.settings);
        Ok(false)
    },
};

pub const INLINE_BY_WORTH: Pass = Pass {
    name: "inline-by-worth",
    does: "Ranks the calls of the whole module, and inlines the best within the budget",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, phase| {
        let progress = job.options.stage("ranking", job.program.defined().count());
        let spent = (job.inliner).within_budget(
            &mut job.program,
            phase,
            job.budget.ceiling(),
            &progress,
        )?;
        job.budget.price = Some(spent.price);
        Ok(spent.has_inlined)
    },
};

pub const HOT_CODE: Pass = Pass {
    name: "hot-code",
    does: "Unrolls and rotates hot loops, tests hot indirect calls and switches for their usual target, and keeps hot frame slots in locals",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, phase| {
        let (graph, terms) = job.weigh(phase);
        Ok(hot::optimize(&mut job.program, &graph, terms))
    },
};

/// The part of `hot-code` that needs no price. It comes before any call takes its bytes, and shows
/// the inliner which frame slots a callee really touches.
pub const UNPRICED_HOT_CODE: Pass = Pass {
    run: |job, phase| {
        if !job.program.is_profiled {
            return Ok(false);
        }
        let (graph, mut terms) = job.weigh(phase);
        terms.price = Some(f64::INFINITY);
        Ok(hot::optimize(&mut job.program, &graph, terms))
    },
    ..HOT_CODE
};

pub const SHORT_COPIES: Pass = Pass {
    name: "short-copies",
    does: "With a profile, gives copies of unknown length a quick path for a few bytes, if they run often",
    is_optional: true,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, phase| {
        let (_, terms) = job.weigh(phase);
        Ok(hot::shorten_copies(
            &mut job.program,
            &mut job.copy_helper,
            terms,
        ))
    },
};

pub const LOWER_FEATURES: Pass = Pass {
    name: "lower-features",
    does: "Rewrites the instructions of features that the output may not use",
    is_optional: false,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, _| {
        if let Some(allowed) = job.settings.allowed_features() {
            features::lower_features(&mut job.program, &mut job.declarations, allowed);
        }
        Ok(job.program.has_stale())
    },
};

pub const MEND_LOCALS: Pass = Pass {
    name: "mend-locals",
    does: "Turns the locals that a host would refuse into parameters of a new function",
    is_optional: false,
    reads: Reads::Current,
    invalidates: Invalidates::Functions,
    run: |job, _| {
        let limit = |limit| job.settings.limit(limit).unwrap_or(u32::MAX);
        let (locals, params) = (limit(Limit::Locals), limit(Limit::Params));
        shrink::turn_locals_into_params(&mut job.program, locals, params);
        Ok(job.program.has_stale())
    },
};

/// Every pass over the module, about in the order in which they first run.
pub fn passes() -> impl Iterator<Item = &'static Pass> {
    ALL.into_iter()
}

pub fn check_names(skipped: &[String]) -> Result<(), Error> {
    let optional = || passes().filter(|it| it.is_optional).map(|it| it.name);
    match skipped.iter().find(|name| optional().all(|it| it != *name)) {
        None => Ok(()),
        Some(name) => Err(Error::Settings(format!(
            "`skip-passes` has `{name}`, but the passes that can be skipped are {}",
            Vec::from_iter(optional()).join(", ")
        ))),
    }
}
