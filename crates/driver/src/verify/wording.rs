//! The sentences about a check's coverage, and about a difference's cause.

use indicatif::HumanCount;
use inline_opt_verify::Tally;
use inline_opt_verify::workload::{self, End};

use super::culprit::Causes;
use crate::decisions::CallId;
use crate::text::printable;

/// Empty if nothing could be run.
pub fn tally(tally: &Tally) -> Vec<String> {
    if tally.functions == 0 {
        return Vec::new();
    }
    let count = |number: usize| HumanCount(number as u64);
    let mut lines = vec![
        format!(
            "  code reached: {:.1}%, in {} of {} functions",
            tally.reach(),
            count(tally.functions_reached),
            count(tally.functions)
        ),
        format!(
            "  calls compared: {}, of which {} trapped or threw",
            count(tally.calls),
            count(tally.traps)
        ),
    ];
    for (number, what) in [
        (
            tally.by_outcome,
            "compared by outcome alone, since their path depends on the stack's layout",
        ),
        (
            tally.exhausted,
            "inconclusive, since they ran out of fuel, stack or heap",
        ),
        (
            tally.unsettled,
            "inconclusive, since their outcome depends on the stack's layout",
        ),
        (
            tally.varying,
            "inconclusive, since they vary even with the same module",
        ),
    ] {
        lines.extend((number > 0).then(|| format!("  calls {what}: {}", count(number))));
    }
    lines
}

/// What a workload shows besides calls.
pub fn runs(report: &workload::Report) -> Vec<String> {
    let Some(End::Exited(status)) = report.end else {
        return Vec::new();
    };
    let mut lines = vec![format!(
        "  lines of output compared: {}, of which {} vary in part or whole",
        HumanCount(report.lines as u64),
        HumanCount(report.varying_lines as u64)
    )];
    if !status.success() && matches!(report.verdict, inline_opt_verify::Verdict::Same) {
        let end = End::Exited(status);
        lines.push(format!(
            "  the command fails with either module, with {end}"
        ));
    }
    lines
}

pub fn causes(causes: &Causes) -> String {
    let decision = causes.decision.iter().filter_map(|it| {
        let (number, call) = (it.number?, CallId::of(it));
        Some(format!(
            "It comes with inlining call number {number}, {} -> {} (site {}, round {}): `--set bisect={}` avoids it.",
            printable(call.caller),
            printable(call.callee),
            call.site,
            it.round,
            number - 1
        ))
    });
    let passes = causes.passes.iter().map(|name| {
        format!("It comes with the pass `{name}`: `--set 'skip-passes=[\"{name}\"]'` avoids it.")
    });
    let stack = causes.stack_assumptions.then(|| {
        "It comes with the passes on the shadow stack: `--set shadow-stack=off` avoids it."
            .to_owned()
    });
    let lines: Vec<_> = decision.chain(passes).chain(stack).collect();
    if lines.is_empty() {
        return "It stays with no call inlined and without any one pass, so it comes from simplifying, which no setting switches off.".to_owned();
    }
    lines.join("\n")
}

pub fn blame(causes: &Causes) -> String {
    let start = match causes.stack_assumptions {
        false => "This",
        true => "Unless the program breaks an assumption of docs/assumptions.md, this",
    };
    format!(
        "{start} is a bug in inline-opt: please report it, with this message, the input and the settings."
    )
}
