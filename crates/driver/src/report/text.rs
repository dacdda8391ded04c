//! The report for reading and for grep: one line for each verdict.

use inline_opt_core::{Conflict, Decision, Report};

use crate::decisions::wording::{self, amount, counted};
use crate::decisions::{Verdict, net_cost};
use crate::size::Table;
use crate::text::printable;

pub fn render(input_name: &str, report: &Report, sizes: &Table) -> String {
    let output = sizes.whole;
    let count = |verdict| {
        let verdicts = report.decisions.iter().map(|it| Verdict::of(it.reason));
        verdicts.filter(|&it| it == verdict).count()
    };
    let mut lines = vec![
        format!(
            "{input_name}: code {} -> {} bytes",
            report.code_before, report.code_after
        ),
        format!(
            "{}: {} inlined, {} not worth it, {} impossible",
            counted(report.decisions.len(), "verdict"),
            count(Verdict::Inlined),
            count(Verdict::NotWorthIt),
            count(Verdict::Impossible),
        ),
        format!(
            "output: {} bytes, {} with gzip, {} with brotli",
            output.size, output.gzip, output.brotli
        ),
        format!("shadow stack: {}", report.shadow_stack),
    ];
    let mut section = |heading: String, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend([String::new(), heading]);
            lines.extend(
                items
                    .iter()
                    .map(|item| format!("  {item}").trim_end().to_owned()),
            );
        }
    };
    section("Warnings".to_owned(), report.warnings.clone());
    section("Where the bytes are".to_owned(), sizes.lines());
    let conflicts = report.hint_conflicts.iter().map(conflict_line);
    section("Hint conflicts".to_owned(), conflicts.collect());
    for round in report.decisions.chunk_by(|a, b| a.round == b.round) {
        let (number, pass) = (round[0].round, wording::key(round[0].pass));
        let verdicts = round.iter().map(verdict_line);
        section(format!("Round {number} ({pass})"), verdicts.collect());
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn verdict_line(decision: &Decision) -> String {
    let mut line = format!(
        "{:<12}  {:<17}  {} -> {} (site {}{})",
        Verdict::of(decision.reason).words(),
        wording::key(decision.reason),
        decision.caller,
        decision.callee,
        decision.site,
        if decision.in_loop { ", in a loop" } else { "" },
    );
    if let Some(net) = net_cost(decision) {
        line += &format!(
            ": {} = {}, {} {}",
            wording::sum(decision),
            amount(net),
            wording::threshold_key(decision),
            amount(decision.threshold),
        );
        line += &format!("; frequency {}", amount(decision.frequency));
        let removed = wording::removed(decision).map(|(kind, count)| format!("{kind} {count}"));
        line += &format!("; removed: {}", removed.join(", "));
    }
    if decision.freed > 0.0 {
        line += &format!("; frees {}", amount(decision.freed));
    }
    if let Some(number) = decision.number {
        line += &format!("; number {number}");
    }
    line
}

fn conflict_line(conflict: &Conflict) -> String {
    let outcome = match (conflict.merged, conflict.dropped) {
        (false, _) => "kept separate",
        (true, false) => "merged, with the first one's hints",
        (true, true) => "merged, without those hints",
    };
    format!(
        "{} and {} disagree on {} of their branches: {outcome}",
        conflict.first, conflict.second, conflict.branches
    )
}
