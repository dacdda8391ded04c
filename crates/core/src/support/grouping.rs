//! Groups by hashing, in an order that does not depend on the hashes.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The sets of two or more items with equal keys, in the order of their first items.
pub fn equal_sets<K: Hash + Eq, T: Ord>(keyed: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut sets: FxHashMap<K, SmallVec<[T; 2]>> = FxHashMap::default();
    keyed
        .into_iter()
        .for_each(|(key, item)| sets.entry(key).or_default().push(item));
    let mut sets: Vec<Vec<T>> = sets
        .into_values()
        .filter(|set| set.len() > 1)
        .map(SmallVec::into_vec)
        .collect();
    sets.sort_unstable();
    sets
}
