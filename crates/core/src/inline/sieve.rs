//! A prefilter for glob matching: rules out most names far more cheaply than compiling the glob.

const WORDS: usize = 8;

/// A Bloom filter of the bytes and the trigrams in some texts.
#[derive(Clone, Copy, Default)]
pub struct Signature([u64; WORDS]);

impl Signature {
    pub fn of(texts: &[String]) -> Self {
        let mut signature = Self::default();
        texts.iter().for_each(|text| signature.add(text));
        signature
    }

    fn add(&mut self, text: &str) {
        let bytes = text.as_bytes();
        for gram in bytes.chunks(1).chain(bytes.windows(3)) {
            let number = gram.iter().fold(1, |all, &it| all << 8 | u32::from(it));
            let bit = number.wrapping_mul(0x9e37_79b1) >> (32 - (WORDS * 64).ilog2());
            self.0[bit as usize / 64] |= 1 << (bit % 64);
        }
    }

    fn includes(&self, other: &Self) -> bool {
        (0..WORDS).all(|word| other.0[word] & !self.0[word] == 0)
    }
}

/// The literal fragments that any name matching a glob must contain.
#[derive(Default)]
pub struct Sieve {
    outside_braces: Signature,
    /// For each outermost `{a,b}`, its alternatives.
    choices: Vec<Vec<Signature>>,
}

impl Sieve {
    /// `glob` is one that globset accepts, with backslash escapes.
    pub fn new(glob: &str) -> Self {
        let mut sieve = Self::default();
        let (mut literal, mut depth) = (String::new(), 0usize);
        let mut characters = glob.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                // `**/` can match without its slash.
                '\\' if characters.peek() == Some(&'/') => {}
                '\\' => literal.extend(characters.next()),
                '*' | '?' | '/' | ',' | '[' | '{' | '}' => {
                    sieve.require(&literal, depth);
                    literal.clear();
                }
                _ => literal.push(character),
            }
            match character {
                '[' => {
                    characters.next_if(|it| matches!(it, '!' | '^'));
                    // The first member of a class may be `]`.
                    characters.next();
                    characters.find(|&it| it == ']');
                }
                '{' => {
                    depth += 1;
                    (sieve.choices).extend((depth == 1).then(|| vec![Signature::default()]));
                }
                '}' => depth = depth.saturating_sub(1),
                ',' if depth == 1 => sieve.open_choice().push(Signature::default()),
                _ => {}
            }
        }
        sieve.require(&literal, depth);
        sieve
    }

    /// False only if the glob matches none of the texts behind `names`.
    pub fn passes(&self, names: &Signature) -> bool {
        names.includes(&self.outside_braces)
            && (self.choices.iter()).all(|choice| choice.iter().any(|it| names.includes(it)))
    }

    fn require(&mut self, literal: &str, depth: usize) {
        match depth {
            0 => self.outside_braces.add(literal),
            1 => (self.open_choice().last_mut().into_iter()).for_each(|it| it.add(literal)),
            _ => {}
        }
    }

    fn open_choice(&mut self) -> &mut Vec<Signature> {
        self.choices.last_mut().expect("a brace is open")
    }
}

#[cfg(test)]
mod tests {
    use globset::GlobBuilder;

    use super::*;

    fn passes(glob: &str, name: &str) -> bool {
        Sieve::new(glob).passes(&Signature::of(&[name.to_owned()]))
    }

    #[test]
    fn it_stops_a_name_that_lacks_a_literal() {
        for glob in ["app::absent*", "*[a-z]absent", "app::{one,two}*", "*z*"] {
            assert!(!passes(glob, "app::vec3::length"), "{glob}");
        }
    }

    #[test]
    fn it_passes_every_name_that_globset_matches() {
        const PIECES: [&str; 18] = [
            "a", "ab", "é", "*", "**", "?", "/", ",", "{", "}", "{a,", "b}", "[", "]", "[!", "[a]",
            "\\", "-",
        ];
        let mut state = 1u32;
        let mut text = |pieces: &[&str], most: usize| -> String {
            let mut below = |bound: usize| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                (state >> 16) as usize % bound
            };
            let count = below(most + 1);
            (0..count).map(|_| pieces[below(pieces.len())]).collect()
        };
        let letters = ["a", "a", "b", "ab", "é", "/", ",", "]", "{", "*", "-"];
        let names: Vec<_> = (0..400).map(|_| text(&letters, 4)).collect();
        let mut matches = 0;
        for _ in 0..5000 {
            let glob = text(&PIECES, 6);
            let Ok(built) = GlobBuilder::new(&glob).backslash_escape(true).build() else {
                continue;
            };
            let matcher = built.compile_matcher();
            for name in names.iter().filter(|name| matcher.is_match(name)) {
                assert!(passes(&glob, name), "`{glob}` matches `{name}`");
                matches += 1;
            }
        }
        assert!(matches > 10_000, "{matches}");
    }
}
