//! Finds the settings that reverse a call's outcome.
//!
//! One verdict's numbers can't tell: a higher threshold also changes the callee and the rivals for
//! the budget. So a reason only suggests a change, and a run with that change has the last word.

use inline_opt_core::{Decision, Reason, Settings};

use super::wording::threshold_key;
use super::{Call, Outcome, calls, net_cost};
use crate::Failure;
use crate::terminal::is_printable;

/// Enough to force a call, and then to raise each limit that it meets more than once.
const MAX_RUNS: usize = 8;
/// A limit goes to the least of these that is at least twice its value. The last are the most
/// that the core counts, or that engines accept.
const DEPTHS: &[u32] = &[4, 12, 32, 255];
const FUNCTION_SIZES: &[u32] = &[20_000, 50_000, 500_000, 7_654_321];
const LOCALS: &[u32] = &[100, 250, 1_000, 50_000];

/// Optimizes the same input with some further `KEY=VALUE` assignments.
pub type Rerun<'a> = dyn Fn(&[String]) -> Result<(Settings, Vec<Decision>), Failure> + 'a;

pub struct Search<'a> {
    pub settings: &'a Settings,
    /// Every call of the run, to tell whether a name is unique.
    pub all: &'a [Call<'a>],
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

    /// Answers each reason with a change, until the outcome flips or no answer is left.
    fn remove_obstacles(&self, call: &Call<'_>) -> Result<Option<Vec<String>>, Failure> {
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
            Reason::MaxDepth => raised("max-depth", settings.max_depth, DEPTHS),
            Reason::MaxLocals => raised("max-locals", settings.max_locals, LOCALS),
            Reason::MaxFunctionSize => raised(
                "max-function-size",
                settings.max_function_size,
                FUNCTION_SIZES,
            ),
            Reason::Bisected => Some(format!("bisect={}", verdict.number?)),
            // Only a function's calls to itself unroll.
            Reason::Recursive if verdict.caller != verdict.callee => None,
            Reason::Recursive if changes.is_empty() => Some(format!(
                "max-unroll={}",
                settings.max_unroll.saturating_add(1)
            )),
            _ => self.steering(call, "always"),
        }
    }

    /// A rule for this call alone, or else a glob on its callee: rules see only direct calls.
    fn steering(&self, call: &Call<'_>, inline: &str) -> Option<String> {
        let id = call.id;
        let Some((caller, callee)) = id.indices else {
            return Some(format!(r#"{inline}=["{}"]"#, literal_glob(id.callee)?));
        };
        Some(format!(
            r#"rule=[{{ caller = "{}", callee = "{}", site = {}, inline = "{inline}" }}]"#,
            self.glob_for(id.caller, caller),
            self.glob_for(id.callee, callee),
            id.site,
        ))
    }

    /// A name outlasts a rebuild, but the instances of a generic function share theirs.
    fn glob_for(&self, name: &str, index: u32) -> String {
        let mut functions = self.all.iter().flat_map(|call| {
            let indices = call.id.indices.into_iter();
            indices.flat_map(|it| [(call.id.caller, it.0), (call.id.callee, it.1)])
        });
        let is_shared = functions.any(|other| other.0 == name && other.1 != index);
        let by_name = literal_glob(name).filter(|_| !is_shared);
        by_name.unwrap_or_else(|| format!("#{index}"))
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

fn raised(key: &str, limit: u32, steps: &[u32]) -> Option<String> {
    let step = steps.iter().find(|&&step| step / 2 >= limit);
    let value = step.or(steps.last()).filter(|&&value| value > limit)?;
    Some(format!("{key}={value}"))
}

fn counterpart<'a>(call: &Call<'_>, decisions: &'a [Decision]) -> Option<Call<'a>> {
    calls(decisions).into_iter().find(|it| it.id == call.id)
}

fn is_flipped(before: &Call<'_>, after: &Call<'_>) -> bool {
    let copies = |call: &Call<'_>| call.verdicts.iter().filter(|it| it.inlined).count();
    match before.outcome() {
        Outcome::Inlined => after.outcome() == Outcome::Kept,
        // Each copy of a recursive function brings the call along again.
        _ if before.deciding().reason == Reason::Recursive => copies(after) > copies(before),
        _ => after.outcome() == Outcome::Inlined,
    }
}

fn key_of(assignment: &str) -> Option<&str> {
    assignment.split('=').next()
}

/// `None` for a name that would not survive the quoting of TOML, a shell and a terminal.
fn literal_glob(name: &str) -> Option<String> {
    let is_plain = |it: char| is_printable(it) && !matches!(it, '"' | '\'' | '\\');
    (!name.is_empty() && name.chars().all(is_plain)).then(|| globset::escape(name))
}
