//! Tells without cargo whether a project has settings. A C build may run where there is no cargo.

use std::fs;
use std::path::Path;

use inline_opt_config::Config;
use toml::de::{DeTable, DeValue};

use crate::read_settings_file;

pub(super) const MANIFEST: &str = "Cargo.toml";

/// How many folders deep a workspace's members are looked for.
const MEMBER_DEPTH: usize = 4;

/// Whether `manifest`, one above it, or a member of their workspace has a table of ours.
pub(super) fn may_have_settings(manifest: &Path) -> bool {
    manifest.ancestors().skip(1).any(|folder| {
        let found = look_at(folder);
        found.has_settings || (found.is_workspace && any_below(folder, MEMBER_DEPTH))
    })
}

fn any_below(folder: &Path, depth: usize) -> bool {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders = entries.filter(|entry| {
        let name = entry.file_name();
        let is_output = name == "target" || name == "node_modules";
        !is_output && !name.as_encoded_bytes().starts_with(b".") && entry.path().is_dir()
    });
    folders.any(|it| {
        look_at(&it.path()).has_settings || (depth > 1 && any_below(&it.path(), depth - 1))
    })
}

#[derive(Default)]
struct Found {
    has_settings: bool,
    is_workspace: bool,
}

fn look_at(folder: &Path) -> Found {
    let path = folder.join(MANIFEST);
    let Some(Ok(text)) = path.is_file().then(|| read_settings_file(&path)) else {
        return Found::default();
    };
    let Ok(root) = DeTable::parse(&text) else {
        // Cargo will say what is wrong with it.
        return Found {
            has_settings: text.contains("metadata.inline"),
            is_workspace: false,
        };
    };
    let root = DeValue::Table(root.into_inner());
    let has_table = |section: &str| {
        let metadata = root
            .get(section)
            .and_then(|it| it.get_ref().get("metadata"));
        metadata.is_some_and(|it| it.get_ref().get("inline").is_some())
    };
    // A misspelt table counts, so that it is reported.
    let is_misspelt = Config::default().add_package(MANIFEST, &text).is_err();
    Found {
        has_settings: has_table("package") || has_table("workspace") || is_misspelt,
        is_workspace: root.get("workspace").is_some(),
    }
}
