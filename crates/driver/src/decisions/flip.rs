//! Finds the settings that reverse a call's outcome.
//!
//! One verdict's numbers are not enough: a higher threshold also changes the callee, and the other
//! calls that compete for the budget. So each candidate change is confirmed by rerunning the
//! optimizer.

use inline_opt_core::{Decision, Reason, Settings};
use inline_opt_report::raised_limit;

use super::wording::threshold_key;
use super::{Call, Outcome, Selectors, Verdict, calls, net_cost};
use crate::Failure;

/// Enough to force a call, and then to raise each limit that it meets more than once.
const MAX_RUNS: usize = 8;

/// Optimizes the same input with some further `KEY=VALUE` assignments.
pub type Rerun<'a> = dyn Fn(&[String]) -> Result<(Settings, Vec<Decision>), Failure> + 'a;

pub struct Search<'a> {
    pub settings: &'a Settings,
    pub selectors: &'a Selectors<'a>,
    pub rerun: &'a Rerun<'a>,
}

impl Search<'_> {
    /// Assignments that were seen to work, or `None` if none did.
    pub fn flip(&self, call: &Call<'_>) -> Result<Option<Vec<String>>, Failure> {
        if let Some(threshold) = threshold_change(call.deciding()) {
            let changes = vec![threshold];
            let (_, decisions) = (self.rerun)(&changes)?;
            if counterpart(call, &decisions).is_some_and(|after| is_flipped(call, &after)) {
                return Ok(Some(changes));
            }
        }
        self.remove_obstacles(call)
    }

    /// Changes the setting behind each refusal in turn, until the outcome flips or no change is
    /// left.
    pub fn remove_obstacles(&self, call: &Call<'_>) -> Result<Option<Vec<String>>, Failure> {
        let mut changes: Vec<String> = Vec::new();
        let (mut settings, mut verdict) = (self.settings.clone(), call.deciding().clone());
        for _ in 0..MAX_RUNS {
            let answer = self.answer(call, &verdict, &settings, &changes);
            let Some(change) = answer.filter(|it| !changes.contains(it)) else {
                break;
            };
            changes.retain(|earlier| key_of(earlier) != key_of(&change));
            changes.push(change);
            let (changed, decisions) = (self.rerun)(&changes)?;
            let Some(after) = counterpart(call, &decisions) else {
                break;
            };
            if is_flipped(call, &after) {
                return Ok(Some(changes));
            }
            (settings, verdict) = (changed, after.deciding().clone());
        }
        Ok(None)
    }

    fn answer(
        &self,
        call: &Call<'_>,
        verdict: &Decision,
        settings: &Settings,
        changes: &[String],
    ) -> Option<String> {
        if call.outcome() == Outcome::Inlined {
            return self.steering(call, "never");
        }
        match verdict.reason {
            // Raising `max-unroll` did not help, and raising it further won't, so force the call.
            Reason::Recursive if !changes.is_empty() && verdict.caller == verdict.callee => {
                self.steering(call, "always")
            }
            reason if reason == Reason::Forbidden || Verdict::of(reason) != Verdict::Impossible => {
                self.steering(call, "always")
            }
            _ => raised_limit(verdict, settings).map(|(key, value)| format!("{key}={value}")),
        }
    }

    fn steering(&self, call: &Call<'_>, inline: &str) -> Option<String> {
        let selector = self.selectors.of(call.id)?;
        let callee = quoted(&selector.callee);
        Some(match selector.caller.as_deref().map(quoted) {
            None => format!("{inline}=[{callee}]"),
            Some(caller) => format!(
                r#"rule=[{{ caller = {caller}, callee = {callee}, site = {}, inline = "{inline}" }}]"#,
                call.id.site,
            ),
        })
    }
}

/// The nearest whole threshold on the other side of the net cost.
fn threshold_change(verdict: &Decision) -> Option<String> {
    let least_that_inlines = net_cost(verdict).filter(|net| net.abs() < 1e15)?.ceil() as i64;
    let value = match verdict.reason {
        Reason::TooCostly => least_that_inlines,
        // A negative threshold would also keep calls whose inlining shrinks the module.
        Reason::Worthwhile if least_that_inlines > 0 => least_that_inlines - 1,
        _ => return None,
    };
    Some(format!("{}={value}", threshold_key(verdict)))
}

fn counterpart<'a>(call: &Call<'_>, decisions: &'a [Decision]) -> Option<Call<'a>> {
    calls(decisions).into_iter().find(|it| it.id == call.id)
}

fn is_flipped(before: &Call<'_>, after: &Call<'_>) -> bool {
    let copies = |call: &Call<'_>| call.verdicts.iter().filter(|it| it.inlined).count();
    match before.outcome() {
        Outcome::Inlined => after.outcome() == Outcome::Kept,
        // Inlining a recursive call always leaves another copy of it, so count the inlined ones.
        _ if before.deciding().reason == Reason::Recursive => copies(after) > copies(before),
        _ => after.outcome() == Outcome::Inlined,
    }
}

fn key_of(assignment: &str) -> Option<&str> {
    assignment.split('=').next()
}

/// A TOML string that can stand within a shell's single quotes. A JSON string is a TOML one too.
fn quoted(glob: &str) -> String {
    let string = serde_json::Value::from(glob).to_string();
    string.replace('\'', r"\u0027")
}
