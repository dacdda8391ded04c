//! Finds, makes and shows paths.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Failure;

/// Relative to the current folder, if it is in there: cargo's absolute paths make long messages.
pub fn shortened(path: &Path) -> &Path {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

pub fn shown(path: &Path) -> String {
    shortened(path).display().to_string()
}

/// The Cargo.toml in `folder`, or else the nearest above it.
pub fn nearest_manifest(folder: &Path) -> Option<PathBuf> {
    let folder = fs::canonicalize(folder).ok()?;
    let mut candidates = folder.ancestors().map(|folder| folder.join("Cargo.toml"));
    candidates.find(|path| path.is_file())
}

pub fn create_folder_of(path: &Path) -> Result<(), Failure> {
    let Some(folder) = path.parent() else {
        return Ok(());
    };
    fs::create_dir_all(folder)
        .map_err(|error| Failure::Job(format!("cannot create {}: {error}", shown(folder))))
}

/// The report's path for one of `all` modules. With several, each inserts the distinguishing part
/// of its path: `calls.json` becomes `calls.app.json` and `calls.examples.demo.json`.
pub fn report_path(report: &Path, module: &Path, all: &[PathBuf]) -> PathBuf {
    if all.len() == 1 {
        return report.to_owned();
    }
    let holds_all = |folder: &&Path| all.iter().all(|path| path.starts_with(folder));
    let shared = module.ancestors().find(holds_all);
    let shared_parts = shared.map_or(0, |folder| folder.iter().count());
    let module = module.with_extension("");
    let mut name = report.file_stem().unwrap_or_default().to_owned();
    for part in module.iter().skip(shared_parts).chain(report.extension()) {
        name.push(".");
        name.push(part);
    }
    report.with_file_name(name)
}
