//! Groups by hashing, in an order that does not depend on the hashes.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The sets of two or more items with equal keys, in the order of their first items.
pub fn equal_sets<K: Hash + Eq, T: Ord>(keyed: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    /// Up to this many keys, comparing them all takes less time than hashing them.
    const FEW: usize = 8;
    let keyed: SmallVec<[(K, T); FEW]> = keyed.into_iter().collect();
    let keys = || keyed.iter().map(|(key, _)| key);
    // For each item, the first one with the same key.
    let firsts: SmallVec<[usize; FEW]> = if keyed.len() <= FEW {
        let first = |(index, key)| keys().take(index).position(|it| it == key).unwrap_or(index);
        keys().enumerate().map(first).collect()
    } else {
        let mut seen = FxHashMap::with_capacity_and_hasher(keyed.len(), Default::default());
        let first = |(index, key)| *seen.entry(key).or_insert(index);
        keys().enumerate().map(first).collect()
    };
    let mut sets: Vec<Vec<T>> = Vec::new();
    let mut set_of: SmallVec<[Option<u32>; FEW]> = smallvec![None; keyed.len()];
    for (index, &first) in firsts.iter().enumerate() {
        if first < index && set_of[first].is_none() {
            set_of[first] = Some(sets.len() as u32);
            sets.push(Vec::new());
        }
    }
    for ((_, item), first) in keyed.into_iter().zip(firsts) {
        if let Some(set) = set_of[first] {
            sets[set as usize].push(item);
        }
    }
    sets.sort_unstable();
    sets
}
