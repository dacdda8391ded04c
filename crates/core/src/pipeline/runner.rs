//! Runs the schedule. Between passes, re-simplifies and re-encodes edited functions as needed, and
//! verifies the IR.

use super::passes::{Invalidates, Job, Pass, Reads};
use super::schedule::{self, Step};
use super::strategy::{baseline, listed_rounds};
use crate::inline::Phase;
use crate::ir::Steer;
use crate::program::Program;
use crate::{Error, Stage, shrink};

/// A share of the schedule.
#[derive(Clone, Copy)]
pub enum Part {
    /// The stages before `max-growth` is spent: all of them, if there is no budget.
    Baseline,
    Rest,
}

/// Leaves every function encoded, and `job.usage` current.
pub fn run(job: &mut Job<'_>, part: Part) -> Result<(), Error> {
    let baseline = baseline(job.settings);
    let stages = schedule::of(job.settings, &baseline);
    let budget = stages.iter().position(|it| it.0.stage == Stage::Budget);
    let (before, after) = stages.split_at(budget.unwrap_or(stages.len()));
    let stages = match part {
        Part::Baseline => before,
        Part::Rest if after.is_empty() => return Ok(()),
        Part::Rest => after,
    };
    for &(phase, steps) in stages {
        run_steps(job, phase, steps)?;
    }
    refresh(job)
}

/// Returns whether another round of these steps could achieve more.
fn run_steps(job: &mut Job<'_>, phase: Phase<'_>, steps: &[Step]) -> Result<bool, Error> {
    let (mut any_changed, mut changed) = (false, false);
    for step in steps {
        let rounds = phase.settings.rounds;
        changed = match *step {
            Step::Run(pass) => run_pass(job, phase, pass)?,
            Step::Refresh => refresh(job).map(|()| false)?,
            Step::EndDeferral => {
                job.program.end_deferral();
                false
            }
            Step::All(steps) => run_steps(job, phase, steps)?,
            Step::Rounds(steps) => run_rounds(job, phase, steps).map(|()| false)?,
            Step::ExtraRound(steps) => {
                let extra = Phase {
                    round: rounds,
                    ..phase
                };
                changed && rounds > 0 && run_steps(job, extra, steps)?
            }
            Step::InFirstRound(steps) => {
                (phase.round == 0 || phase.settings.converge) && run_steps(job, phase, steps)?
            }
            Step::UnlessOnlyForced(steps) => !phase.only_forced && run_steps(job, phase, steps)?,
        };
        any_changed |= changed;
    }
    Ok(any_changed)
}

/// Repeats `steps`. Forced calls exposed by inlining get extra rounds after the regular ones.
///
/// `max-depth` guarantees that those rounds, and `converge`, terminate: the calls in an inlined
/// body are deeper than the call that it replaced. Edits of hot code end too: a call or a switch is
/// guarded only once, and a copied block leaves its path with one branch or jump less.
fn run_rounds(job: &mut Job<'_>, mut phase: Phase<'_>, steps: &[Step]) -> Result<(), Error> {
    let settings = phase.settings;
    while phase.round < settings.rounds || settings.converge {
        let goes_on = run_steps(job, phase, steps)?;
        phase.round += 1;
        if !goes_on && phase.round >= listed_rounds(settings) {
            break;
        }
    }
    phase.only_forced = true;
    while phase.obeys_forcing && has_forced_call(&job.program) {
        let before = job.inliner.record.inlined;
        run_steps(job, phase, steps)?;
        phase.round += 1;
        if job.inliner.record.inlined == before {
            break;
        }
    }
    Ok(())
}

/// Returns whether the pass left work for a later one.
fn run_pass(job: &mut Job<'_>, phase: Phase<'_>, pass: &Pass) -> Result<bool, Error> {
    if pass.reads == Reads::Current {
        refresh(job)?;
    }
    if job.settings.skip_passes.iter().any(|it| it == pass.name) {
        return Ok(false);
    }
    job.options.begin_step(pass.name);
    if !(pass.run)(job, phase)? {
        return Ok(false);
    }
    for (_, function) in job.program.defined().filter(|(_, it)| it.is_stale) {
        function.body.debug_verify(&job.program.env, pass.name);
    }
    match pass.invalidates {
        Invalidates::Nothing | Invalidates::Functions => return Ok(true),
        Invalidates::Sections => job.links = job.declarations.links(),
        Invalidates::Calls => {}
    }
    refresh(job).map(|()| false)
}

fn refresh(job: &mut Job<'_>) -> Result<(), Error> {
    job.options.begin_step("simplify");
    let progress = job
        .options
        .stage("simplifying", job.program.defined().count());
    job.program.refresh(&progress)?;
    job.options.begin_step("remove-unused");
    job.usage = shrink::remove_unused(&mut job.program, &job.links, job.settings.unused_imports);
    Ok(())
}

fn has_forced_call(program: &Program) -> bool {
    program.defined().any(|(_, function)| {
        let mut calls = function.code.calls.iter().map(|&call| &function.body[call]);
        calls.any(|call| {
            matches!(call.note.steer, Steer::Always { .. })
                && (call.op.direct_callee()).is_some_and(|it| program.funcs[it].is_some())
        })
    })
}
