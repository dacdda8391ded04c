//! The generators of modules, and how often each is drawn.

use std::{fmt, iter};

use clap::ValueEnum;
use fastrand::Rng;

use super::{frames, program, smith, stack};
use crate::oracle::Call;

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generator {
    /// wasm-smith: any instruction, in any arrangement
    Smith,
    /// Call graphs, and code like a compiler's
    Program,
    /// The same with legacy exceptions, run on Node
    Legacy,
    /// Frames on a shadow stack, whose addresses escape in every way
    Frames,
    /// Large frames that are never live together
    Nesting,
    /// Deep recursion: direct, through a table or through the host
    Recursion,
    /// Frames read through a captured address, by code that is outlined or merged
    Captured,
    /// Secrets in frames, overwritten before the frames end
    Wipes,
    /// Imports that catch, and return with the stack pointer too low
    Catches,
    /// A global that only looks like the stack pointer
    Lookalike,
    /// A conservative collector, in a module that rustc did not build
    Collector,
}

/// Each generator, and its share of the cases in percent.
const SHARES: [(Generator, u8); 11] = [
    (Generator::Smith, 22),
    (Generator::Program, 22),
    (Generator::Legacy, 7),
    (Generator::Frames, 25),
    (Generator::Nesting, 4),
    (Generator::Recursion, 5),
    (Generator::Captured, 4),
    (Generator::Wipes, 4),
    (Generator::Catches, 3),
    (Generator::Lookalike, 2),
    (Generator::Collector, 2),
];

impl Generator {
    /// The module that `seed` gives, as text, and calls to make to it.
    pub fn module(self, seed: u64) -> (String, Vec<Call>) {
        self.generate(&mut Rng::with_seed(seed))
    }

    pub(super) fn generate(self, rng: &mut Rng) -> (String, Vec<Call>) {
        match self {
            Self::Smith => smith::generate(rng),
            Self::Program => program::generate(rng, false),
            Self::Legacy => program::generate(rng, true),
            Self::Frames => frames::generate(rng),
            Self::Nesting => stack::depth::nesting(rng),
            Self::Recursion => stack::depth::recursion(rng),
            Self::Captured => stack::captured::generate(rng),
            Self::Wipes => stack::wipes::generate(rng),
            Self::Catches => stack::catches::generate(rng),
            Self::Lookalike => stack::lookalike::generate(rng),
            Self::Collector => stack::collector::generate(rng),
        }
    }

    pub(super) fn random(rng: &mut Rng) -> Self {
        let shares = SHARES.iter();
        let lots = shares.flat_map(|&(generator, share)| iter::repeat_n(generator, share.into()));
        rng.choice(lots.collect::<Vec<_>>())
            .expect("there are generators")
    }

    /// Whether its programs are built round a shadow stack, or something like one.
    pub(super) fn has_stack(self) -> bool {
        !matches!(self, Self::Smith | Self::Program | Self::Legacy)
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().expect("no generator is hidden");
        f.pad(value.get_name())
    }
}
