//! A model of a compressor, for comparing small edits to a text.
//!
//! It counts the text's n-grams. Each n-gram that also occurs elsewhere scores, and a frequent one
//! scores more. Pairs stand for the entropy coder, and six-grams for the LZ77 matches. More lengths
//! predict real sizes no better.

/// The length of an n-gram, and the weight of its score.
const GRAMS: [(u32, u32); 2] = [(2, 8), (6, 15)];
/// An n-gram is read as one word, so a text needs this many spare bytes at its end.
pub const PADDING: usize = 8;
/// About what one more byte costs, as a score.
pub const BYTE: i64 = 3200;

pub struct Model {
    /// By hash. Collisions and overflow only blur the score.
    counts: Vec<u16>,
    shift: u32,
    /// The n-grams that `lift` took out: the start of each, for each length.
    lifted: [Vec<u32>; GRAMS.len()],
}

impl Model {
    /// An empty model, with room for texts of `bytes` in all.
    pub fn new(bytes: usize) -> Self {
        let bits = bytes.clamp(1 << 8, 1 << 19).ilog2() + 3;
        Self {
            counts: vec![0; 1 << bits],
            shift: u64::BITS - bits,
            lifted: Default::default(),
        }
    }

    /// Counts the n-grams of a new text that cover any of the sorted `offsets`.
    pub fn add(&mut self, text: &[u8], offsets: &[u32]) {
        self.select(offsets);
        self.put_back(text);
    }

    /// Uncounts the n-grams that cover any of the sorted `offsets`, so that the bytes there can be
    /// edited.
    pub fn lift(&mut self, text: &[u8], offsets: &[u32]) {
        self.select(offsets);
        self.count(text, -1);
    }

    /// How well the lifted n-grams, as they are now, match all the others.
    pub fn score(&self, text: &[u8]) -> i64 {
        let mut total = 0;
        for (starts, (length, weight)) in self.lifted.iter().zip(GRAMS) {
            for &start in starts {
                let count = self.counts[hash(text, start, length, self.shift)];
                total += i64::from(weight * worth(count.into()));
            }
        }
        total
    }

    /// Counts the lifted n-grams again, as they are now.
    pub fn put_back(&mut self, text: &[u8]) {
        self.count(text, 1);
    }

    fn select(&mut self, offsets: &[u32]) {
        for (starts, (length, _)) in self.lifted.iter_mut().zip(GRAMS) {
            starts.clear();
            let mut next = 0;
            for &offset in offsets {
                let first = (offset + 1).saturating_sub(length).max(next);
                next = offset + 1;
                starts.extend(first..next);
            }
        }
    }

    fn count(&mut self, text: &[u8], change: i16) {
        for (starts, (length, _)) in self.lifted.iter().zip(GRAMS) {
            for &start in starts {
                let count = &mut self.counts[hash(text, start, length, self.shift)];
                *count = count.wrapping_add_signed(change);
            }
        }
    }
}

/// 0 for an n-gram that occurs nowhere else, and otherwise about `8 * (5 + log2(count))`.
fn worth(count: u32) -> u32 {
    let whole = (count | 1).ilog2();
    u32::from(count > 0) * (32 + 8 * whole + (count << 3 >> whole))
}

fn hash(text: &[u8], start: u32, length: u32, shift: u32) -> usize {
    let word = text[start as usize..].first_chunk().expect("a padded text");
    let gram = u64::from_le_bytes(*word) & u64::MAX >> (64 - 8 * length);
    ((gram << 3 | u64::from(length)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize
}
