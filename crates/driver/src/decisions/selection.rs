//! Chooses calls by globs on their caller and callee.

use std::collections::BTreeSet;

use inline_opt_config::Glob;

use super::Call;
use crate::Failure;

const NEAREST_SHOWN: usize = 3;

pub struct Selection(Vec<Pattern>);

struct Pattern {
    side: Side,
    glob: Glob,
}

#[derive(Clone, Copy)]
enum Side {
    Caller,
    Callee,
}

impl Selection {
    pub fn new(caller: Option<&str>, callee: Option<&str>) -> Result<Self, Failure> {
        let given = [(Side::Caller, caller), (Side::Callee, callee)].into_iter();
        let patterns = given.filter_map(|(side, glob)| Some(Pattern::new(side, glob?)));
        patterns.collect::<Result<_, _>>().map(Self)
    }

    pub fn includes(&self, call: &Call<'_>) -> bool {
        self.0.iter().all(|pattern| pattern.matches(call))
    }

    /// The error message for when it includes none of `calls`.
    pub fn complaint(&self, calls: &[Call<'_>]) -> String {
        let is_unmatched = |pattern: &&Pattern| !calls.iter().any(|call| pattern.matches(call));
        match self.0.iter().find(is_unmatched) {
            Some(pattern) => format!(
                "`{} {}` matches no call that was considered; the nearest names are `{}`",
                pattern.side.flag(),
                pattern.glob.text(),
                pattern.nearest(calls).join("`, `"),
            ),
            None => "no call that was considered has both this caller and this callee".to_owned(),
        }
    }
}

impl Pattern {
    fn new(side: Side, text: &str) -> Result<Self, Failure> {
        let invalid = |error| format!("{} {text}: invalid glob: {error}", side.flag());
        let glob = Glob::new(text).map_err(|error| Failure::WrongCall(invalid(error)))?;
        Ok(Self { side, glob })
    }

    fn matches(&self, call: &Call<'_>) -> bool {
        let accepts = |name: &str| self.glob.matches(name);
        let index = call.id.indices.map(|indices| self.side.of(indices));
        self.side.names(call).any(accepts) || index.is_some_and(|it| accepts(&format!("#{it}")))
    }

    fn nearest<'a>(&self, calls: &[Call<'a>]) -> Vec<&'a str> {
        let names: BTreeSet<_> = calls.iter().flat_map(|it| self.side.names(it)).collect();
        Glob::nearest(self.glob.text(), &mut names.into_iter(), NEAREST_SHOWN)
    }
}

impl Side {
    fn flag(self) -> &'static str {
        self.of(("--caller", "--callee"))
    }

    fn of<T>(self, (caller, callee): (T, T)) -> T {
        match self {
            Self::Caller => caller,
            Self::Callee => callee,
        }
    }

    /// The name in the input, and the name in each copy.
    fn names<'a>(self, call: &Call<'a>) -> impl Iterator<Item = &'a str> {
        let in_copies = call.verdicts.iter().map(|&it| (&*it.caller, &*it.callee));
        std::iter::once((call.id.caller, call.id.callee))
            .chain(in_copies)
            .map(move |pair| self.of(pair))
    }
}
