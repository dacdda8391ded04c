//! Pairs the items of an old list with those of a new one.

use rustc_hash::FxHashMap;

pub type Key = Option<(u64, u64)>;

pub struct Pairs {
    /// For each old item, its index in the new list.
    pub places: Vec<Option<u32>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    pub fn new(old: usize, new: usize) -> Self {
        Self {
            places: vec![None; old],
            is_taken: vec![false; new],
        }
    }

    /// Pairs the unmatched items that have equal keys.
    pub fn join_by(&mut self, old_key: &dyn Fn(usize) -> Key, new_key: &dyn Fn(usize) -> Key) {
        let mut groups: FxHashMap<_, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for old in (0..self.places.len()).filter(|&it| self.places[it].is_none()) {
            if let Some(key) = old_key(old) {
                groups.entry(key).or_default().0.push(old);
            }
        }
        for new in (0..self.is_taken.len()).filter(|&it| !self.is_taken[it]) {
            if let Some(key) = new_key(new) {
                groups.entry(key).or_default().1.push(new);
            }
        }
        // Pair equal keys in order, which compilers preserve. Groups of unequal size are ambiguous.
        for (olds, news) in groups.into_values().filter(|it| it.0.len() == it.1.len()) {
            for (old, new) in olds.into_iter().zip(news) {
                self.join(old, new);
            }
        }
    }

    /// Pairs unmatched items that follow a pair and are `alike`.
    pub fn extend_runs(&mut self, alike: impl Fn(usize, usize) -> bool) {
        for old in 1..self.places.len() {
            if let (Some(previous), None) = (self.places[old - 1], self.places[old])
                && let new = previous as usize + 1
                && self.is_taken.get(new) == Some(&false)
                && alike(old, new)
            {
                self.join(old, new);
            }
        }
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.places[old], self.is_taken[new]) = (Some(new as u32), true);
    }
}
