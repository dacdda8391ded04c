//! `cargo xtask demo`: a real crate through `cargo inline-opt`, run before and after.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::checksum::{SEEDS, checksums};
use crate::projects::{Build, MANIFEST};
use crate::sizes::Sizes;
use crate::table::Table;
use crate::{cargo, tools};

const PROJECT: &str = "json";
const BUILD: Build = Build::OptZ;

pub fn run() -> Result<()> {
    tools::provide_wasm_target()?;
    // The dev profile shares most of its dependencies with xtask, which is built already.
    eprintln!("Building cargo-inline-opt. This debug build is slower than an installed one.");
    let binary = cargo::dev_binary("cargo-inline-opt")?;
    tools::put_first_on_path(binary.parent().context("the binary is in no folder")?)?;

    let before = BUILD.project(PROJECT)?.path;
    let after = optimize()?;
    print_sizes(&before, &after)?;
    compare_runs(&before, &after)?;
    println!("Same results. The optimized module is {}", after.display());
    Ok(())
}

fn optimize() -> Result<PathBuf> {
    let sh = cargo::workspace_shell()?;
    let out_dir = cargo::target_path("demo")?;
    sh.remove_path(&out_dir)?;
    let profile = BUILD.profile();
    cmd!(
        sh,
        "cargo inline-opt --manifest-path {MANIFEST} -p {PROJECT}"
    )
    .args(["--profile", profile, "--preset", "size", "--out-dir"])
    .arg(&out_dir)
    .run()?;
    Ok(out_dir.join(format!("{PROJECT}.wasm")))
}

fn print_sizes(before: &Path, after: &Path) -> Result<()> {
    let (before, after) = (Sizes::of_file(before)?, Sizes::of_file(after)?);
    let mut table = Table::new(["Bytes, without names", "Before", "After", "Change"]);
    for (label, before, after) in [
        ("Code", before.code, after.code),
        ("Whole module", before.whole, after.whole),
        ("Gzipped", before.gzip, after.gzip),
    ] {
        let change = 100.0 * (after as f64 / before as f64 - 1.0);
        table.row([
            label.to_owned(),
            before.to_string(),
            after.to_string(),
            format!("{change:+.1}%"),
        ]);
    }
    println!("\n{table}");
    Ok(())
}

fn compare_runs(before: &Path, after: &Path) -> Result<()> {
    let (before, after) = (checksums(before)?, checksums(after)?);
    let mut table = Table::new(["On Wasmtime", "Before", "After"]);
    for ((seed, before), after) in SEEDS.iter().zip(&before).zip(&after) {
        table.row([
            format!("run({seed})"),
            format!("{before:08x}"),
            format!("{after:08x}"),
        ]);
    }
    println!("{table}");
    ensure!(before == after, "the optimized module gave other results");
    Ok(())
}
