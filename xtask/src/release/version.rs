//! Sets the version of every crate. The npm package takes xtask's own when it is built.

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;
use cargo_metadata::semver::Version;
use xshell::{Shell, cmd};

/// The files that [`set`] changes.
pub const FILES: [&str; 2] = ["Cargo.toml", "Cargo.lock"];

/// Each member's name and version.
pub fn of_members(sh: &Shell) -> Result<Vec<(String, Version)>> {
    let mut command = MetadataCommand::new();
    let members = command.current_dir(sh.current_dir()).no_deps().exec()?;
    let members = members.packages.into_iter();
    Ok(members
        .map(|it| (it.name.to_string(), it.version))
        .collect())
}

pub fn set(sh: &Shell, version: &Version) -> Result<()> {
    sh.write_file(FILES[0], edited(&sh.read_file(FILES[0])?, version))?;
    cmd!(sh, "cargo update --workspace --quiet").run()?;
    for (name, found) in of_members(sh)? {
        ensure!(
            found == *version,
            "{name} stays at {found}: give it `version.workspace = true`"
        );
    }
    Ok(())
}

/// The crates share hidden items, so each asks for exactly this version of the others.
fn edited(manifest: &str, version: &Version) -> String {
    let mut table = "";
    let edit = |line| {
        let trimmed = str::trim(line);
        if trimmed.starts_with('[') {
            table = trimmed;
        }
        let operator = match table {
            "[workspace.package]" if trimmed.starts_with("version") => "",
            "[workspace.dependencies]" if trimmed.contains("path =") => "=",
            _ => return None,
        };
        let (before, rest) = str::split_once(line, "version = \"")?;
        let (_, after) = rest.split_once('"')?;
        Some(format!("{before}version = \"{operator}{version}\"{after}"))
    };
    let lines = manifest.split_inclusive('\n');
    let edits = lines.clone().map(edit);
    (lines.zip(edits))
        .map(|(line, edit)| edit.unwrap_or_else(|| line.to_owned()))
        .collect()
}
