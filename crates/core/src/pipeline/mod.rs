//! One run over a module: load it, run the passes, and write it.

mod budget;
mod load;
mod log;
mod passes;
mod preparation;
mod reference;
mod runner;
mod schedule;
mod strategy;
mod survivors;

use inline_opt_config::Settings;

use crate::inline::Record;
use crate::{Error, Options, Report, limits, module, shrink};
use budget::{Budget, Reference};
use load::Loaded;
pub use load::{Restraints, load};
pub use log::RunLog;
use passes::Job;
pub use passes::{CODE_SHARING, Pass, passes};
use preparation::Preparation;
use runner::Part;
use strategy::{Strategy, listed_rounds};
use survivors::Survivors;

/// An optimized module, and what was done to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// A valid module that behaves as the input does.
    pub wasm: Vec<u8>,
    pub report: Report,
    /// The output's map, if [`Options::source_map`] gave the input's and it was kept.
    pub source_map: Option<String>,
    /// If [`Options::debug_copy`] asks for it. In each module, only the last custom sections differ.
    pub debug_copy: Option<Vec<u8>>,
}

/// The log is empty unless `keeps_log` is set.
pub fn run(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
    keeps_log: bool,
) -> Result<(Optimized, RunLog), Error> {
    passes::check_names(&settings.skip_passes)?;
    let (budget, restraints) = reference::measure(wasm, settings, options)?;
    let run_once = |settings: &Settings| {
        run_once(
            wasm,
            settings,
            options,
            keeps_log,
            budget,
            restraints.clone(),
        )
    };
    if !(settings.converge && Strategy::of(settings) == Strategy::Size) {
        return run_once(settings);
    }
    // Only the final size shows whether a round helped, so rerun with each number of rounds.
    let mut fixed = settings.clone();
    (fixed.converge, fixed.rounds) = (false, 0);
    let mut best = run_once(&fixed)?;
    let mut inlined = best.0.report.calls_inlined;
    let asked = settings.rounds.max(listed_rounds(settings));
    let mut is_settled = false;
    while !is_settled || fixed.rounds < asked {
        // Once a round inlines nothing more, skip straight to the requested number.
        fixed.rounds = if is_settled {
            asked
        } else {
            fixed.rounds.saturating_add(1)
        };
        let next = run_once(&fixed)?;
        is_settled = std::mem::replace(&mut inlined, next.0.report.calls_inlined) >= inlined;
        if (next.0.report.code_after, next.0.wasm.len())
            <= (best.0.report.code_after, best.0.wasm.len())
        {
            best = next;
        }
    }
    Ok(best)
}

fn run_once(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
    keeps_log: bool,
    budget: Budget,
    mut restraints: Restraints,
) -> Result<(Optimized, RunLog), Error> {
    options.begin_step("read");
    let mut report = Report::default();
    let Loaded {
        program,
        declarations,
        links,
        mut customs,
        names,
        named_stack_pointer,
        input_calls,
    } = load(wasm, settings, options, &restraints, &mut report)?;
    let mut record = Record::new(&names, options.decisions.then_some(&input_calls));
    record.verdicts = keeps_log.then(Vec::new);
    let preparation = Preparation::new(wasm, &declarations, &customs, &names, named_stack_pointer);
    let module = (program, declarations, links);
    let mut job = Job::new(module, preparation, record, report, settings, options);
    job.budget = budget;
    runner::run(&mut job, Part::Baseline)?;
    if job.program.hot_count.is_finite()
        && settings.bisect.is_none()
        && budget.is_overdrawn(Reference::of(&job.program), settings)
    {
        drop(job);
        restraints.spares_nothing = true;
        return run_once(wasm, settings, options, keeps_log, budget, restraints);
    }
    runner::run(&mut job, Part::Rest)?;

    options.begin_step("write");
    let Job {
        mut program,
        declarations,
        usage,
        mut inliner,
        conflicts,
        mut report,
        ..
    } = job;
    let crowded = limits::past_max_locals(&program, settings);
    if restraints.without_numbering.is_empty() && !crowded.is_empty() {
        drop((program, declarations));
        restraints.without_numbering = crowded;
        return run_once(wasm, settings, options, keeps_log, budget, restraints);
    }
    limits::check(&program, &names, &crowded, settings, &mut report)?;
    if report.panics.entries > 0 {
        report.panics.formatting_left = shrink::count_formatting(&program, &names);
    }
    let mut log = RunLog::default();
    log.verdicts
        .extend(inliner.record.verdicts.take().into_iter().flatten());
    inliner.record.finish(&mut report);
    if options.decisions {
        report.hint_conflicts = conflicts.list(&names);
    }
    customs.restrict_features(settings.allowed_features());
    let order = shrink::function_order(&program, &usage);
    if keeps_log {
        log.note_functions(&program, &order);
    }
    // After the log, whose reader compares runs function by function: one change here renumbers many.
    if settings.goal.is_compressed() {
        options.begin_step("number-locals");
        let progress = options.stage("numbering", order.len());
        shrink::number_locals(&mut program, &order, settings, &progress)?;
        options.begin_step("write");
    }
    let survivors = (options.decisions).then(|| Survivors::new(&program, &usage, &order));
    let (output, source_map, debug_copy) = module::write(
        program,
        declarations,
        &customs,
        &usage,
        &order,
        settings,
        &mut report,
    )?;
    module::validate(&output).map_err(|it| module::invalid_output(wasm, &output, &order, &it))?;
    if let Some(survivors) = survivors {
        report.functions = survivors.list(&names, wasm, &output);
    }
    let optimized = Optimized {
        wasm: output,
        report,
        source_map,
        debug_copy,
    };
    Ok((optimized, log))
}
