//! Finds the settings in a Cargo.toml.

use crate::Error;
use crate::entry::Entry;

pub(crate) const WORKSPACE: &str = "workspace";
pub(crate) const PACKAGE: &str = "package";

/// The tool's name is the natural wrong guess at the table's, and cargo checks neither.
const WRONG_TABLES: &[&str] = &["inline-opt", "inline_opt", "cargo-inline-opt"];

pub(crate) fn is_manifest(root: Entry<'_>) -> bool {
    root.get(WORKSPACE).or(root.get(PACKAGE)).is_some()
}

/// The table `[SECTION.metadata.inline]`.
pub(crate) fn settings<'a>(root: Entry<'a>, section: &str) -> Result<Option<Entry<'a>>, Error> {
    let Some(metadata) = root.get(section).and_then(|table| table.get("metadata")) else {
        return Ok(None);
    };
    match WRONG_TABLES.iter().find_map(|name| metadata.get(name)) {
        Some(wrong) => Err(wrong.key_error(format!(
            "unknown table `{section}.metadata.{}`; did you mean `{section}.metadata.inline`?",
            wrong.key
        ))),
        None => Ok(metadata.get("inline")),
    }
}

/// Each custom cargo profile, with the one that it inherits from. Cargo reports malformed ones.
pub(crate) fn custom_profiles(root: Entry<'_>) -> impl Iterator<Item = (&str, &str)> {
    let profiles = root.get("profile").and_then(|entry| entry.table("").ok());
    profiles
        .into_iter()
        .flatten()
        .filter_map(|profile| Some((profile.key, profile.get("inherits")?.as_str()?)))
}
