//! Figures that show whether the fuzzer's modules do real work.

use std::collections::BTreeMap;
use std::fmt;

use inline_opt_core::Report;

use super::Generator;
use super::smith::REFUEL;
use crate::hints::Tally;
use crate::oracle::{Outcome, Step};

const EARLY: u64 = 100;

#[derive(Clone, Debug, Default)]
pub struct Statistics(BTreeMap<Generator, Counts>);

#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub cases: u64,
    pub failures: u64,
    /// Modules that could be instantiated.
    pub started: u64,
    pub calls: u64,
    pub trapped: u64,
    /// Of those, the calls that trapped within a hundred steps. Unknown on Node.
    pub trapped_early: u64,
    pub threw: u64,
    /// Calls that ran out of budget before optimization, and so prove nothing.
    pub exhausted: u64,
    pub fuel: u64,
    /// Import calls and changes of state.
    pub events: u64,
    pub inlined: u64,
    /// Cases in which the optimizer used the assumptions about the shadow stack.
    pub assumed: u64,
    pub hints: Tally,
}

impl Statistics {
    pub(super) fn add(&mut self, generator: Generator, counts: &Counts) {
        self.0.entry(generator).or_default().add(counts);
    }

    pub fn of(&self, generator: Generator) -> Counts {
        self.0.get(&generator).cloned().unwrap_or_default()
    }

    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.0.values().for_each(|counts| total.add(counts));
        total
    }
}

impl Counts {
    pub(super) fn of_failure() -> Self {
        Self {
            cases: 1,
            failures: 1,
            ..Self::default()
        }
    }

    pub(super) fn of_run(steps: &[Step], report: &Report) -> Self {
        let started =
            (steps.first()).is_some_and(|step| matches!(step.outcome, Outcome::Returned(_)));
        let mut counts = Self {
            cases: 1,
            started: started.into(),
            inlined: report.calls_inlined as u64,
            assumed: report.shadow_stack.is_assumed().into(),
            ..Self::default()
        };
        for step in steps.iter().skip(1).filter(|step| step.label != REFUEL) {
            counts.calls += 1;
            counts.events += step.events.len() as u64;
            match step.outcome {
                Outcome::Returned(_) => {}
                Outcome::Trapped(_) => {
                    counts.trapped += 1;
                    counts.trapped_early +=
                        u64::from(step.fuel_used.is_some_and(|fuel| fuel < EARLY));
                }
                Outcome::Threw(_) => counts.threw += 1,
                Outcome::Exhausted(_) => {
                    counts.exhausted += 1;
                    continue;
                }
            }
            counts.fuel += step.fuel_used.unwrap_or(0);
        }
        counts
    }

    fn add(&mut self, other: &Self) {
        self.cases += other.cases;
        self.failures += other.failures;
        self.started += other.started;
        self.calls += other.calls;
        self.trapped += other.trapped;
        self.trapped_early += other.trapped_early;
        self.threw += other.threw;
        self.exhausted += other.exhausted;
        self.fuel += other.fuel;
        self.events += other.events;
        self.inlined += other.inlined;
        self.assumed += other.assumed;
        self.hints.add(other.hints);
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "generator    cases  failed  started     calls  trapped   early   threw  cut off  \
             steps/call  events/call  calls inlined  assumed",
        )?;
        for (generator, counts) in &self.0 {
            let per_call = |count: u64| count as f64 / counts.calls.max(1) as f64;
            let (early, steps) = match counts.fuel {
                0 => ("-".to_owned(), "-".to_owned()),
                fuel => (
                    format!("{:.1}%", 100.0 * per_call(counts.trapped_early)),
                    format!("{:.0}", per_call(fuel)),
                ),
            };
            write!(
                f,
                "\n{generator:<9} {:>8} {:>7} {:>8} {:>9} {:>7.1}% {early:>7} {:>6.1}% {:>7.1}% \
                 {steps:>11} {:>12.1} {:>14} {:>8}",
                counts.cases,
                counts.failures,
                counts.started,
                counts.calls,
                100.0 * per_call(counts.trapped),
                100.0 * per_call(counts.threw),
                100.0 * per_call(counts.exhausted),
                per_call(counts.events),
                counts.inlined,
                counts.assumed,
            )?;
        }
        write!(f, "\n{}", self.total().hints)
    }
}
