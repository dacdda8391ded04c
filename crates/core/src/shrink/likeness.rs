//! Orders byte strings so that similar ones are adjacent, which helps a compressor.
//!
//! Greedy: the next string is the one that shares the most n-grams, relative to its length, with
//! the most recently placed strings.

use std::ops::Range;

/// Less than this compresses about as well in any order.
const MIN_TOTAL_BYTES: usize = 4 << 10;
/// The length of an n-gram, called a run here.
const RUN_BYTES: usize = 6;
/// Only one run in this many is sampled. The choice is by hash, so all strings sample the same
/// runs.
const SAMPLING: u32 = 4;
/// Runs in more strings than this are ignored: they will be nearby in any order.
const MAX_SHARERS: usize = 16;
/// Similarity to a placed string decays, by roughly half over this many bytes.
const FADING_BYTES: f32 = 8000.0;
/// Only about this many candidates are tracked at a time, which keeps the work linear.
const RIVALS: usize = 128;

/// Returns indices into `strings`, in the new order.
pub fn chain(strings: &[&[u8]]) -> Vec<usize> {
    let mut by_length: Vec<usize> = (0..strings.len()).collect();
    if strings.iter().map(|it| it.len()).sum::<usize>() < MIN_TOTAL_BYTES {
        return by_length;
    }
    by_length.sort_by_key(|&it| strings[it].len());
    let mut shortest = by_length.into_iter();
    let runs = SharedRuns::of(strings);
    // Add a fixed overhead, so that tiny strings don't win on a single shared run.
    let length = |it: usize| (strings[it].len() + 8) as f32;

    let mut order = Vec::with_capacity(strings.len());
    let mut is_placed = vec![false; strings.len()];
    // Each candidate's score; `None` for a string that is not in `rivals`.
    let mut likeness: Vec<Option<f32>> = vec![None; strings.len()];
    let mut rivals: Vec<usize> = Vec::new();
    loop {
        let best_first = |a: &usize, b: &usize| {
            let score = |it: usize| likeness[it].unwrap_or(0.0);
            score(*b).total_cmp(&score(*a)).then(a.cmp(b))
        };
        let best = rivals.iter().copied().min_by(best_first);
        let Some(next) = best.or_else(|| shortest.find(|&it| !is_placed[it])) else {
            return order;
        };
        if rivals.len() > 2 * RIVALS {
            rivals.select_nth_unstable_by(RIVALS, best_first);
            rivals.drain(RIVALS..).for_each(|it| likeness[it] = None);
        }
        order.push(next);
        is_placed[next] = true;
        rivals.retain(|&it| it != next);

        let fading = FADING_BYTES / (FADING_BYTES + length(next));
        for &rival in &rivals {
            likeness[rival] = likeness[rival].map(|it| it * fading);
        }
        for sharers in runs.sharers(next) {
            let weight = 1.0 / (sharers.len() as f32).sqrt();
            let others = sharers.iter().map(|&(_, string)| string as usize);
            for other in others.filter(|&it| !is_placed[it]) {
                *likeness[other].get_or_insert_with(|| {
                    rivals.push(other);
                    0.0
                }) += weight / length(other);
            }
        }
    }
}

struct SharedRuns {
    /// Sorted pairs of a run's hash and the index of a string that contains it.
    found: Vec<(u32, u32)>,
    /// For each string, the part of `found` for each run that it shares.
    by_string: Vec<Vec<Range<u32>>>,
}

impl SharedRuns {
    fn of(strings: &[&[u8]]) -> Self {
        let mut found = Vec::new();
        for (string, bytes) in (0..).zip(strings) {
            let hashes = bytes.array_windows().map(hash);
            found.extend(
                hashes
                    .filter(|it| it % SAMPLING == 0)
                    .map(|it| (it, string)),
            );
        }
        found.sort_unstable_by_key(|&(hash, string)| u64::from(hash) << 32 | u64::from(string));
        found.dedup();
        let mut by_string = vec![Vec::new(); strings.len()];
        let mut start = 0;
        for sharers in found.chunk_by(|a, b| a.0 == b.0) {
            let end = start + sharers.len() as u32;
            if (2..=MAX_SHARERS).contains(&sharers.len()) {
                for &(_, string) in sharers {
                    by_string[string as usize].push(start..end);
                }
            }
            start = end;
        }
        Self { found, by_string }
    }

    fn sharers(&self, string: usize) -> impl Iterator<Item = &[(u32, u32)]> {
        let parts = self.by_string[string].iter();
        parts.map(|part| &self.found[part.start as usize..part.end as usize])
    }
}

/// A fixed hash, so that the output is the same on every machine.
fn hash(run: &[u8; RUN_BYTES]) -> u32 {
    let mut word = [0; 8];
    word[8 - RUN_BYTES..].copy_from_slice(run);
    let mixed = u64::from_be_bytes(word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed >> 32) as u32
}
