//! Matches the functions of a recorded build to those of the current module.

use rustc_hash::FxHashMap;

use super::identity::Identity;
use super::{Build, Tally};
use crate::ProfileError;

/// For each recorded function, its index among the current module's defined functions.
pub struct Pairing(Vec<Option<u32>>);

type Key = fn(&Identity) -> Option<(u64, u64)>;

/// Matching keys, most reliable first. Each is tried on the functions that are still unmatched.
const KEYS: [Key; 8] = [
    |it| named(it.symbol, it.context),
    |it| named(it.name, it.context),
    |it| named(it.symbol, it.control),
    |it| named(it.name, it.code),
    |it| named(it.name, it.control),
    |it| Some((0, it.context)),
    |it| Some((0, it.code)),
    // The counts of such a function no longer apply, but it can still be an indirect call's target.
    |it| named(it.name, 0),
];

fn named(name: u64, shape: u64) -> Option<(u64, u64)> {
    (name != 0).then_some((name, shape))
}

impl Pairing {
    /// Rejects a build unless most of its counts or most of its functions match. Either is enough:
    /// an edit can change the one hot function, or many cold ones.
    pub fn new(build: &Build, current: &[Identity]) -> Result<Self, ProfileError> {
        let pairing = pair(&build.layout.funcs, current);
        let has_run = build.tallies.iter().any(Option::is_some);
        let telling =
            (pairing.0.iter().zip(&build.tallies)).filter(|(_, tally)| tally.is_some() || !has_run);
        let sought = telling.clone().count();
        let found = telling.filter(|(place, _)| place.is_some()).count();
        let fitting: f64 = (pairing.fitting(build, current))
            .filter_map(|(_, tally)| tally.map(Tally::weight))
            .sum();
        match 3 * found >= 2 * sought || 2.0 * fitting > build.weight() {
            true => Ok(pairing),
            false => Err(ProfileError::Foreign { found, sought }),
        }
    }

    pub fn place(&self, recorded: u32) -> Option<u32> {
        self.0[recorded as usize]
    }

    /// The matched functions whose control flow is unchanged, each with its counts if it ran.
    pub fn fitting<'a>(
        &'a self,
        build: &'a Build,
        current: &'a [Identity],
    ) -> impl Iterator<Item = (usize, Option<&'a Tally>)> {
        let shape = |it: &Identity| (it.control, it.counters, it.sites);
        let recorded = build.layout.funcs.iter().zip(&build.tallies);
        (self.0.iter().zip(recorded)).filter_map(move |(place, (identity, tally))| {
            let place = (*place)? as usize;
            (shape(identity) == shape(&current[place])).then_some((place, tally.as_ref()))
        })
    }
}

impl Build {
    pub fn weight(&self) -> f64 {
        self.tallies.iter().flatten().map(Tally::weight).sum()
    }
}

fn pair(recorded: &[Identity], current: &[Identity]) -> Pairing {
    let mut places = vec![None; recorded.len()];
    let mut is_taken = vec![false; current.len()];
    for key in KEYS {
        let mut groups: FxHashMap<_, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (old, identity) in recorded.iter().enumerate() {
            if let (None, Some(key)) = (places[old], key(identity)) {
                groups.entry(key).or_default().0.push(old);
            }
        }
        for (new, identity) in current.iter().enumerate() {
            if let (false, Some(key)) = (is_taken[new], key(identity)) {
                groups.entry(key).or_default().1.push(new);
            }
        }
        // Pair equal keys in order, which linkers preserve. Groups of unequal size are ambiguous.
        for (olds, news) in groups.into_values().filter(|it| it.0.len() == it.1.len()) {
            for (old, new) in olds.into_iter().zip(news) {
                (places[old], is_taken[new]) = (Some(new as u32), true);
            }
        }
    }
    Pairing(places)
}
