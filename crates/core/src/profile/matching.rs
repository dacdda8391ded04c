//! Matches the functions of a recorded build to those of the current module.

use wasmparser::FunctionBody;

use super::identity::Identity;
use super::pairs::{Key, Pairs};
use super::{Build, Tally, outline};
use crate::{Error, ProfileError};

/// A recorded build, laid over the current module.
pub struct Pairing<'a> {
    pub build: &'a Build,
    /// One for each recorded function.
    pub fates: Vec<Fate>,
}

/// What became of a recorded function. Each index is among the current module's defined functions.
pub enum Fate {
    /// Its control flow is unchanged, so its counters mean what they did.
    Same(u32),
    /// With the counters that could be carried over; none if it never ran.
    Changed(u32, Vec<Option<u64>>),
    Gone,
}

/// Matching keys, most reliable first. Each is tried on the functions that are still unmatched.
const KEYS: [fn(&Identity) -> Key; 9] = [
    |it| named(it.symbol, it.context),
    |it| named(it.name, it.context),
    |it| named(it.symbol, it.control),
    |it| named(it.name, it.code),
    |it| named(it.name, it.control),
    |it| Some((0, it.context)),
    |it| Some((0, it.code)),
    |it| named(it.symbol, 0),
    |it| named(it.name, 0),
];

fn named(name: u64, shape: u64) -> Key {
    (name != 0).then_some((name, shape))
}

impl<'a> Pairing<'a> {
    /// `current` and `bodies` are those of the functions from `first` on.
    pub fn new(
        build: &'a Build,
        current: &[Identity],
        bodies: &[&FunctionBody<'_>],
        first: u32,
    ) -> Result<Self, Error> {
        let recorded = &build.layout.funcs;
        let mut pairs = Pairs::new(recorded.len(), current.len());
        for key in KEYS {
            pairs.join_by(&|at| key(&recorded[at]), &|at| key(&current[at]));
        }
        let shape = |it: &Identity| (it.control, it.counters, it.sites);
        let mut fates = Vec::new();
        for (old, place) in pairs.places.into_iter().enumerate() {
            fates.push(match (place, &build.tallies[old]) {
                (None, _) => Fate::Gone,
                (Some(new), _) if shape(&recorded[old]) == shape(&current[new as usize]) => {
                    Fate::Same(new)
                }
                (Some(new), None) => Fate::Changed(new, Vec::new()),
                (Some(new), Some(tally)) => {
                    let marks = outline::marks(bodies[new as usize], current, first)?;
                    let outline = &build.layout.outlines[old];
                    Fate::Changed(new, outline.carry(&tally.counters, &marks))
                }
            });
        }
        Ok(Self { build, fates })
    }

    /// Rejects a build unless most of its counts or most of its functions match. Either is enough:
    /// an edit can change the one hot function, or many cold ones.
    pub fn check(&self) -> Result<(), ProfileError> {
        let tallies = &self.build.tallies;
        let has_run = tallies.iter().any(Option::is_some);
        let telling = (0..tallies.len()).filter(|&old| tallies[old].is_some() || !has_run);
        let sought = telling.clone().count();
        let found = (telling.filter_map(|old| self.place(old as u32))).count();
        match 3 * found >= 2 * sought || 2.0 * self.kept_weight(true) > self.build.weight() {
            true => Ok(()),
            false => Err(ProfileError::Foreign { found, sought }),
        }
    }

    pub fn place(&self, recorded: u32) -> Option<u32> {
        match self.fates[recorded as usize] {
            Fate::Same(place) | Fate::Changed(place, _) => Some(place),
            Fate::Gone => None,
        }
    }

    /// The part of [`Build::weight`] that still applies, with or without that of changed functions.
    pub fn kept_weight(&self, with_changed: bool) -> f64 {
        let kept = |(fate, tally): (&Fate, &Option<Tally>)| match (fate, tally) {
            (Fate::Same(_), Some(tally)) => tally.weight(),
            (Fate::Changed(_, counters), _) if with_changed => {
                counters.iter().flatten().map(|&it| it as f64).sum()
            }
            _ => 0.0,
        };
        self.fates.iter().zip(&self.build.tallies).map(kept).sum()
    }
}

impl Build {
    pub fn weight(&self) -> f64 {
        self.tallies.iter().flatten().map(Tally::weight).sum()
    }
}
