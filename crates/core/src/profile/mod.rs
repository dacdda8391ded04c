//! Profiles: counting what a module does, storing the counts, and finding them again in a later build.
//!
//! ```text
//! module -> instrument -> (the host runs it) -> format -> matching -> counts
//! ```

mod apply;
mod counters;
mod counts;
mod export;
mod format;
mod identity;
mod inspect;
mod instrument;
mod matching;
mod merge;
mod probes;
mod steps;
mod tables;
mod targets;

pub use apply::ModuleCounts;
pub use counts::FuncCounts;
pub use export::collect_profile;
pub use instrument::instrument;

use identity::Identity;
use tables::Element;
use targets::Site;

/// The counts of any number of runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    builds: Vec<Build>,
}

/// The runs of one instrumented module.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Build {
    layout: Layout,
    /// One for each of the layout's functions; `None` if it never ran.
    tallies: Vec<Option<Tally>>,
}

/// What is known of a module before it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Layout {
    /// The defined functions, in order.
    funcs: Vec<Identity>,
    /// Sorted.
    elements: Vec<Element>,
}

/// The raw counters of one function, in the order that [`steps`] assigns them.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Tally {
    /// The first is the number of entries.
    counters: Vec<u64>,
    sites: Vec<Site>,
}

impl Tally {
    /// A proxy for the time spent in the function.
    fn weight(&self) -> f64 {
        self.counters.iter().map(|&count| count as f64).sum()
    }
}

impl Profile {
    /// The function that an instrumented module exports. See [`collect_profile`].
    pub const EXPORT: &str = "__inline_opt_profile";

    /// A larger profile is refused.
    pub const MAX_BYTES: usize = crate::support::profile_error::MAX_BYTES;

    /// How many different instrumented modules it has counts of.
    pub fn builds(&self) -> usize {
        self.builds.len()
    }

    /// The total number of functions in those modules.
    pub fn functions(&self) -> usize {
        self.builds.iter().map(|build| build.tallies.len()).sum()
    }

    /// How many of those functions ran.
    pub fn functions_run(&self) -> usize {
        self.tallies().count()
    }

    /// The total number of function entries.
    pub fn calls(&self) -> u64 {
        let entries = self.tallies().map(|tally| tally.counters[0]);
        entries.fold(0, u64::saturating_add)
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.builds.iter().flat_map(|it| &it.tallies).flatten()
    }
}
