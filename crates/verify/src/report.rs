//! What a check found.

use std::fmt;

use crate::calls::Call;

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
    /// No difference was found, and this is why that means little.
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
    pub code_bytes: usize,
    /// By the calls that were compared.
    pub code_bytes_reached: usize,
    pub functions: usize,
    pub functions_reached: usize,
}

/// Displays as the calls that lead to it, and both sides of it, on several lines.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Which core module of a component.
    pub(crate) module: Option<usize>,
    /// Made on a fresh instance. The last one shows the difference.
    pub(crate) session: Vec<Call>,
    what: String,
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
