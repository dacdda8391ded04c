//! The report for reading and for grep: one line for each verdict.

use std::collections::{BTreeMap, BTreeSet};

use inline_opt_core::{Conflict, Decision, Report};

use super::heat;
use crate::decisions::wording::{self, amount, counted};
use crate::decisions::{CallId, Verdict, net_cost};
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
    section(
        "Heat beside size".to_owned(),
        heat::lines(&report.functions),
    );
    let conflicts = report.hint_conflicts.iter().map(conflict_line);
    section("Hint conflicts".to_owned(), conflicts.collect());
    let namesakes = namesakes(&report.decisions);
    for round in report.decisions.chunk_by(|a, b| a.round == b.round) {
        let (number, pass) = (round[0].round, wording::key(round[0].pass));
        let verdicts = round.iter().map(|it| verdict_line(it, &namesakes));
        section(format!("Round {number} ({pass})"), verdicts.collect());
    }
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// For each caller's index and each name that it calls, the indices of the callees of that name.
type Namesakes<'a> = BTreeMap<(u32, &'a str), BTreeSet<u32>>;

fn namesakes(decisions: &[Decision]) -> Namesakes<'_> {
    let mut namesakes = Namesakes::new();
    for call in decisions.iter().filter_map(|it| it.origin.as_ref()) {
        let callees = namesakes.entry((call.caller_index, &call.callee));
        callees.or_default().insert(call.callee_index);
    }
    namesakes
}

/// Names the call as it stood in the input, which is how `explain` and a rule name it.
fn verdict_line(decision: &Decision, namesakes: &Namesakes<'_>) -> String {
    let call = CallId::of(decision);
    let mut place = format!("site {}", call.site);
    // A rule on the shared name would count the sites of all those callees together.
    if let Some((caller, callee)) = call.indices
        && namesakes[&(caller, call.callee)].len() > 1
    {
        place += &format!(" of callee #{callee}");
    }
    if decision.in_loop {
        place += ", in a loop";
    }
    if decision.caller != call.caller {
        place += &format!(", copied into {}", decision.caller);
    }
    let mut line = format!(
        "{:<12}  {:<17}  {} -> {} ({place})",
        Verdict::of(decision.reason).words(),
        wording::key(decision.reason),
        call.caller,
        call.callee,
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
