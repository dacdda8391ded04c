//! `cargo xtask cosmwasm`: runs a real contract on CosmWasm's own VM, as `host = "cosmwasm"` leaves it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::optimizer::{Optimizer, PRESETS};
use crate::{cargo, tools};

const MANIFEST: &str = "test-projects/cosmwasm/Cargo.toml";

/// The answer to the last call, in Base64: `[["a","984"],["b","2462"],["mint","996501"]]`.
const BALANCES: &str = "W1siYSIsIjk4NCJdLFsiYiIsIjI0NjIiXSxbIm1pbnQiLCI5OTY1MDEiXV0=";

pub fn run() -> Result<()> {
    tools::provide_wasm_target()?;
    let binary = cargo::dev_binary("inline-opt")?;
    let chain = build(&["--package=chain"])?;
    let contract = build(&[
        "--package=contract",
        "--release",
        "--target",
        cargo::WASM_TARGET,
    ])?;
    let sh = cargo::workspace_shell()?;
    let folder = sh.create_temp_dir()?;
    let (cache, optimized) = (folder.path(), folder.path().join("contract.wasm"));
    let upload = |wasm: &Path| cmd!(sh, "{chain} {wasm} {cache}").quiet();

    let refusal = upload(&contract).ignore_status().read_stderr()?;
    ensure!(
        !refusal.is_empty(),
        "the VM takes rustc's own output, so this shows nothing"
    );
    println!("as rustc built it ... refused: {refusal}");
    let mut first = None;
    for preset in PRESETS {
        let optimizer = Optimizer::new(&binary, preset).set("host=cosmwasm");
        optimizer.run(&contract, &optimized)?;
        let answers = upload(&optimized).read()?;
        ensure!(
            answers.contains(BALANCES) && *first.get_or_insert_with(|| answers.clone()) == answers,
            "wrong answers after `{preset}`:\n{answers}"
        );
        println!("after `{preset}` ... ok");
    }
    Ok(())
}

/// Returns the package's program or module.
fn build(flags: &[&str]) -> Result<PathBuf> {
    let mut artifacts =
        cargo::build(&[&["--locked", "--manifest-path", MANIFEST], flags].concat())?;
    let file = artifacts
        .pop()
        .and_then(|it| it.filenames.into_iter().next());
    Ok(file.context("cargo built nothing")?.into())
}
