//! Tests that imports point one way, in every crate of the workspace.
//!
//! In each folder, the files and subfolders must not import each other in a cycle. They may share
//! what the folder's `mod.rs` defines. A crate's root counts as one of its folder's files. If the
//! root says [`LAYERED`], each paragraph of its `mod` lines may import only from earlier ones.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERED: &str = "// Layers, from the bottom up.";

/// A module's or an item's path, such as `["debug", "dwarf"]`.
type Names = Vec<String>;

/// The paths that a file mentions outside its inline modules, which hold tests.
#[derive(Default)]
struct File {
    paths: Vec<Names>,
    /// What each name that a `use` brings in stands for.
    uses: BTreeMap<String, Names>,
}

struct Crate {
    files: BTreeMap<Names, File>,
    root: String,
}

#[test]
fn imports_point_one_way() {
    let metadata = cargo_metadata::MetadataCommand::new().no_deps().exec();
    let mut faults = Vec::new();
    for package in metadata.unwrap().packages {
        let src = package.manifest_path.with_file_name("src");
        let found = Crate::new(&sources(src.as_std_path())).faults();
        faults.extend(found.iter().map(|it| format!("{}: {it}", package.name)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_cycle_is_found_in_each_spelling() {
    let faults = |a: &str| {
        let files = [
            ("lib", "mod f; pub use f::{B as Renamed};"),
            (
                "f/mod",
                "mod a; mod b; pub use b::B; struct Shared; fn f() { a::f() }",
            ),
            ("f/a", a),
            ("f/b", "use super::a::A;"),
        ];
        Crate::new(&files.map(|(name, text)| (name.to_owned(), text.to_owned()))).faults()
    };
    for text in [
        "use super::b;",
        "use super::{Shared, B};",
        "use crate::{f::{b::{self}}};",
        "fn f() { matches!(x, crate::Renamed { .. }) }",
    ] {
        assert_eq!(faults(text).len(), 2, "{text}");
    }
    for text in [
        "use super::Shared; // super::b",
        "const TEXT: &str = \"super::b\"; use other::b;",
        "mod tests { use crate::f::b; }",
    ] {
        assert_eq!(faults(text), [""; 0], "{text}");
    }
}

#[test]
fn a_declared_layer_imports_only_from_earlier_ones() {
    let root = format!("{LAYERED}\nmod a;\n\nmod b;\nmod c;\n\nmod d;");
    for (imported, count) in [("a", 0), ("c", 1), ("d", 1)] {
        let b = format!("use crate::{imported};");
        let files = [("lib", &*root), ("a", ""), ("b", &b), ("c", ""), ("d", "")];
        let files = files.map(|(name, text)| (name.to_owned(), text.to_owned()));
        assert_eq!(Crate::new(&files).faults().len(), count, "{imported}");
    }
}

/// Each Rust file's path under `folder` without its extension, and its text.
fn sources(folder: &Path) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            let nested = sources(&path).into_iter();
            files.extend(nested.map(|(name, text)| (format!("{stem}/{name}"), text)));
        } else if path.extension().is_some_and(|it| it == "rs") {
            files.push((stem.to_owned(), fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

impl Crate {
    fn new(sources: &[(String, String)]) -> Self {
        let has_library = sources.iter().any(|(name, _)| name == "lib");
        let root_name = if has_library { "lib" } else { "main" };
        let (mut files, mut root) = (BTreeMap::new(), String::new());
        for (name, text) in sources {
            let mut module: Names = name.split('/').map(String::from).collect();
            module.pop_if(|last| last == "mod" || name == root_name);
            if module.is_empty() {
                root = text.replace('\r', "");
            }
            let mut file = File::default();
            file.scan(text.parse().unwrap(), &[], false);
            files.insert(module, file);
        }
        Self { files, root }
    }

    fn faults(&self) -> Vec<String> {
        // Between two entries of one folder, each with a path that shows it.
        let mut imports = BTreeMap::new();
        for (module, file) in &self.files {
            for path in &file.paths {
                let Some(target) = self.resolve(module, path) else {
                    continue;
                };
                let shared = module.iter().zip(&target).take_while(|(a, b)| a == b);
                let depth = shared.count() + 1;
                let entry = |it: &Names| it[..depth.min(it.len())].to_vec();
                let (from, to) = (entry(module), entry(&target));
                if from != to && (depth == 1 || from.len() == to.len()) {
                    let said = format!("`{}` uses `{}`", module.join("::"), path.join("::"));
                    imports.entry((from, to)).or_insert(said);
                }
            }
        }
        let edges: Vec<_> = imports.keys().collect();
        let fault = |((from, to), said): (&(Names, Names), &String)| {
            let is_upward = (self.layer(from).zip(self.layer(to))).is_some_and(|(a, b)| a <= b);
            if is_upward {
                return Some(format!("{said}, which is not in a lower layer"));
            }
            reaches(&edges, to, from).then(|| format!("{said}, which is part of a cycle"))
        };
        imports.iter().filter_map(fault).collect()
    }

    /// The module that defines what `path` names. `None` if the path is not of this crate.
    fn resolve(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut module = from.clone();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.files.contains_key(&child) => module = child,
                _ if index == 0 => return None,
                _ => match self.files[&module].uses.get(name) {
                    Some(used) => return self.resolve(&module, used),
                    None => break,
                },
            }
        }
        Some(module)
    }

    fn layer(&self, module: &Names) -> Option<usize> {
        let ([name], Some((_, layers))) = (&module[..], self.root.split_once(LAYERED)) else {
            return None;
        };
        let declaration = format!("mod {name};");
        (layers.split("\n\n")).position(|paragraph| paragraph.contains(&declaration))
    }
}

fn reaches(edges: &[&(Names, Names)], start: &Names, goal: &Names) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(module) = waiting.pop() {
        if seen.insert(module) {
            waiting.extend(edges.iter().filter(|it| it.0 == *module).map(|it| &it.1));
        }
    }
    seen.contains(goal)
}

impl File {
    /// Inside the braces of `use a::{..}`, `prefix` is `a`.
    fn scan(&mut self, tokens: TokenStream, prefix: &[String], mut is_use: bool) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = after;
            match (first, after) {
                (TokenTree::Ident(word), [_name, _body, after @ ..]) if word == "mod" => {
                    rest = after
                }
                (TokenTree::Ident(word), _) if word == "use" => is_use = true,
                (TokenTree::Ident(word), _) => {
                    let path = [prefix, &[word.to_string()]].concat();
                    rest = self.scan_path(path, after, is_use);
                }
                (TokenTree::Punct(mark), _) => is_use &= mark.as_char() != ';',
                // The `crate` and `super` of `pub(..)` have no `::`, and so are not paths.
                (TokenTree::Group(group), _) => self.scan(group.stream(), &[], false),
                (TokenTree::Literal(_), _) => {}
            }
        }
    }

    /// Reads the rest of a path that begins with `path`, and returns the tokens after it.
    fn scan_path<'a>(
        &mut self,
        mut path: Names,
        mut rest: &'a [TokenTree],
        is_use: bool,
    ) -> &'a [TokenTree] {
        while let [TokenTree::Punct(a), TokenTree::Punct(b), next, after @ ..] = rest
            && [a.as_char(), b.as_char()] == [':'; 2]
        {
            match next {
                TokenTree::Ident(word) => path.push(word.to_string()),
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    self.scan(group.stream(), &path, is_use);
                    return after;
                }
                _ => break,
            }
            rest = after;
        }
        if is_use {
            path.pop_if(|last| last == "self");
            let mut name = path.last().cloned().unwrap_or_default();
            if let [TokenTree::Ident(word), alias, after @ ..] = rest
                && word == "as"
            {
                (name, rest) = (alias.to_string(), after);
            }
            self.uses.insert(name, path.clone());
        }
        if path.len() > 1 {
            self.paths.push(path);
        }
        rest
    }
}
