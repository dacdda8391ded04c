//! Value profiling: the most frequent table indices at one indirect call, in constant space.
//!
//! Up to [`KEPT`] indices are counted exactly. Any other index decrements the rarest entry, and an
//! entry that reaches zero is free again. So an index that becomes dominant late is still recorded,
//! and no count is too high.

use wasm_encoder::{BlockType, Function, ValType};

use super::counters::Counters;

pub const KEPT: usize = 4;
/// Engines allow tables of ten million entries.
pub const ELEMENT_BITS: u32 = 24;
pub const ELEMENT_MASK: u64 = (1 << ELEMENT_BITS) - 1;

/// Each u64 packs a call count (high bits) and a table index (low bits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site(pub [u64; KEPT]);

impl Site {
    /// (table index, count) pairs.
    pub fn entries(self) -> impl Iterator<Item = (u32, u64)> {
        let unpack = |word: u64| ((word & ELEMENT_MASK) as u32, word >> ELEMENT_BITS);
        self.0.into_iter().map(unpack).filter(|it| it.1 > 0)
    }

    pub fn merged(self, other: Self) -> Self {
        let mut words = [0; KEPT];
        let ranked = ranked(self.entries().chain(other.entries()));
        for (word, (element, count)) in words.iter_mut().zip(ranked) {
            *word = count.min(u64::MAX >> ELEMENT_BITS) << ELEMENT_BITS | u64::from(element);
        }
        Self(words)
    }
}

/// Adds up the counts of equal keys, and puts the most frequent first.
pub fn ranked<K: Ord + Copy>(entries: impl IntoIterator<Item = (K, u64)>) -> Vec<(K, u64)> {
    let mut sums: Vec<(K, u64)> = Vec::new();
    for (key, count) in entries {
        match sums.iter_mut().find(|sum| sum.0 == key) {
            Some(sum) => sum.1 = sum.1.saturating_add(count),
            None => sums.push((key, count)),
        }
    }
    sums.sort_by_key(|&(key, count)| (std::cmp::Reverse(count), key));
    sums
}

/// Builds a function that records its argument, a table index, in the [`KEPT`] counters from
/// `first` on, and returns that argument.
pub fn recorder(counters: Counters, first: u32, is_64: bool) -> Function {
    const ELEMENT: u32 = 0;
    const KEY: u32 = 1;
    const ENTRY: u32 = 2;
    const MASK: i64 = ELEMENT_MASK as i64;
    let mut function = Function::new([(2, ValType::I64)]);
    let code = &mut function.instructions();
    code.local_get(ELEMENT);
    if !is_64 {
        code.i64_extend_i32_u();
    }
    code.i64_const(MASK).i64_and().local_set(KEY);
    let last = first + KEPT as u32 - 1;
    for place in first..=last {
        // Use this entry if it has our index or is free. Free entries come last.
        counters.get(code, place);
        code.local_tee(ENTRY).i64_const(MASK).i64_and();
        code.local_get(KEY).i64_eq();
        code.local_get(ENTRY).i64_const(MASK).i64_le_u();
        code.i32_or().if_(BlockType::Empty);
        code.local_get(ENTRY).i64_const(MASK).i64_or();
        code.i64_const(1).i64_add();
        code.local_get(KEY).i64_or().local_set(ENTRY);
        counters.set(code, place, |code| _ = code.local_get(ENTRY));
        if place > first {
            code.local_get(ENTRY);
            counters.get(code, place - 1);
            code.i64_gt_u().if_(BlockType::Empty);
            counters.set(code, place, |code| counters.get(code, place - 1));
            counters.set(code, place - 1, |code| _ = code.local_get(ENTRY));
            code.end();
        }
        code.local_get(ELEMENT).return_().end();
    }
    counters.set(code, last, |code| {
        code.local_get(ENTRY).i64_const(MASK + 1).i64_sub();
    });
    code.local_get(ELEMENT).end();
    function
}
