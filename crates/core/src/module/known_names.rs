//! The names by which users know functions and globals.

use super::declarations::imported;
use super::links::exported;
use super::names::NameSection;
use super::{Customs, Declarations, Links};
use crate::ir::{Func, Item};

/// Every name that a global has: in the name section, as an import, or as an export.
pub fn global_names<'a>(
    declarations: &'a Declarations,
    customs: &'a Customs<'_>,
) -> Vec<(u32, &'a str)> {
    let named = customs.names.iter().flat_map(|it| it.items.iter().copied());
    let imports =
        (declarations.module.imports.iter()).map(|it| (imported(&it.kind), it.name.as_str()));
    let exports =
        (declarations.module.exports.iter()).map(|it| (exported(it.item), it.name.as_str()));
    let of_global = |(item, name)| match item {
        Item::Global(global) => Some((global, name)),
        _ => None,
    };
    named
        .chain(imports)
        .chain(exports)
        .filter_map(of_global)
        .collect()
}

/// The names of each function of the input.
pub struct FuncNames<'a> {
    raw: Vec<Option<&'a str>>,
    exported: Vec<Vec<String>>,
}

impl<'a> FuncNames<'a> {
    pub fn new(customs: &Customs<'a>, links: &Links, count: usize) -> Self {
        let mut names = Self {
            raw: vec![None; count],
            exported: vec![Vec::new(); count],
        };
        for (func, name) in customs.names.iter().flat_map(NameSection::functions) {
            if let Some(raw) = names.raw.get_mut(func.0 as usize) {
                *raw = Some(name);
            }
        }
        for (name, item) in &links.exports {
            if let Item::Func(func) = item {
                names.exported[func.0 as usize].push(name.clone());
            }
        }
        names
    }

    /// How many functions the input has, imports included.
    pub fn count(&self) -> usize {
        self.raw.len()
    }

    pub fn has_name_section(&self) -> bool {
        self.raw.iter().any(Option::is_some)
    }

    /// Everything that a glob may match, the most readable first.
    pub fn all(&self, func: Func) -> impl Iterator<Item = String> {
        let raw = self.raw.get(func.0 as usize).copied().flatten();
        let exported = self
            .exported
            .get(func.0 as usize)
            .into_iter()
            .flatten()
            .cloned();
        (raw.and_then(demangle)
            .into_iter()
            .chain(raw.map(str::to_owned)))
        .chain(exported)
        .chain([format!("#{}", func.0)])
    }

    pub fn exports(&self, func: Func) -> &[String] {
        &self.exported[func.0 as usize]
    }

    /// The raw name, demangled with its hash if it is Rust's.
    pub fn symbol(&self, func: Func) -> Option<String> {
        let raw = self.raw[func.0 as usize]?;
        Some(rustc_demangle::try_demangle(raw).map_or_else(|_| raw.to_owned(), |it| it.to_string()))
    }

    pub fn display(&self, func: Func) -> String {
        self.all(func).next().expect("a function has an index")
    }
}

/// The readable form of a Rust or C++ name, without Rust's hash.
pub fn demangle(raw: &str) -> Option<String> {
    const HASH_DIGITS: usize = 16;
    if let Ok(name) = rustc_demangle::try_demangle(raw) {
        return Some(format!("{name:#}"));
    }
    if raw.starts_with("_Z") {
        return cpp_demangle::Symbol::new(raw).ok()?.demangle().ok();
    }
    // wasm-bindgen and wasm-ld demangle, but leave the hash.
    match raw.rsplit_once("::h") {
        Some((path, hash)) if hash.len() == HASH_DIGITS && is_hex(hash) => Some(path.to_owned()),
        _ => without_crate_hashes(raw),
    }
}

/// In Rust's v0 mangling each crate has a hash: `core[c5930c85a12de822]::fmt::write`.
fn without_crate_hashes(name: &str) -> Option<String> {
    // Leading zeros are left out.
    const DIGITS: std::ops::RangeInclusive<usize> = 12..=16;
    let mut parts = name.split('[');
    let mut plain = parts.next()?.to_owned();
    for part in parts {
        match part.split_once(']') {
            Some((hash, rest)) if DIGITS.contains(&hash.len()) && is_hex(hash) => plain += rest,
            _ => plain.extend(["[", part]),
        }
    }
    (plain.len() < name.len()).then_some(plain)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
