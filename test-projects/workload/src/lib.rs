//! What the test projects share: seeded input, and a checksum of the output.

use std::ops::Range;

/// A SplitMix64 generator.
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u32) -> Self {
        Self(seed.into())
    }

    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed >> 32) as u32
    }

    pub fn within(&mut self, range: Range<u32>) -> u32 {
        range.start + self.bits() % (range.end - range.start)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.bits() as usize % items.len()]
    }

    /// One to three syllables, so that words repeat as they do in prose.
    pub fn word(&mut self) -> String {
        let mut word = String::new();
        for _ in 0..self.within(1..4) {
            word.push(self.pick(b"bdklmnrst").into());
            word.push(self.pick(b"aeiou").into());
        }
        word
    }

    pub fn words(&mut self, count: u32) -> String {
        let words: Vec<_> = (0..count).map(|_| self.word()).collect();
        words.join(" ")
    }
}

/// A running FNV-1a hash.
pub struct Checksum(u32);

impl Default for Checksum {
    fn default() -> Self {
        Self(0x811c_9dc5)
    }
}

impl Checksum {
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        for &byte in bytes.as_ref() {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }

    pub fn number(&mut self, number: u32) {
        self.bytes(number.to_le_bytes());
    }

    pub fn finish(self) -> u32 {
        self.0
    }
}
