//! All that a host saw of one run, as text that reads well in a failure.

use std::fmt;

pub use inline_opt_verify::host::Outcome;
use serde::Deserialize;

/// A call to an export. Each argument is read by the type of its parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub export: String,
    pub args: Vec<String>,
}

/// Instantiation, then one step for each call. It ends early if a step exhausts its budget.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// What an instrumented module had counted by the end. It is not compared.
    pub profile: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Step {
    pub label: String,
    /// Calls to imports, and changes to the memories, globals and tables that the host holds.
    pub events: Vec<String>,
    pub outcome: Outcome,
    /// Unknown on Node.
    pub fuel_used: Option<u64>,
    /// Only for calls to a module whose stack pointer is followed.
    pub levels: Option<Levels>,
}

/// Where the stack pointer was during one call.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Levels {
    pub start: u32,
    pub at_imports: Vec<u32>,
    pub lowest: u32,
    pub end: u32,
}

impl Trace {
    pub(crate) fn is_exhausted(&self) -> bool {
        (self.steps.iter()).any(|step| matches!(step.outcome, Outcome::Exhausted(_)))
    }

    pub(super) fn first_difference(&self, after: &Self) -> Option<String> {
        self.first_in_steps(after, Step::first_difference)
    }

    /// The first thing that `check` finds in a pair of steps, up to where the input is cut off.
    pub(super) fn first_in_steps(
        &self,
        after: &Self,
        mut check: impl FnMut(&Step, &Step) -> Option<String>,
    ) -> Option<String> {
        for (index, before) in self.steps.iter().enumerate() {
            if matches!(before.outcome, Outcome::Exhausted(_)) {
                return None;
            }
            let difference = match after.steps.get(index) {
                Some(after) => check(before, after),
                None => Some("the output never got there".to_owned()),
            };
            if let Some(difference) = difference {
                return Some(format!("step {index}, `{}`: {difference}", before.label));
            }
        }
        None
    }
}

impl Step {
    fn first_difference(&self, after: &Self) -> Option<String> {
        let mut report = String::new();
        if self.outcome != after.outcome {
            report += &format!(
                "the outcome differs\n  before: {}\n  after:  {}\n",
                self.outcome, after.outcome
            );
        }
        if self.events != after.events {
            let pairs = self.events.iter().zip(&after.events);
            let index = pairs.take_while(|(a, b)| a == b).count();
            let event = |step: &Self| step.events.get(index).cloned().unwrap_or("nothing".into());
            report += &format!(
                "event {index} differs\n  before: {}\n  after:  {}",
                event(self),
                event(after)
            );
        }
        (!report.is_empty()).then(|| report.trim_end().to_owned())
    }
}

impl Call {
    /// Reads `EXPORT ARG...`.
    pub fn parse(text: &str) -> Self {
        let mut words = text.split_whitespace().map(str::to_owned);
        Self {
            export: words.next().unwrap_or_default(),
            args: words.collect(),
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.export)?;
        self.args.iter().try_for_each(|arg| write!(f, " {arg}"))
    }
}
