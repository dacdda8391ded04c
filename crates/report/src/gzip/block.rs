//! One block of a deflate stream (RFC 1951): when gzip ends it, and how many bits it takes.

use super::huffman::code_lengths;
use super::{MAX_MATCH, MIN_MATCH};

const END_OF_BLOCK: usize = 256;
const MAX_SYMBOLS: u64 = (1 << 15) - 1;
/// gzip asks at every multiple of this many symbols whether to end the block early.
const CHECK_EVERY: u64 = 1 << 12;
/// The order in which a block lists the code that its code lengths are written in.
const HEADER_ORDER: [usize; 19] = [
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15,
];

pub(super) struct Block {
    /// How often each literal and each length occurs.
    literals: [u64; 286],
    distances: [u64; 30],
    length_extra_bits: u64,
    distance_extra_bits: u64,
    symbols: u64,
    matches: u64,
    bytes: u64,
    last_length: u64,
}

impl Block {
    pub fn new() -> Self {
        let mut literals = [0; 286];
        literals[END_OF_BLOCK] = 1;
        Self {
            literals,
            distances: [0; 30],
            length_extra_bits: 0,
            distance_extra_bits: 0,
            symbols: 0,
            matches: 0,
            bytes: 0,
            last_length: 0,
        }
    }

    pub fn add_literal(&mut self, byte: u8) {
        self.add_symbol(byte.into(), 1);
    }

    pub fn add_match(&mut self, length: usize, distance: usize) {
        let (code, extra) = match length {
            MAX_MATCH => (28, 0),
            _ => code_of(length - MIN_MATCH, 2),
        };
        self.add_symbol(END_OF_BLOCK + 1 + code, length as u64);
        self.length_extra_bits += extra;
        let (code, extra) = code_of(distance - 1, 1);
        self.distances[code] += 1;
        self.distance_extra_bits += extra;
        self.matches += 1;
    }

    fn add_symbol(&mut self, symbol: usize, length: u64) {
        self.literals[symbol] += 1;
        self.symbols += 1;
        self.bytes += length;
        self.last_length = length;
    }

    /// A block ends early if it has mostly literals, and yet seems to halve its input.
    pub fn is_full(&self) -> bool {
        if self.symbols == 0 || !self.symbols.is_multiple_of(CHECK_EVERY) {
            return self.symbols == MAX_SYMBOLS;
        }
        let estimate = self.symbols + (5 * self.matches + self.distance_extra_bits) / 8;
        let read = self.bytes - self.last_length + 1;
        self.matches < self.symbols / 2 && estimate < read / 2
    }

    /// The stream's length in bits after this block, in the shortest of its three forms.
    pub fn end(self, start: u64) -> u64 {
        let always = 3 + self.length_extra_bits + self.distance_extra_bits;
        let fixed_length = |symbol| match symbol {
            144..256 => 9,
            256..280 => 7,
            _ => 8,
        };
        let fixed_lengths = Vec::from_iter((0..self.literals.len()).map(fixed_length));
        let fixed = always + bits(&self.literals, &fixed_lengths) + 5 * self.matches;

        let codes = [&self.literals[..], &self.distances].map(|it| code_lengths(it, 15));
        let dynamic = always
            + bits(&self.literals, &codes[0])
            + bits(&self.distances, &codes[1])
            + header_bits(&codes);

        let coded = match fixed.div_ceil(8) <= dynamic.div_ceil(8) {
            true => fixed,
            false => dynamic,
        };
        match self.bytes + 4 <= coded.div_ceil(8) {
            true => (start + 3).next_multiple_of(8) + 8 * (self.bytes + 4),
            false => start + coded,
        }
    }
}

/// A value's code and its number of extra bits, where `1 << step` codes share each number.
fn code_of(value: usize, step: u32) -> (usize, u64) {
    let extra = (value | 1).ilog2().saturating_sub(step);
    (((extra as usize) << step) + (value >> extra), extra.into())
}

fn bits(counts: &[u64], lengths: &[usize]) -> u64 {
    let pairs = counts.iter().zip(lengths);
    pairs.map(|(count, &length)| count * length as u64).sum()
}

/// A dynamic block starts with its code lengths, in runs.
fn header_bits(codes: &[Vec<usize>; 2]) -> u64 {
    const REPEAT: usize = 16;
    const FEW_ZEROES: usize = 17;
    const MANY_ZEROES: usize = 18;
    let mut counts = [0; 19];
    for run in codes.iter().flat_map(|it| it.chunk_by(|a, b| a == b)) {
        let (length, mut left) = (run[0], run.len());
        if length != 0 {
            counts[length] += 1;
            left -= 1;
        }
        while left >= 3 {
            let (symbol, most) = match (length, left) {
                (0, 11..) => (MANY_ZEROES, 138),
                (0, _) => (FEW_ZEROES, 10),
                _ => (REPEAT, 6),
            };
            counts[symbol] += 1;
            left -= left.min(most);
        }
        counts[length] += left as u64;
    }
    let lengths = code_lengths(&counts, 7);
    let is_used = |&symbol: &usize| lengths.get(symbol).is_some_and(|&it| it > 0);
    let listed = HEADER_ORDER.iter().rposition(is_used).unwrap_or(0).max(3) + 1;
    let extra = 2 * counts[REPEAT] + 3 * counts[FEW_ZEROES] + 7 * counts[MANY_ZEROES];
    5 + 5 + 4 + 3 * listed as u64 + bits(&counts, &lengths) + extra
}
