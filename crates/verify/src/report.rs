//! What a check found.

use std::fmt;

use crate::blocks::Block;
use crate::call::Call;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    pub tally: Tally,
}

#[derive(Clone, Debug, Default)]
pub enum Verdict {
    /// No call showed a difference. The tally says how much that covers.
    #[default]
    Same,
    Different(Difference),
    /// No difference was found, but for this reason that is weak evidence.
    Inconclusive(String),
}

/// How much was compared. Code is that of the module before optimizing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// Calls that were compared.
    pub calls: usize,
    /// Of those, the ones that trapped or threw.
    pub traps: usize,
    /// Of those, the ones compared by outcome alone, since their path depends on the stack's layout.
    pub by_outcome: usize,
    /// Calls that ran out of fuel, stack or heap, or would have waited.
    pub exhausted: usize,
    /// Calls whose outcome depends on the stack's layout, so that any is allowed.
    pub unsettled: usize,
    /// Calls of a workload that are not the same in each run of the module before optimizing.
    pub varying: usize,
    pub code_bytes: usize,
    /// By the generated calls that were compared, or by a workload.
    pub code_bytes_reached: usize,
    pub functions: usize,
    pub functions_reached: usize,
}

/// Displays as the calls that lead to it, and both sides of it, on several lines.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Which core module of a component.
    pub(crate) module: Option<usize>,
    /// The calls made on a fresh instance. The last one shows the difference.
    pub(crate) session: Vec<Call>,
    what: String,
}

impl Tally {
    pub fn inconclusive(&self) -> usize {
        self.exhausted + self.unsettled + self.varying
    }

    /// The percentage of the code that was reached, rounded down to tenths so that 100 means all.
    pub fn reach(&self) -> f64 {
        let permille = (1000 * self.code_bytes_reached as u64).checked_div(self.code_bytes as u64);
        permille.unwrap_or(1000) as f64 / 10.0
    }

    pub(crate) fn add_blocks(&mut self, blocks: &[Block], is_reached: impl Fn(usize) -> bool) {
        for (index, block) in blocks.iter().enumerate() {
            self.code_bytes += block.bytes;
            self.functions += usize::from(block.starts_function);
            if is_reached(index) {
                self.code_bytes_reached += block.bytes;
                self.functions_reached += usize::from(block.starts_function);
            }
        }
    }

    /// Why these counts are too low for the lack of a difference to mean much, if they are.
    pub(crate) fn doubt(&self, min_reach: f64) -> Option<String> {
        if self.inconclusive() > self.calls {
            return Some("more calls were inconclusive than compared".to_owned());
        }
        let is_short =
            100.0 * (self.code_bytes_reached as f64) < min_reach * self.code_bytes as f64;
        let reach = self.reach();
        is_short.then(|| format!("{reach:.1}% of the code was reached, and {min_reach}% must be"))
    }
}

impl Difference {
    pub(crate) fn new(session: Vec<Call>, what: String) -> Self {
        Self {
            module: None,
            session,
            what,
        }
    }
}

impl Verdict {
    pub(crate) fn in_module(self, module: Option<usize>) -> Self {
        match (self, module) {
            (Self::Different(difference), _) => Self::Different(Difference {
                module,
                ..difference
            }),
            (Self::Inconclusive(why), Some(index)) => {
                Self::Inconclusive(format!("core module {index}: {why}"))
            }
            (verdict, _) => verdict,
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(index) = self.module {
            write!(f, "in core module {index}, ")?;
        }
        let Some((last, earlier)) = self.session.split_last() else {
            return f.write_str(&self.what);
        };
        write!(f, "in {last}, {}", self.what)?;
        if !earlier.is_empty() {
            let calls: Vec<_> = earlier.iter().map(Call::to_string).collect();
            write!(f, "\n  earlier calls: {}", calls.join(", "))?;
        }
        Ok(())
    }
}
