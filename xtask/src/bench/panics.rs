//! `cargo xtask bench --panics`: the download of the z builds through `cargo inline-opt`, when panics trap.

use std::path::Path;

use anyhow::Result;
use xshell::cmd;

use super::page::Page;
use super::subject::Subject;
use super::wasm_opt::NewestBinaryen;
use crate::cargo;
use crate::projects::{Build, MANIFEST};
use crate::sizes::brotli_size;
use crate::statistics::geometric_mean;
use crate::table::Table;

/// The most that the geometric mean may be, as a share of wasm-opt's.
const TARGET: f64 = 0.85;

/// `binary` is `cargo-inline-opt`. Each of `settings` is `KEY=VALUE`.
pub fn print(
    page: &mut Page,
    subjects: &[Subject],
    binary: &Path,
    settings: &[String],
) -> Result<()> {
    let newest = NewestBinaryen::install()?;
    let (sh, scratch) = (cargo::workspace_shell()?, tempfile::tempdir()?);
    let (folder, profile) = (scratch.path(), Build::OptZ.profile());
    let settings = Vec::from_iter(settings.iter().map(|it| format!("--set={it}")));
    // The whole workspace, as for wasm-opt's inputs, so that the dependencies get the same features.
    cmd!(
        sh,
        "{binary} inline-opt --quiet --locked --workspace --manifest-path {MANIFEST}"
    )
    .args(["--profile", profile, "--set=panics=trap"])
    .args(settings)
    .arg("--out-dir")
    .arg(folder)
    .quiet()
    .run()?;
    let mut table = Table::new(["Module", "Brotli", "wasm-opt", "Ratio"]);
    let mut ratios = Vec::new();
    for subject in subjects {
        let ours = brotli_size(&folder.join(&subject.name).with_extension("wasm"))?;
        let peer = brotli_size(&newest.optimize(subject)?)?;
        let ratio = ours as f64 / peer as f64;
        table.row([
            &subject.name,
            &ours.to_string(),
            &peer.to_string(),
            &format!("{ratio:.4}"),
        ]);
        ratios.push(ratio);
    }
    let mean = geometric_mean(ratios);
    table.row(["**Geometric mean**", "", "", &format!("**{mean:.4}**")]);
    let version = NewestBinaryen::VERSION;
    page.section(
        format!("Bytes with brotli under `panics = \"trap\"`, beside `wasm-opt -Oz` {version}"),
        table,
    );
    let verdict = if mean <= TARGET { "met" } else { "**missed**" };
    page.add(format!("The target of {TARGET} is {verdict}."));
    Ok(())
}
