//! One call's verdicts, in words.

use inline_opt_core::{Decision, Reason};

use super::wording::{self, amount, counted};
use super::{Call, Outcome, Verdict, net_cost};

/// `flip` holds the assignments that were seen to reverse the outcome.
pub fn lines(call: &Call<'_>, flip: Option<&[String]>) -> Vec<String> {
    let deciding = call.deciding();
    let mut body = history(call);
    body.push(format!(
        "In round {}{}{}, {}: {}.",
        deciding.round,
        place(call, deciding),
        if deciding.in_loop { ", in a loop" } else { "" },
        Verdict::of(deciding.reason).words(),
        deciding.reason,
    ));
    match net_cost(deciding) {
        Some(net) => {
            body.extend(table(deciding));
            body.push(arithmetic(deciding, net));
        }
        None => body.push("No trial was finished, so nothing was counted.".to_owned()),
    }
    body.push(advice(call.outcome(), flip));

    let heading = format!("{}: {}", call.id, call.outcome().words());
    let body = body.into_iter().map(|line| format!("  {line}"));
    std::iter::once(heading).chain(body).collect()
}

/// One line for each reason in each round, however many copies share it.
fn history(call: &Call<'_>) -> Vec<String> {
    let mut verdicts = call.verdicts.clone();
    verdicts.sort_by_key(|it| (it.round, it.reason));
    let line = |alike: &[&Decision]| {
        let first = alike[0];
        format!(
            "round {} ({}): {} ({}){}",
            first.round,
            wording::key(first.pass),
            Verdict::of(first.reason).words(),
            wording::key(first.reason),
            match alike.len() {
                1 => place(call, first),
                copies => format!(", in {copies} copies"),
            },
        )
    };
    verdicts
        .chunk_by(|a, b| (a.round, a.reason) == (b.round, b.reason))
        .map(line)
        .collect()
}

fn place(call: &Call<'_>, decision: &Decision) -> String {
    if decision.caller == call.id.caller {
        String::new()
    } else {
        format!(", copied into {}", decision.caller)
    }
}

fn table(decision: &Decision) -> [String; 2] {
    let (mut kinds, mut counts) = ("         ".to_owned(), "  removed".to_owned());
    for (kind, count) in wording::removed(decision) {
        kinds += &format!("  {kind}");
        counts += &format!("  {count:>width$}", width = kind.len());
    }
    [kinds, counts]
}

fn arithmetic(decision: &Decision, net: f64) -> String {
    // Freed bytes are shared out so that a `LastCall` exactly meets the threshold; ignore rounding
    // errors.
    let is_within = net <= decision.threshold || decision.reason == Reason::LastCall;
    let freed = if decision.freed > 0.0 {
        let bytes = counted(decision.freed.round() as usize, "freed byte");
        format!(" and with {bytes} taken off the growth")
    } else {
        String::new()
    };
    format!(
        "At frequency {}{freed}, {} = {}, which is {} the {} of {}.",
        amount(decision.frequency),
        wording::sum(decision),
        amount(net),
        if is_within { "within" } else { "above" },
        wording::threshold_key(decision),
        amount(decision.threshold),
    )
}

fn advice(outcome: Outcome, flip: Option<&[String]>) -> String {
    let goal = match outcome {
        Outcome::Inlined => "keep the call",
        Outcome::PartlyInlined | Outcome::Kept => "inline it",
    };
    let Some(assignments) = flip else {
        return format!("No setting was found to {goal}.");
    };
    let flag = |assignment: &String| match assignment.contains('[') {
        true => format!("--set '{assignment}'"),
        false => format!("--set {assignment}"),
    };
    let flags: Vec<_> = assignments.iter().map(flag).collect();
    format!("To {goal}: {}", flags.join(" "))
}
