//! What happens when functions that could be merged have different branch hints.

use std::collections::BTreeMap;

use inline_opt_config::{HintConflict, Preset, Settings};

use crate::ir::Func;
use crate::module::FuncNames;
use crate::report::Conflict;

pub struct Conflicts {
    resolution: HintConflict,
    /// For each pair of functions, the earlier first, how many of their branch hints disagree.
    found: BTreeMap<(Func, Func), u32>,
}

impl Conflicts {
    pub fn new(settings: &Settings) -> Self {
        let resolution = match (settings.preset, settings.hint_conflict) {
            (Preset::Size, HintConflict::Separate) => HintConflict::KeepFirst,
            (_, chosen) => chosen,
        };
        Self {
            resolution,
            found: BTreeMap::new(),
        }
    }

    pub(super) fn note(&mut self, first: Func, second: Func, branches: usize) {
        if branches > 0 {
            self.found.entry((first, second)).or_insert(branches as u32);
        }
    }

    pub(super) fn merges(&self) -> bool {
        self.resolution != HintConflict::Separate
    }

    pub(super) fn drops_hints(&self) -> bool {
        self.resolution == HintConflict::Drop
    }

    pub fn list(&self, names: &FuncNames<'_>) -> Vec<Conflict> {
        let conflict = |(&(first, second), &branches): (&(Func, Func), &u32)| Conflict {
            first: names.display(first),
            second: names.display(second),
            branches,
            merged: self.merges(),
            dropped: self.drops_hints(),
        };
        self.found.iter().map(conflict).collect()
    }
}
