//! Finds the settings in a Cargo.toml.

use crate::entry::Entry;

pub(crate) const WORKSPACE: &str = "workspace";
pub(crate) const PACKAGE: &str = "package";
pub(crate) const METADATA: &str = "metadata";
pub(crate) const INLINE: &str = "inline";

pub(crate) fn is_manifest(root: Entry<'_>) -> bool {
    root.get(WORKSPACE).or(root.get(PACKAGE)).is_some()
}

/// The table `[SECTION.metadata.inline]`.
pub(crate) fn settings<'a>(root: Entry<'a>, section: &str) -> Option<Entry<'a>> {
    root.get(section)?.get(METADATA)?.get(INLINE)
}

/// Each custom cargo profile, with the one that it inherits from. Cargo reports malformed ones.
pub(crate) fn custom_profiles(root: Entry<'_>) -> impl Iterator<Item = (&str, &str)> {
    let profiles = root.get("profile").and_then(|entry| entry.table("").ok());
    profiles
        .into_iter()
        .flatten()
        .filter_map(|profile| Some((profile.key, profile.get("inherits")?.as_str()?)))
}
