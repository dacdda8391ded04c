//! Makes a module with one small function from a seed, by filling the holes of the grammar.

use std::collections::HashMap;

use fastrand::Rng;

use super::execute::Input;
use super::grammar::*;
use super::prover::STACK_BYTES;
use super::state::MEMORY_BYTES;
use super::translate::{EXPORT, PARAMS};
use crate::configuration::PRESETS;

pub(super) struct Case {
    pub(super) text: String,
    pub(super) configuration: &'static str,
    pub(super) has_stack: bool,
    /// For checking the translation.
    pub(super) inputs: Vec<Input>,
}

const FRAME_BYTES: u32 = 32;
/// One in this many operators, constants and repeated holes departs from its template. That gives
/// the code which a rule almost matches, and must leave alone.
const NEAR_MISS: u32 = 16;

pub(super) fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let (bits, address_bits) = (32 << rng.u32(..2), 32 << rng.u32(..2));
    let mut generator = Generator {
        rng,
        address_bits,
        favourites: [0; 2],
        last_count: 0,
    };
    generator.favourites = [(); 2].map(|()| generator.edge_value(bits));
    let depth = generator.rng.u32(2..=3);

    let mut header = String::new();
    let kind = generator.rng.u32(..100);
    let has_stack = kind < 3;
    let (result, body) = match kind {
        ..3 => {
            header += r#"(memory (export "memory") 1 1)
  (global $__stack_pointer (export "__stack_pointer") (mut i32) (i32.const 32768))"#;
            (32, with_frame(&generator.expand(FRAME_BODY, bits, depth)))
        }
        3..15 => {
            header += &format!(r#"(memory (export "memory") i{address_bits} 1 1)"#);
            (bits, generator.expand(MEMORY_BODY, bits, 2))
        }
        15..58 => (bits, generator.expand(INTEGER_BODY, bits, depth)),
        _ => (32, generator.expand(TEST_BODY, bits, depth)),
    };
    // The optimizer brings in a sign extension only if the module has one.
    if generator.rng.bool() {
        header += r#"(func (export "g") (param i32) (result i32) (i32.extend8_s (local.get 0)))"#;
    }
    let params = PARAMS
        .map(|(name, bits)| format!("(param ${name} i{bits})"))
        .join(" ");
    Case {
        text: format!(
            "(module {header}\n  (func (export \"{EXPORT}\") {params} (result i{result})\n    {body}))\n"
        ),
        configuration: match has_stack {
            true => r#"balanced; shadow-stack = "assume""#,
            false => PRESETS[generator.rng.usize(..PRESETS.len())],
        },
        has_stack,
        inputs: (0..2).map(|_| generator.input()).collect(),
    }
}

fn with_frame(body: &str) -> String {
    format!(
        "(local $frame i32)
    (global.set $__stack_pointer (local.tee $frame (i32.sub (global.get $__stack_pointer) (i32.const {FRAME_BYTES}))))
    {body}
    (global.set $__stack_pointer (i32.add (local.get $frame) (i32.const {FRAME_BYTES})))"
    )
}

fn constant(bits: u32, value: u64) -> String {
    let signed = (value << (64 - bits)) as i64 >> (64 - bits);
    format!("(i{bits}.const {signed})")
}

/// Whether `text` can give an integer of this width, to judge by its first word.
fn suits(text: &str, bits: u32) -> bool {
    match text.trim_start_matches('(') {
        text if text.starts_with("i32.") => bits == 32,
        text if text.starts_with("i64.") || text.starts_with("WIDEN") => bits == 64,
        text if text.starts_with("f32.") => bits == 32,
        text if text.starts_with("f64.") => bits == 64,
        _ => true,
    }
}

struct Generator {
    rng: Rng,
    address_bits: u32,
    /// Most constants are at or near these, so that the conditions of rules meet their bounds.
    favourites: [u64; 2],
    last_count: u64,
}

impl Generator {
    /// Expands one of `choices` that gives an integer of this width.
    fn expand(&mut self, choices: Choices, bits: u32, depth: u32) -> String {
        self.expand_any(choices.iter().filter(|it| suits(it.1, bits)), bits, depth)
    }

    fn expand_any<'a>(
        &mut self,
        choices: impl Iterator<Item = &'a (u32, &'a str)>,
        bits: u32,
        depth: u32,
    ) -> String {
        let weighted = choices.flat_map(|&(weight, text)| (0..weight).map(move |_| text));
        let template = self
            .rng
            .choice(weighted.collect::<Vec<_>>())
            .expect("a choice suits");
        let mut holes = HashMap::new();
        let mut text = String::new();
        for piece in template.split_inclusive([' ', '(', ')']) {
            let word = piece.trim_end_matches([' ', '(', ')']);
            if word.starts_with(|it: char| it.is_ascii_uppercase()) {
                if !holes.contains_key(word) || self.near_miss() {
                    holes.insert(word, self.fill(word, bits, depth.saturating_sub(1)));
                }
                text += &holes[word];
            } else {
                text += &self.spell(word, bits);
            }
            text += &piece[word.len()..];
        }
        text
    }

    fn near_miss(&mut self) -> bool {
        self.rng.u32(..NEAR_MISS) == 0
    }

    /// A word of a template that is no hole.
    fn spell(&mut self, word: &str, bits: u32) -> String {
        match word {
            "$a" | "$b" => format!("{word}{bits}"),
            "." => format!("i{bits}"),
            ".add" | ".sub" | ".shl" | ".shr_s" if self.near_miss() => self.word("OP", bits),
            _ if word.starts_with('.') => format!("i{bits}{word}"),
            _ => word.to_owned(),
        }
    }

    fn word(&mut self, hole: &str, bits: u32) -> String {
        let (_, words) =
            (WORDS.iter().find(|it| it.0 == hole)).unwrap_or_else(|| panic!("{hole} is no hole"));
        let words = words
            .split(' ')
            .filter(|it| hole == "WIDEN" || suits(it, bits));
        let word = self
            .rng
            .choice(words.collect::<Vec<_>>())
            .expect("a word suits");
        match word.starts_with('.') {
            true => format!("i{bits}{word}"),
            false => word.to_owned(),
        }
    }

    fn fill(&mut self, hole: &str, bits: u32, depth: u32) -> String {
        let name = hole.trim_end_matches(|it: char| it.is_ascii_digit());
        let bits = match &hole[name.len()..] {
            "32" => 32,
            "64" => 64,
            _ => bits,
        };
        match (name, depth) {
            ("V" | "W", _) | ("X" | "Y" | "Z", 0) => {
                let is_first = matches!(name, "V" | "X") != (self.rng.u32(..4) == 0);
                format!("(local.get ${}{bits})", if is_first { 'a' } else { 'b' })
            }
            ("X" | "Y" | "Z", _) => self.expand(INTEGER, bits, depth),
            ("N" | "M", 0) => self.expand(&NARROW[..3], bits, 0),
            ("N" | "M", _) => self.expand(NARROW, bits, depth),
            ("P" | "Q", 0) => self.expand_any(CONDITION[..2].iter(), bits, 0),
            ("P" | "Q", _) => self.expand_any(CONDITION.iter(), bits, depth),
            ("G" | "H", 0) => self.expand_any(GUARD[..1].iter(), bits, 0),
            ("G" | "H", _) => self.expand_any(GUARD.iter(), bits, depth),
            ("A" | "B", _) => self.expand(ADDRESS, self.address_bits, 0),
            ("C" | "D", _) => constant(bits, self.value(bits)),
            ("K" | "L", _) => constant(bits, self.count(bits)),
            ("F", _) => format!(
                "(i32.add (local.get $frame) (i32.const {}))",
                self.rng.u32(..=FRAME_BYTES / 4) * 4
            ),
            ("BITS", _) => {
                let masked = |bit: u32| {
                    format!(
                        "(i{bits}.and (local.get $a{bits}) {})",
                        constant(bits, 1 << bit)
                    )
                };
                (1..bits).fold(masked(0), |rest, bit| {
                    format!("{rest} {} (i{bits}.or)", masked(bit))
                })
            }
            ("RANGE", _) => self.range_probe(bits),
            _ => self.word(name, bits),
        }
    }

    /// One bit for each of several comparisons of `$a` with a constant at which its range may end.
    fn range_probe(&mut self, bits: u32) -> String {
        let mut text = "(block (result i32) (i32.const 0)".to_owned();
        let (sign, [first, second]) = (1 << (bits - 1), self.favourites);
        let near = [first, second, 0, sign]
            .into_iter()
            .flat_map(|it: u64| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
        for bound in near.chain([2, 3, first.wrapping_add(2)]) {
            let test = format!(
                "({} (local.get $a{bits}) {})",
                self.word("CMP", bits),
                constant(bits, bound)
            );
            text += &format!(" (i32.shl (i32.const 1)) (i32.or {test})");
        }
        text + ")"
    }

    fn value(&mut self, bits: u32) -> u64 {
        let favourite = self.favourites[usize::from(self.rng.u32(..3) == 0)];
        match self.rng.u32(..16) {
            ..7 => favourite,
            7 => favourite.wrapping_add(1),
            8 => favourite.wrapping_sub(1),
            9 => favourite.wrapping_neg(),
            10 => 0,
            11 => 1,
            12 => u64::MAX,
            _ => self.edge_value(bits),
        }
    }

    /// Mostly at a power of two: where a type ends, or where a constant's encoding gets longer.
    fn edge_value(&mut self, bits: u32) -> u64 {
        let power = match self.rng.u32(..10) {
            0 => return self.rng.u64(..),
            1 => return self.rng.u64(..256) << self.rng.u32(..bits),
            2 => self.rng.u32(..4),
            3 | 4 => self.rng.u32(..bits),
            _ => [6, 6, 7, 8, 8, 13, 15, 16, 31, 32 % bits, bits - 1][self.rng.usize(..11)],
        };
        let value = (1u64 << power) - u64::from(self.rng.bool());
        if self.rng.u32(..3) == 0 {
            !value
        } else {
            value
        }
    }

    fn count(&mut self, bits: u32) -> u64 {
        let counts = [
            0,
            1,
            2,
            4,
            8,
            16,
            31,
            32,
            bits - 32,
            bits - 16,
            bits - 8,
            bits - 1,
            bits,
            bits + 1,
        ];
        self.last_count = match self.rng.u32(..5) {
            0 => self.rng.u64(..2 * u64::from(bits)),
            // The two shifts then add up to the width.
            1 => u64::from(bits).saturating_sub(self.last_count),
            _ => counts[self.rng.usize(..counts.len())].into(),
        };
        self.last_count
    }

    fn input(&mut self) -> Input {
        let args = PARAMS.map(|(_, bits)| self.value(bits));
        // Most accesses are near the first argument of their width.
        let base = args[if self.address_bits == 32 { 0 } else { 2 }];
        let near = |distance: u64| base.wrapping_add(distance) % MEMORY_BYTES;
        Input {
            args,
            stack_pointer: STACK_BYTES + 16 * self.rng.u64(..1000),
            probe: near(self.rng.u64(..4)),
            memory: (0..12).map(|it| (near(it), self.rng.u64(..256))).collect(),
        }
    }
}
