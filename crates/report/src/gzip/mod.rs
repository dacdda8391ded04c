//! Counts the bytes that `gzip -6` would write, without writing them.
//!
//! Deflate libraries search for matches and end blocks in other ways than the gzip program does.
//! On a module their results differ from it by up to 4%, and users check a size with the program.

mod block;
mod huffman;

use block::Block;

/// The header without a file name, and the trailer.
const FRAME_BYTES: usize = 18;

const WINDOW: usize = 1 << 15;
const MIN_MATCH: usize = 3;
const MAX_MATCH: usize = 258;
const MAX_DISTANCE: usize = WINDOW - MAX_MATCH - MIN_MATCH - 1;
/// Farther away, a shortest match costs more than its literals.
const FAR: usize = 4096;

// Level 6.
const CANDIDATES: usize = 128;
/// After a match this long, a quarter of the candidates is tried for a better one.
const GOOD_MATCH: usize = 8;
/// After a match this long, no better one is looked for.
const SETTLED_MATCH: usize = 16;
/// A match this long ends its search.
const NICE_MATCH: usize = 128;

/// The size of `gzip -6 < FILE`.
pub fn gzip_size(bytes: &[u8]) -> usize {
    let mut finder = Finder {
        bytes,
        latest: vec![0; WINDOW],
        earlier: vec![0; WINDOW],
    };
    let (mut block, mut bits) = (Block::new(), 0);
    // Each match waits for one byte, in case a longer one starts there.
    let mut waiting: Option<Match> = None;
    let mut at = 0;
    while at < bytes.len() {
        let found = finder.longest(at, waiting.map_or(0, |it| it.length));
        match waiting.replace(found) {
            Some(last) if last.length >= MIN_MATCH && found.length <= last.length => {
                block.add_match(last.length, last.distance);
                for skipped in at + 1..at + last.length - 1 {
                    finder.insert(skipped);
                }
                at += last.length - 2;
                waiting = None;
            }
            Some(_) => block.add_literal(bytes[at - 1]),
            None => {}
        }
        if block.is_full() {
            bits = std::mem::replace(&mut block, Block::new()).end(bits);
        }
        at += 1;
    }
    if waiting.is_some() {
        block.add_literal(bytes[at - 1]);
    }
    FRAME_BYTES + block.end(bits).div_ceil(8) as usize
}

#[derive(Clone, Copy, Default)]
struct Match {
    length: usize,
    distance: usize,
}

/// Chains the positions whose first three bytes have the same hash. Position 0 ends a chain.
struct Finder<'a> {
    bytes: &'a [u8],
    latest: Vec<usize>,
    earlier: Vec<usize>,
}

impl Finder<'_> {
    /// Returns the position before `at` in its chain.
    fn insert(&mut self, at: usize) -> usize {
        let Some(&[a, b, c]) = self.bytes.get(at..at + MIN_MATCH) else {
            return 0;
        };
        let hash = (usize::from(a) << 10 ^ usize::from(b) << 5 ^ usize::from(c)) % WINDOW;
        self.earlier[at % WINDOW] = std::mem::replace(&mut self.latest[hash], at);
        self.earlier[at % WINDOW]
    }

    /// The best match at `at` that is longer than `to_beat`, or else one of length 0.
    fn longest(&mut self, at: usize, to_beat: usize) -> Match {
        let mut candidate = self.insert(at);
        let bytes = self.bytes;
        let ahead = &bytes[at..bytes.len().min(at + MAX_MATCH)];
        let tries = match to_beat {
            ..GOOD_MATCH => CANDIDATES,
            GOOD_MATCH..SETTLED_MATCH => CANDIDATES / 4,
            _ => 0,
        };
        let (mut best, mut longest) = (Match::default(), to_beat.max(MIN_MATCH - 1));
        for _ in 0..tries {
            let distance = at - candidate;
            if candidate == 0 || distance > MAX_DISTANCE || longest >= ahead.len().min(NICE_MATCH) {
                break;
            }
            if bytes[candidate + longest] == ahead[longest] {
                let pairs = ahead.iter().zip(&bytes[candidate..]);
                let length = pairs.take_while(|(a, b)| a == b).count();
                if length > longest {
                    (best, longest) = (Match { length, distance }, length);
                }
            }
            candidate = self.earlier[candidate % WINDOW];
        }
        match best.length == MIN_MATCH && best.distance > FAR {
            true => Match::default(),
            false => best,
        }
    }
}
