//! Merges profiles. Counts of the same build are summed; different builds are kept separate.

use super::{Build, Profile, Tally};
use crate::ProfileError;
use crate::support::profile_error::MAX_BUILDS;

impl Profile {
    /// Adds the runs of `other`.
    pub fn merge(&mut self, other: Self) -> Result<(), ProfileError> {
        self.compiler_counts.extend(other.compiler_counts);
        let mut builds = other.builds.into_iter();
        builds.try_for_each(|build| self.add(build))
    }

    pub(super) fn add(&mut self, build: Build) -> Result<(), ProfileError> {
        let is_full = self.builds.len() == MAX_BUILDS;
        match self.builds.iter_mut().find(|it| it.is_same(&build)) {
            Some(known) => {
                let outlines = known.layout.outlines.iter_mut().zip(build.layout.outlines);
                for (known, outline) in outlines.filter(|it| it.0.marks.is_empty()) {
                    *known = outline;
                }
                let pairs = known.tallies.iter_mut().zip(build.tallies);
                pairs.for_each(|(sum, tally)| add_tally(sum, tally));
            }
            None if is_full => return Err(ProfileError::TooManyBuilds),
            None => self.builds.push(build),
        }
        Ok(())
    }
}

impl Build {
    fn is_same(&self, other: &Self) -> bool {
        self.is_steered == other.is_steered
            && self.layout.funcs == other.layout.funcs
            && self.layout.elements == other.layout.elements
    }
}

fn add_tally(sum: &mut Option<Tally>, tally: Option<Tally>) {
    match (sum.as_mut(), tally) {
        (Some(sum), Some(tally)) => {
            add_counters(&mut sum.counters, &tally.counters);
            for (sum, site) in sum.sites.iter_mut().zip(tally.sites) {
                *sum = sum.merged(site);
            }
        }
        (None, tally) => *sum = tally,
        (_, None) => {}
    }
}

pub fn add_counters(sums: &mut [u64], counters: &[u64]) {
    for (sum, &count) in sums.iter_mut().zip(counters) {
        *sum = sum.saturating_add(count);
    }
}
