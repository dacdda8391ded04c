//! Imports point one way: a module of the core uses only those in the paragraphs above its own in `lib.rs`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The first name of each path that `tree` begins with, as in `a::b` or `{a::{b, c}, d}`.
fn heads(tree: &str) -> Vec<&str> {
    let first_word = |text| {
        str::split(str::trim_start(text), |it| !is_word(it))
            .next()
            .unwrap()
    };
    let (mut heads, mut depth) = (Vec::new(), 0);
    for (place, character) in tree.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (character, depth) {
            ('{' | ',', 1) => heads.push(first_word(&tree[place + 1..])),
            (_, 0) if place == 0 => return vec![first_word(tree)],
            (_, 0) => break,
            _ => {}
        }
    }
    heads
}

/// The layer of each module, and of each name that the root re-exports.
fn layers(root: &str) -> HashMap<&str, usize> {
    let mut layers = HashMap::new();
    for (layer, paragraph) in root.split("\n\n").enumerate() {
        let declared = paragraph
            .lines()
            .filter_map(|it| it.trim_start_matches("pub ").strip_prefix("mod "));
        layers.extend(declared.map(|it| (it.trim_end_matches(';'), layer)));
    }
    for export in root.split("\npub use ").skip(1) {
        let (module, names) = export.split_once("::").unwrap();
        let layer = layers.get(module).copied().unwrap_or(0);
        layers.extend(heads(names).into_iter().map(|name| (name, layer)));
    }
    layers
}

/// What `text`, a file of `module`, names from its own layer or above.
fn upward<'a>(
    layers: &HashMap<&str, usize>,
    root: &str,
    module: &str,
    text: &'a str,
) -> Vec<&'a str> {
    let is_own = |name: &str| {
        let exports = root
            .split(&format!("\npub use {module}::"))
            .skip(1)
            .flat_map(heads)
            .any(|it| it == name);
        name == module || exports
    };
    let paths = text.match_indices("crate::").filter(|&(place, _)| {
        let line = text[..place].rsplit('\n').next().unwrap();
        !line.contains("//") && !line.ends_with(is_word)
    });
    let named = paths.flat_map(|(place, prefix)| heads(&text[place + prefix.len()..]));
    let is_below = |name: &str| layers.get(name).is_some_and(|&it| it < layers[module]);
    named
        .filter(|it| !it.is_empty() && !is_below(it) && !is_own(it))
        .collect()
}

fn sources(path: &Path) -> Vec<(String, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|it| sources(&it.unwrap().path()))
            .collect(),
        Err(_) => vec![(
            path.display().to_string(),
            fs::read_to_string(path).unwrap(),
        )],
    }
}

const ROOT: &str = include_str!("../src/lib.rs");

#[test]
fn no_module_imports_one_above_it() {
    let root = ROOT.replace('\r', "");
    let layers = layers(&root);
    let mut wrong = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        for (file, text) in sources(&path).iter().filter(|_| module != "lib") {
            let names = upward(&layers, &root, module, text);
            wrong.extend(names.iter().map(|name| format!("{file} uses `{name}`")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_upward_import_is_found_in_each_spelling() {
    let root = ROOT.replace('\r', "");
    let text = "use crate::{Error, Tuned, ir::{Body, Op}, lower};\nuse crate::program::Program;\n// crate::tune\nlet _ = crate::simplify::simplify;";
    assert_eq!(
        upward(&layers(&root), &root, "simplify", text),
        ["Tuned", "lower", "program"]
    );
}
