//! Finds settings that are in the wrong place in a Cargo.toml. Cargo ignores everything under
//! `metadata` and only warns of other unknown keys, so they would silently have no effect.
//!
//! Other tools keep their tables there too, so a table counts as ours only if both its name and its
//! keys suggest so.

use crate::entry::Entry;
use crate::manifest::{INLINE, METADATA, PACKAGE, WORKSPACE};
use crate::{Error, include, keys, suggest};

/// The natural wrong guesses at the table's name.
const TOOL_NAMES: &[&str] = &["inline-opt", "cargo-inline-opt", "wasm-pack-inline"];
/// Cargo's tables whose keys users choose, such as a dependency that is called `inline`.
#[rustfmt::skip]
const FREE_FORM: &[&str] = &[
    "badges", "build-dependencies", "build_dependencies", "dependencies", "dev-dependencies",
    "dev_dependencies", "features", "hints", "lints", "patch", "replace", "target",
];
/// Cargo's other keys that are the same as ours, or similar.
const CARGOS_KEYS: &[&str] = &[
    "cargo-features",
    "debug",
    "include",
    "name",
    "panic",
    "profile",
];
/// The only keys of ours that another tool is unlikely to use directly under `metadata`.
const UNMISTAKABLE: &[&str] = &["preset", "rule", "always", "never", "names", "max-growth"];
/// Enough for `[profile.release.package.metadata.inline]`.
const MAX_DEPTH: usize = 5;

pub(crate) fn check(root: Entry<'_>) -> Result<(), Error> {
    check_tables(root)?;
    let section = section_of(root);
    let stray = |entry: Entry<'_>, table: &str| {
        let key = entry.key;
        Err(entry.key_error(match key {
            "rule" => format!("this rule is outside the settings, so it has no effect; head it `[[{section}.metadata.inline{table}.rule]]`"),
            _ => format!("`{key}` is outside the settings, so it has no effect; move it below `[{section}.metadata.inline{table}]`"),
        }))
    };

    // A `[package]` without a name is not a real manifest but an excerpt with only our settings, so
    // any plain top-level key is misplaced.
    let is_excerpt = root.get(PACKAGE).is_some_and(|it| it.get("name").is_none());
    for entry in entries(root).filter(|it| !is_cargos(it.key) || is_our_namesake(*it)) {
        let is_plain = !entry.is_table() && entry.list("", "").is_err();
        if resembles_a_key(entry.key) || (is_excerpt && is_plain) {
            return stray(entry, "");
        }
    }
    for table in [PACKAGE, WORKSPACE]
        .into_iter()
        .filter_map(|it| root.get(it))
    {
        let in_metadata = table.get(METADATA).into_iter().flat_map(entries);
        let in_metadata = in_metadata.filter(|it| UNMISTAKABLE.contains(&it.key) && is_valid(*it));
        if let Some(entry) = entries(table)
            .filter(|it| is_only_ours(*it))
            .chain(in_metadata)
            .next()
        {
            return stray(entry, "");
        }
    }
    for profile in root.get(keys::PROFILE).into_iter().flat_map(entries) {
        if let Some(entry) = entries(profile).find(|it| is_only_ours(*it)) {
            return stray(entry, &format!(".profile.{}", profile.key));
        }
    }
    Ok(())
}

/// Refuses a table of ours whose header is misspelt or incomplete.
pub(crate) fn check_tables(root: Entry<'_>) -> Result<(), Error> {
    let mut pending = vec![(Vec::new(), root)];
    while let Some((path, table)) = pending.pop() {
        for entry in entries(table).filter(|it| !FREE_FORM.contains(&it.key)) {
            let path = [&path[..], &[entry.key]].concat();
            match path[..] {
                [PACKAGE | WORKSPACE, METADATA, INLINE] => {}
                // Profile names, and the package names within them, are also chosen by the user.
                [keys::PROFILE, _] | [keys::PROFILE, _, PACKAGE, _] => pending.push((path, entry)),
                _ if is_our_table(entry) => return Err(wrong_header(root, &path, entry)),
                // Another tool's.
                [PACKAGE | WORKSPACE, METADATA, _] => {}
                _ if path.len() < MAX_DEPTH => pending.push((path, entry)),
                _ => {}
            }
        }
    }
    Ok(())
}

fn wrong_header(root: Entry<'_>, path: &[&str], table: Entry<'_>) -> Error {
    let meant = |section: &&str| suggest::slips(path[0], section) <= 2;
    let section = [PACKAGE, WORKSPACE]
        .into_iter()
        .find(meant)
        .unwrap_or(section_of(root));
    let profile = match path {
        [keys::PROFILE, name, ..] => format!(".profile.{name}"),
        _ => String::new(),
    };
    let quoted = |key: &&str| {
        if key.contains('.') {
            format!("{key:?}")
        } else {
            (*key).to_owned()
        }
    };
    let header = Vec::from_iter(path.iter().map(quoted)).join(".");
    table.key_error(format!(
        "unknown table `{header}`; did you mean `{section}.metadata.inline{profile}`?"
    ))
}

fn section_of(root: Entry<'_>) -> &'static str {
    match (root.get(PACKAGE), root.get(WORKSPACE)) {
        (None, Some(_)) => WORKSPACE,
        _ => PACKAGE,
    }
}

/// The less its name is like `inline`, the more its keys must be like ours.
fn is_our_table(entry: Entry<'_>) -> bool {
    if !entry.is_table() {
        return false;
    }
    let contents: Vec<_> = entries(entry).collect();
    if TOOL_NAMES
        .iter()
        .any(|name| suggest::slips(entry.key, name) <= 1)
    {
        return true;
    }
    let slips = suggest::slips(entry.key, INLINE);
    if slips <= 1 {
        let like_ours = contents.iter().filter(|it| {
            [keys::PROFILE, include::KEY].contains(&it.key) || resembles_a_key(it.key)
        });
        return 2 * like_ours.count() > contents.len() || contents.is_empty();
    }
    let is_alike = slips == 2 || entry.key.to_lowercase().contains("inlin");
    is_alike && !contents.is_empty() && contents.into_iter().all(is_valid)
}

fn resembles_a_key(key: &str) -> bool {
    keys::names().any(|name| suggest::slips(key, name) <= 1)
}

fn is_cargos(key: &str) -> bool {
    CARGOS_KEYS.contains(&key) || FREE_FORM.contains(&key)
}

fn is_only_ours(entry: Entry<'_>) -> bool {
    (!is_cargos(entry.key) && keys::names().any(|name| name == entry.key)) || is_our_namesake(entry)
}

/// Whether a key that Cargo also has holds a value that is valid only for us.
fn is_our_namesake(entry: Entry<'_>) -> bool {
    matches!(entry.key, "debug" | "features") && is_valid(entry)
}

fn is_valid(entry: Entry<'_>) -> bool {
    let is_setting = |it: Entry<'_>| it.key == include::KEY || keys::read(it).is_ok();
    if entry.key != keys::PROFILE {
        return is_setting(entry);
    }
    let mut settings = entries(entry).flat_map(entries).peekable();
    settings.peek().is_some() && settings.all(is_setting)
}

/// The entries of a table; none for any other value.
fn entries(table: Entry<'_>) -> impl Iterator<Item = Entry<'_>> {
    let all = table.is_table().then(|| table.table("").ok());
    all.flatten().into_iter().flatten()
}
