//! The sentences about a check's coverage, and about a difference's cause.

use indicatif::HumanCount;
use inline_opt_verify::Tally;

use super::culprit::Causes;
use crate::terminal::printable;

/// None if nothing could be run.
pub fn tally(tally: &Tally) -> Vec<String> {
    if tally.functions == 0 {
        return Vec::new();
    }
    let count = |number: usize| HumanCount(number as u64);
    // Rounded down, so that 100% means all.
    let permille = 1000 * tally.code_bytes_reached as u64 / tally.code_bytes as u64;
    let mut lines = vec![
        format!(
            "  code reached: {}.{}%, in {} of {} functions",
            permille / 10,
            permille % 10,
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
    ] {
        lines.extend((number > 0).then(|| format!("  calls {what}: {}", count(number))));
    }
    lines
}

pub fn causes(causes: &Causes) -> String {
    let decision = causes.decision.iter().filter_map(|it| {
        let number = it.number?;
        Some(format!(
            "It comes with inlining call number {number}, {} -> {} (site {}, round {}): `--set bisect={}` avoids it.",
            printable(&it.caller),
            printable(&it.callee),
            it.site,
            it.round,
            number - 1
        ))
    });
    let passes = (causes.passes.iter())
        .map(|pass| format!("It comes with {}: {} avoids it.", pass.name, pass.switch));
    let lines: Vec<_> = decision.chain(passes).collect();
    if lines.is_empty() {
        return "It stays with no call inlined, so it comes from simplifying or from the module passes, which no setting switches off.".to_owned();
    }
    lines.join("\n")
}
