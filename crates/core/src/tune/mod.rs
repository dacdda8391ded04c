//! The tuner: searches for the settings that make one module smallest, first the cost model's
//! numbers and then individual inlining decisions.
//!
//! Every result comes from a full run under exactly the settings that are returned, so it is
//! reproducible.

mod batch;
mod choices;
mod decisions;
mod moves;
mod numbers;
mod search;

use std::num::NonZeroUsize;

use inline_opt_config::Goal;

use crate::support::parallel;
use crate::{Error, Optimized, Settings, limits, module, rules};
use choices::Calls;
use search::Search;

/// What the search needs from outside: the goal, a clock, and somewhere to show progress.
pub trait TuneHost: Sync {
    /// The size to minimize, for a whole module.
    fn measure(&self, wasm: &[u8]) -> usize;

    /// The `goal` setting that aims at [`Self::measure`]. The search tries it first.
    fn goal(&self) -> Goal {
        Goal::Size
    }

    /// A quick stand-in for [`Self::measure`], for a few functions' bytes.
    fn estimate(&self, code: &[u8]) -> usize {
        self.measure(code)
    }

    /// The share of the budget that is gone. From 1 on, the search ends with the best so far.
    fn spent(&self) -> f64;

    /// Called after the first run, and after each group of runs.
    fn show(&self, _status: TuneStatus) {}
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TuneStatus {
    /// The goal's figure under the starting settings.
    pub start: usize,
    pub best: usize,
    /// Changes that were judged. One run judges many.
    pub trials: usize,
    /// Runs of the optimizer.
    pub runs: usize,
}

/// The best settings that were found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    pub settings: Settings,
    /// What they give.
    pub optimized: Optimized,
    pub status: TuneStatus,
    /// Nothing was left to try.
    pub is_complete: bool,
}

/// Searches from `start`, on all cores unless `threads` is given. The run under `start` itself
/// always finishes, whatever the budget.
pub fn tune(
    wasm: &[u8],
    start: &Settings,
    threads: Option<NonZeroUsize>,
    host: &dyn TuneHost,
) -> Result<Tuned, Error> {
    limits::check_size(wasm)?;
    limits::check_settings(start)?;
    module::guard(wasm, || {
        limits::check_module(wasm)?;
        parallel::with_threads(threads, rules::inherit_watch(), || {
            let calls = Calls::of(wasm, start)?;
            let mut search = Search::new(wasm, &calls, start, host)?;
            numbers::search(&mut search)?;
            decisions::search(&mut search)?;
            Ok(search.finish())
        })?
    })
}
