//! Adds a flag for rustc to a cargo command, and keeps the user's own in force.
//!
//! Cargo takes the flags from the first of four places that has any: `CARGO_ENCODED_RUSTFLAGS`,
//! `RUSTFLAGS`, the matching `target` tables together, and `build.rustflags`.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

use crate::Workspace;

/// The targets that rustc links with wasm-ld, into a core module.
pub const LINKED_TARGETS: [&str; 3] = ["wasm32-unknown-unknown", "wasm32-wasip1", "wasm32v1-none"];

const ENCODED: &str = "CARGO_ENCODED_RUSTFLAGS";

/// `flag` may contain spaces. The arguments that `command` gets must reach cargo. In a
/// build script, shield the command first.
pub fn add(command: &mut Command, workspace: &Workspace, target: &str, flag: &str) {
    let encoded = variable(command, ENCODED).map(|it| words(it.split('\x1f')));
    let spaced = || variable(command, "RUSTFLAGS").map(|it| words(it.split_whitespace()));
    if let Some(mut flags) = encoded.or_else(spaced) {
        flags.push(flag.to_owned());
        command.env(ENCODED, flags.join("\x1f"));
        return;
    }

    // A table of our own applies exactly where one of the user's does.
    let config = &workspace.cargo_config;
    let has_variable = variable(command, &target_variable(target, "RUSTFLAGS"))
        .is_some_and(|it| !it.trim().is_empty());
    let keys = (config.targets_with_rustflags()).chain(has_variable.then_some(target));
    let conditions = keys.filter_map(|key| match key == target {
        true => Some("all()"),
        false => key.strip_prefix("cfg(")?.strip_suffix(')'),
    });
    let has_table = format!("any({})", Vec::from_iter(conditions).join(", "));
    let table = |condition: &str| format!("target.{}", json(&format!("cfg({condition})")));
    let mut places = vec![(table(&has_table), Vec::new())];
    places.push(match config.rustflags_text() {
        None => ("build".to_owned(), Vec::new()),
        // Cargo can't add a list to a string, so a table takes its place.
        Some(text) => {
            let more = variable(command, "CARGO_BUILD_RUSTFLAGS").unwrap_or_default();
            let place = table(&format!("not({has_table})"));
            let is_copied = command
                .get_args()
                .any(|it| it.to_string_lossy().starts_with(&place));
            let flags = text.split_whitespace().chain(more.split_whitespace());
            (place, words(flags.filter(|_| !is_copied)))
        }
    });
    for (place, mut flags) in places {
        flags.push(flag.to_owned());
        command.args(["--config", &format!("{place}.rustflags={}", json(&flags))]);
    }
}

pub fn target_variable(target: &str, key: &str) -> String {
    let target = target.to_uppercase().replace('-', "_");
    format!("CARGO_TARGET_{target}_{key}")
}

/// As `command` will see it.
fn variable(command: &Command, name: &str) -> Option<String> {
    let value = match command.get_envs().find(|it| it.0 == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => env::var_os(name),
    };
    value?.into_string().ok()
}

fn words<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    (words.filter(|it| !it.is_empty()).map(str::to_owned)).collect()
}

/// JSON's strings and lists are TOML's too.
fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("text can be written")
}
