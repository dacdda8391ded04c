//! From a glob to the functions that it matches, and back.

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use inline_opt_config::Glob;
use rustc_hash::FxHashMap;

use super::sieve::{Sieve, Signature};
use crate::Error;
use crate::ir::Func;
use crate::module::FuncNames;

/// The characters that are special in a glob unless escaped with a backslash.
const SYNTAX: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

pub struct Lookup {
    /// Each function's names: the most readable first, and `#INDEX` last.
    names: PrimaryMap<Func, Vec<String>>,
    by_name: FxHashMap<String, Vec<Func>>,
    /// A Bloom filter of each function's names, built for the first glob that has a wildcard.
    signatures: OnceLock<PrimaryMap<Func, Signature>>,
}

impl Lookup {
    pub fn new(names: &FuncNames<'_>, count: usize) -> Self {
        let of = |func: Func| {
            let mut all: Vec<String> = names.all(func).collect();
            // The instances of a generic function differ only in their hashes.
            let with_hash = all
                .get(1)
                .and_then(|raw| rustc_demangle::try_demangle(raw).ok());
            if let Some(name) = with_hash.map(|it| it.to_string()) {
                all.insert(1, name);
            }
            all
        };
        let names: PrimaryMap<Func, _> = (0..count as u32).map(Func).map(of).collect();
        let mut by_name: FxHashMap<String, Vec<Func>> = FxHashMap::default();
        for (func, all) in names.iter() {
            for name in all {
                let funcs = by_name.entry(name.clone()).or_default();
                if funcs.last() != Some(&func) {
                    funcs.push(func);
                }
            }
        }
        Self {
            names,
            by_name,
            signatures: OnceLock::new(),
        }
    }

    /// The functions that match, sorted. Names such as `<[T]>::len` are full of glob syntax, so a
    /// name equal to the unparsed glob matches too.
    pub fn matching(&self, glob: &str) -> Result<Vec<Func>, Error> {
        let named = |name: &str| self.by_name.get(name).into_iter().flatten().copied();
        let mut funcs: Vec<Func> = named(glob).collect();
        // A tuned file has hundreds of plain names, and compiling a glob is slow.
        if let Some(name) = literal(glob) {
            funcs.extend(named(&name));
        } else {
            funcs.extend(self.matching_wildcards(glob)?);
        }
        funcs.sort_unstable();
        funcs.dedup();
        Ok(funcs)
    }

    fn matching_wildcards(&self, glob: &str) -> Result<Vec<Func>, Error> {
        let parsed = Glob::new(glob).map_err(|error| Error::invalid_glob(glob, &error))?;
        let sign = || self.names.values().map(|all| Signature::of(all)).collect();
        let (signatures, sieve) = (self.signatures.get_or_init(sign), Sieve::new(glob));
        let passed = signatures.iter().filter(|(_, it)| sieve.passes(it));
        let is_match = |func: &Func| self.names[*func].iter().any(|name| parsed.matches(name));
        Ok(passed.map(|(func, _)| func).filter(is_match).collect())
    }

    /// The most readable glob that matches `func` alone.
    pub fn glob_for(&self, func: Func) -> Option<String> {
        let is_plain = |name: &&String| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|it| it == ' ' || it.is_ascii_graphic() || it.is_alphanumeric())
        };
        let mut globs = self.names[func]
            .iter()
            .filter(is_plain)
            .map(|it| escape(it));
        globs.find(|glob| self.matching(glob).is_ok_and(|funcs| funcs == [func]))
    }

    /// Advice for a glob that matches nothing. It compares the glob with every name, which is slow.
    pub fn nearest(&self, glob: &str) -> String {
        let nearest = Glob::nearest(glob, &mut self.names.values().map(|all| &*all[0]), 3);
        format!("the nearest names are `{}`", nearest.join("`, `"))
    }
}

fn escape(name: &str) -> String {
    let escaped = |it: char| SYNTAX.contains(&it).then_some('\\').into_iter().chain([it]);
    name.chars().flat_map(escaped).collect()
}

/// The only name that `glob` matches, if it has no wildcard.
fn literal(glob: &str) -> Option<String> {
    let mut name = String::with_capacity(glob.len());
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        name.push(match character {
            '\\' => characters.next()?,
            _ if SYNTAX.contains(&character) => return None,
            _ => character,
        });
    }
    Some(name)
}
