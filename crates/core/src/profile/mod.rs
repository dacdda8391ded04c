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
mod outline;
mod pairs;
mod probes;
mod staleness;
mod steps;
mod tables;
mod targets;

pub use apply::ModuleCounts;
pub use counts::FuncCounts;
pub use export::collect_profile;
pub use instrument::instrument;
pub use staleness::{Loss, staleness};

use wasmparser::FunctionBody;

use crate::Error;
use crate::ir::Func;
use crate::module::FuncNames;
use identity::Identity;
use outline::Outline;
use tables::Element;
use targets::Site;

/// The characters of a name that are stored. Those of generic functions can run to thousands.
const MAX_NAME: usize = 120;

/// The counts of any number of runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    builds: Vec<Build>,
    /// One for each training run. Only the tools that run the compiler know what is in them.
    compiler_counts: Vec<Vec<u8>>,
}

/// The runs of one instrumented module.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Build {
    layout: Layout,
    /// The module was compiled with the profile's `compiler_counts`.
    is_steered: bool,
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
    /// One for each function.
    outlines: Vec<Outline>,
}

/// The raw counters of one function, in the order that [`steps`] assigns them.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Tally {
    /// The first is the number of entries.
    counters: Vec<u64>,
    sites: Vec<Site>,
}

impl Build {
    /// Drops the outlines of the functions that never ran, which have no counts to carry over.
    fn new(mut layout: Layout, is_steered: bool, tallies: Vec<Option<Tally>>) -> Self {
        for (outline, tally) in layout.outlines.iter_mut().zip(&tallies) {
            if tally.is_none() {
                *outline = Outline::default();
            }
        }
        Self {
            layout,
            is_steered,
            tallies,
        }
    }
}

impl Layout {
    /// `bodies` are those of the functions from `first` on.
    fn of(
        wasm: &[u8],
        bodies: &[&FunctionBody<'_>],
        first: u32,
        names: &FuncNames<'_>,
    ) -> Result<Self, Error> {
        let funcs = identity::identify(bodies, first, names)?;
        let outline = |(index, body): (u32, &&FunctionBody<'_>)| {
            Ok(Outline {
                name: names.display(Func(index)).chars().take(MAX_NAME).collect(),
                marks: outline::marks(body, &funcs, first)?,
            })
        };
        Ok(Self {
            outlines: ((first..).zip(bodies).map(outline)).collect::<Result<_, Error>>()?,
            elements: tables::elements(wasm, first)?,
            funcs,
        })
    }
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
        self.plain_builds().count()
    }

    /// The total number of functions in those modules.
    pub fn functions(&self) -> usize {
        self.plain_builds().map(|build| build.tallies.len()).sum()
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

    /// Marks these runs as those of a module that was compiled with `compiler_counts`.
    #[doc(hidden)]
    pub fn steered_by(mut self, compiler_counts: Vec<u8>) -> Self {
        self.builds.iter_mut().for_each(|it| it.is_steered = true);
        self.compiler_counts.push(compiler_counts);
        self
    }

    #[doc(hidden)]
    pub fn compiler_counts(&self) -> &[Vec<u8>] {
        &self.compiler_counts
    }

    /// A steered build repeats a plain one's runs, so it is left out of the figures.
    fn plain_builds(&self) -> impl Iterator<Item = &Build> {
        self.builds.iter().filter(|it| !it.is_steered)
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.plain_builds().flat_map(|it| &it.tallies).flatten()
    }
}
