//! The tools that build Rust for the web, and a browser.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::{conda, crates_io, numbers, provide, put_first_on_path, version};
use crate::cargo;

const WASM_PACK: &str = "0.14.0";
const TRUNK: &str = "0.21.14";

/// The program reads only what the crate of the same version writes, so the lockfile decides.
pub fn provide_wasm_bindgen() -> Result<()> {
    let sh = cargo::workspace_shell()?;
    let id = cmd!(sh, "cargo pkgid wasm-bindgen").read()?;
    let (_, locked) = id.rsplit_once('@').context("the id has no version")?;
    let will_do = || version("wasm-bindgen") == Some(numbers(locked));
    if !will_do() {
        let bin = crates_io::install("wasm-bindgen-cli", locked, "wasm-bindgen")?;
        put_first_on_path(&bin)?;
        ensure!(will_do(), "wasm-bindgen in {} does not run", bin.display());
    }
    Ok(())
}

pub fn provide_wasm_pack() -> Result<()> {
    provide("wasm-pack", &numbers(WASM_PACK), || {
        let bin = from_conda("wasm-pack", WASM_PACK)?;
        // With an undated stamp beside it, wasm-pack doesn't go online to look for updates.
        fs::write(bin.join("wasm-pack.stamp"), "")?;
        Ok(bin)
    })
}

pub fn provide_trunk() -> Result<()> {
    provide("trunk", &numbers(TRUNK), || from_conda("trunk", TRUNK))
}

/// Only checks: a browser comes from the system's packages, which takes root.
pub fn provide_chromium() -> Result<()> {
    ensure!(
        version("chromium").is_some(),
        "Chromium is needed on PATH as `chromium`: on Debian, run `apt-get install chromium`"
    );
    Ok(())
}

fn from_conda(program: &str, version: &str) -> Result<PathBuf> {
    conda::install(&[&format!("{program}={version}")])
        .with_context(|| format!("{program} {version} or later is needed: put it on PATH"))
}
