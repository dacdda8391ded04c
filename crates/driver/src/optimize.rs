//! Calls the core on behalf of a user at a terminal.

use std::time::Instant;

use inline_opt_core::{Optimized, Options, Report, Settings};

use crate::progress::Bar;
use crate::timings::Timings;
use crate::{Failure, Input, ReportFile, RunFlags, SourceMap, terminal};

/// Optimizes `input`, showing progress meanwhile and warnings afterwards, and writes the report.
pub fn optimize(
    input: &Input,
    map: &SourceMap,
    settings: &Settings,
    run: &RunFlags,
    report: Option<&ReportFile>,
) -> Result<Optimized, Failure> {
    let optimized = optimize_silently(input, map, settings, run, report)?;
    show_warnings(input, &optimized.report);
    Ok(optimized)
}

/// Leaves the warnings in the result. With `run.quiet` it prints nothing.
pub(crate) fn optimize_silently(
    input: &Input,
    map: &SourceMap,
    settings: &Settings,
    run: &RunFlags,
    report: Option<&ReportFile>,
) -> Result<Optimized, Failure> {
    let summary_names_a_call = settings.bisect.is_some() && !run.quiet;
    let lists_decisions = report.is_some() || summary_names_a_call;
    let optimized = run_core(input, map, settings, run, lists_decisions)?;
    if let Some(file) = report {
        file.write(input, settings, &optimized)?;
    }
    Ok(optimized)
}

pub(crate) fn run_core(
    input: &Input,
    map: &SourceMap,
    settings: &Settings,
    run: &RunFlags,
    lists_decisions: bool,
) -> Result<Optimized, Failure> {
    let mut settings = settings.clone();
    crate::profile::supply(&mut settings)?;
    let bar = if run.quiet { None } else { Bar::on_terminal() };
    let show = bar.map(|bar| move |progress| bar.show(progress));
    let timings = Timings::default();
    let begin = |step| timings.begin(step);
    let mut options = Options::default();
    options.on_step = run.timings.then_some(&begin);
    options.debug_copy = run.debug_copy;
    options.threads = run.threads;
    options.progress = show.as_ref().map(|show| show as _);
    options.decisions = lists_decisions;
    options.source_map = Some(map.for_core());
    let result = inline_opt_core::optimize_with(&input.wasm, &settings, &options);
    drop(show);
    if run.timings {
        timings
            .lines(Instant::now())
            .iter()
            .for_each(|line| terminal::line(line));
    }
    result.map_err(|error| Failure::Module {
        name: input.name.clone(),
        error,
    })
}

pub(crate) fn show_warnings(input: &Input, report: &Report) {
    for warning in &report.warnings {
        terminal::warning(&format!("{}: {warning}", input.name));
    }
}
