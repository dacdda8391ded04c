//! The globs that pick functions and exports by name.

use std::fmt;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};

/// A pattern for names. Names such as `<[T]>::len` are full of glob syntax, so a glob also matches
/// its own text.
#[derive(Debug)]
pub struct Glob {
    parsed: globset::Glob,
    /// Built on first use, since that is slow.
    matcher: OnceLock<GlobMatcher>,
}

/// Says what is wrong with a glob, and how to mend it.
#[derive(Debug)]
pub struct InvalidGlob(globset::Error);

impl Glob {
    pub fn new(text: &str) -> Result<Self, InvalidGlob> {
        // The default for backslashes differs on Windows.
        let parsed = GlobBuilder::new(text).backslash_escape(true).build();
        Ok(Self {
            parsed: parsed.map_err(InvalidGlob)?,
            matcher: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &str {
        self.parsed.glob()
    }

    pub fn matches(&self, name: &str) -> bool {
        let compile = || self.parsed.compile_matcher();
        name == self.text() || self.matcher.get_or_init(compile).is_match(name)
    }

    /// The text of a glob that means `name` itself.
    pub fn escape(name: &str) -> String {
        globset::escape(name).replace('\\', r"\\")
    }

    /// Up to `count` of `names`, the most similar to the glob `text` first. This is advice for a
    /// glob that matches nothing, and is slow for many names.
    pub fn nearest<'a>(
        text: &str,
        names: &mut dyn Iterator<Item = &'a str>,
        count: usize,
    ) -> Vec<&'a str> {
        const COMPARED_CHARACTERS: usize = 200;
        let literals = text.chars().filter(|&it| it != '*');
        let wanted: String = literals.take(COMPARED_CHARACTERS).collect();
        let score = |name| (strsim::sorensen_dice(&wanted, name), name);
        let mut scored: Vec<_> = names.map(score).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
        scored.dedup_by_key(|it| it.1);
        scored.iter().take(count).map(|it| it.1).collect()
    }
}

impl fmt::Display for InvalidGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.0.kind();
        write!(
            f,
            "{kind}; to match a bracket or brace itself, write `[[]` or `[{{]`"
        )
    }
}

impl std::error::Error for InvalidGlob {}
