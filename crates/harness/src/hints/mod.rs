//! The hint oracle: branch hints that are true of a run stay true of it, and stay.
//!
//! 1. A copy of the input with a probe before each `if` and `br_if` records which ways each one went.
//! 2. A branch that went one way gets that hint. One that never ran gets an arbitrary hint.
//! 3. The hinted module is optimized and run with probes. No branch may go against its hint.
//! 4. Dropping every hint would pass that, so the hints that survive are counted too.

mod branches;

use std::fmt;

use anyhow::Result;
use inline_opt_config::UnusedImports;

use crate::oracle::{Baseline, Budget, Call, Liberties, Oracle};
use crate::{Failure, FailureKind};
pub use branches::Branches;
use branches::Ways;

const LEAST_PERCENT_KEPT: u64 = 95;

/// What became of the hints of one module, or of many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Hints in the output whose branch ran, and went the hinted way each time.
    pub confirmed: u64,
    /// Branches in the output of a module whose every branch had a hint.
    pub existing: u64,
    /// Of those, the ones that have a hint.
    pub kept: u64,
}

/// Hints each branch that went only one way, optimizes, and finds no hint false.
///
/// The output does not say where a branch came from. So survivors are counted on a twin in which
/// every branch has a hint, and any branch without one in its output counts as a loss, even one
/// that the optimizer made itself. The share can only be too low.
pub fn check(
    oracle: &mut Oracle,
    input: &Baseline<'_>,
    assumes_stack: bool,
    optimize: impl Fn(&[u8]) -> Result<Vec<u8>, Failure>,
) -> Result<Tally, Failure> {
    // The output may get further, and go ways that the input never did.
    if input.trace.is_exhausted() {
        return Ok(Tally::default());
    }
    let branches = Branches::read(input.wasm)?;
    let ways = record(oracle, &branches, input.calls)?;
    let true_hints = (ways.iter().enumerate()).map(|(branch, ways)| match ways {
        // Any hint is true of a branch that never ran.
        Ways {
            taken: false,
            not_taken: false,
        } => Some(branch % 2 == 0),
        _ => (ways.taken != ways.not_taken).then_some(ways.taken),
    });
    let output = optimize(&branches.with_hints(true_hints.clone())?)?;
    let imports = UnusedImports::Remove;
    oracle.compare(
        input,
        &output,
        Liberties {
            imports,
            assumes_stack,
        },
    )?;
    let confirmed = confirm(oracle, &output, input.calls)?;

    let twin = branches.with_hints(true_hints.map(|hint| hint.or(Some(true))))?;
    let hints = read_output(&optimize(&twin)?)?.hints;
    Ok(Tally {
        confirmed,
        existing: hints.len() as u64,
        kept: hints.iter().flatten().count() as u64,
    })
}

/// Fails if a branch goes against its hint during these calls. Counts the hinted ones that ran.
pub fn confirm(oracle: &mut Oracle, wasm: &[u8], calls: &[Call]) -> Result<u64, Failure> {
    let branches = read_output(wasm)?;
    let ways = record(oracle, &branches, calls)?;
    let mut confirmed = 0;
    for (branch, (hint, ways)) in branches.hints.iter().zip(ways).enumerate() {
        let (as_hinted, against, word) = match hint {
            Some(true) => (ways.taken, ways.not_taken, "likely"),
            Some(false) => (ways.not_taken, ways.taken, "unlikely"),
            None => continue,
        };
        if against {
            let branch = branches.describe(branch);
            let message = format!("{branch} is hinted {word} but went the other way");
            return Err(FailureKind::FalseHint.because(message));
        }
        confirmed += u64::from(as_hinted);
    }
    Ok(confirmed)
}

fn read_output(wasm: &[u8]) -> Result<Branches, Failure> {
    Branches::read(wasm).map_err(|error| FailureKind::InvalidOutput.because(error))
}

fn record(oracle: &mut Oracle, branches: &Branches, calls: &[Call]) -> Result<Vec<Ways>> {
    let probed = branches.with_probes()?;
    branches.ways(&oracle.baseline(&probed, calls, Budget::Ample)?.trace)
}

impl Tally {
    pub fn keeps_enough(&self) -> bool {
        self.kept * 100 >= self.existing * LEAST_PERCENT_KEPT
    }

    pub fn add(&mut self, other: Self) {
        self.confirmed += other.confirmed;
        self.existing += other.existing;
        self.kept += other.kept;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (confirmed, existing, kept) = (self.confirmed, self.existing, self.kept);
        let percent = 100.0 * kept as f64 / existing.max(1) as f64;
        write!(
            f,
            "hints: {confirmed} confirmed by a run; {kept} of {existing} branches keep theirs \
             ({percent:.1}%, of {LEAST_PERCENT_KEPT}% needed)"
        )
    }
}
