//! The licences of the crates that the programs are built from. Most ask to go along with a binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, MetadataCommand, Package};

use crate::cargo;

const FILE_PREFIXES: [&str; 4] = ["LICENSE", "LICENCE", "COPYING", "NOTICE"];

pub fn of(artifacts: &[Artifact]) -> Result<String> {
    let metadata = MetadataCommand::new()
        .current_dir(cargo::workspace_root())
        .exec()?;
    let was_built = |package: &&Package| artifacts.iter().any(|it| it.package_id == package.id);
    let foreign = metadata.packages.iter().filter(|it| it.source.is_some());

    let mut notices = "The programs are built from these crates.\n\n".to_owned();
    let mut crates_by_text = BTreeMap::<_, BTreeSet<_>>::new();
    for package in foreign.filter(was_built) {
        let (name, version) = (package.name.as_str(), &package.version);
        let license = package.license.as_deref().unwrap_or("see below");
        notices += &format!("{name} {version}: {license}\n");
        for text in license_texts(package)? {
            crates_by_text.entry(text).or_default().insert(name);
        }
    }
    for (text, crates) in crates_by_text {
        let crates = Vec::from_iter(crates).join(", ");
        notices += &format!("\n===== {crates} =====\n\n{text}\n");
    }
    Ok(notices)
}

fn license_texts(package: &Package) -> Result<Vec<String>> {
    let folder = package.manifest_path.parent();
    let mut texts = Vec::new();
    for entry in folder
        .context("a manifest has no folder")?
        .read_dir_utf8()?
    {
        let entry = entry?;
        let name = entry.file_name().to_uppercase();
        if FILE_PREFIXES.iter().any(|it| name.starts_with(it)) && entry.path().is_file() {
            let bytes = fs::read(entry.path())?;
            texts.push(String::from_utf8_lossy(&bytes).trim_end().to_owned());
        }
    }
    Ok(texts)
}
