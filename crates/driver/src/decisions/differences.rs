//! Pairs the calls of two builds by name, and describes how their inlining decisions changed.

use std::collections::BTreeMap;

use inline_opt_core::{Decision, Reason};

use super::hashes::without_hashes;
use super::wording::{self, amount};
use super::{Call, Outcome, Verdict};

#[derive(Default)]
pub struct Differences<'a> {
    /// The (old, new) pairs whose outcome or reason differs.
    pub changed: Vec<(&'a Call<'a>, &'a Call<'a>)>,
    pub appeared: Vec<&'a Call<'a>>,
    pub vanished: Vec<&'a Call<'a>>,
    pub unchanged: usize,
}

impl<'a> Differences<'a> {
    pub fn between(old: &'a [Call<'a>], new: &'a [Call<'a>]) -> Self {
        let mut by_name: BTreeMap<_, [Vec<&Call<'_>>; 2]> = BTreeMap::new();
        for (build, calls) in [old, new].into_iter().enumerate() {
            for call in calls {
                let id = call.id;
                let name = (
                    without_hashes(id.caller),
                    without_hashes(id.callee),
                    id.site,
                );
                by_name.entry(name).or_default()[build].push(call);
            }
        }
        let mut differences = Self::default();
        for [old, new] in by_name.into_values() {
            differences.add_namesakes(old, new);
        }
        let only_reason_differs =
            |(old, new): &(&Call<'_>, &Call<'_>)| old.outcome() == new.outcome();
        differences.changed.sort_by_cached_key(only_reason_differs);
        differences
    }

    /// Pairs calls that have equal names, as in the instances of a generic function, whose order is
    /// not stable. Those with the same outcome and reason are paired first, then the rest.
    fn add_namesakes(&mut self, mut old: Vec<&'a Call<'a>>, mut new: Vec<&'a Call<'a>>) {
        let ending = |call: &Call<'_>| (call.outcome(), call.deciding().reason);
        let count = old.len();
        old.retain(|call| {
            let twin = new.iter().position(|other| ending(other) == ending(call));
            twin.map(|index| new.remove(index)).is_none()
        });
        self.unchanged += count - old.len();
        let pairs = old.len().min(new.len());
        self.vanished.extend(old.split_off(pairs));
        self.appeared.extend(new.split_off(pairs));
        self.changed.extend(old.into_iter().zip(new));
    }
}

/// A call's outcome, and the reason for it.
pub fn ending(call: &Call<'_>) -> String {
    let reason = call.deciding().reason;
    let words = match call.outcome() {
        Outcome::PartlyInlined => Outcome::PartlyInlined.words(),
        Outcome::Inlined | Outcome::Kept => Verdict::of(reason).words(),
    };
    format!("{words} ({})", wording::key(reason))
}

/// Lists the figures that differ, then the new reason if the figures don't explain the change.
pub fn cause(old: &Call<'_>, new: &Call<'_>) -> String {
    // Stages use different cost values, so take both verdicts from the stage that inlined.
    let (before, after) = match old.deciding() {
        before if before.inlined => (before, counterpart(before, new)),
        _ => (counterpart(new.deciding(), old), new.deciding()),
    };
    let new_figures = figures(after);
    let moved = figures(before).into_iter().filter_map(|(name, was)| {
        let (_, now) = new_figures.iter().find(|it| it.0 == name)?;
        (was != *now).then(|| format!("{name} {was} -> {now}"))
    });
    let moved: Vec<_> = moved.collect();
    match new.deciding().reason {
        reason if moved.is_empty() => format!("now {reason}"),
        Reason::Worthwhile | Reason::TooCostly | Reason::LastCall => moved.join(", "),
        reason => format!("{}; now {reason}", moved.join(", ")),
    }
}

/// The verdict on `call` that is most comparable to `verdict`: same stage, nearest round.
fn counterpart<'a>(verdict: &Decision, call: &Call<'a>) -> &'a Decision {
    let deciding = call.deciding();
    if deciding.pass == verdict.pass {
        return deciding;
    }
    let in_pass = call.verdicts.iter().filter(|it| it.pass == verdict.pass);
    let nearest = in_pass.min_by_key(|it| it.pass_round.abs_diff(verdict.pass_round));
    nearest.copied().unwrap_or(deciding)
}

/// The named figures of a decision. Those from a trial are left out if none was completed.
fn figures(decision: &Decision) -> Vec<(String, String)> {
    let mut figures = vec![
        ("pass".to_owned(), wording::key(decision.pass)),
        ("in a loop".to_owned(), decision.in_loop.to_string()),
        ("runs once".to_owned(), decision.toplevel.to_string()),
    ];
    let mut add = |name: &str, number: f64| figures.push((name.to_owned(), amount(number)));
    add("frequency", decision.frequency);
    add("threshold", decision.threshold);
    if decision.tried {
        add("growth", decision.growth);
        add("freed", decision.freed);
        add("penalties", decision.penalty);
        add("benefit", decision.benefit);
        for (kind, count) in wording::removed(decision) {
            add(&format!("removed {kind}"), count.into());
        }
    }
    figures
}
