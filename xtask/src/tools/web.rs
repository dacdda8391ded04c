//! The tools that build Rust for the web, and the browsers.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use super::{conda, crates_io, numbers, provide, put_first_on_path, system, version};
use crate::cargo;

const WASM_PACK: &str = "0.14.0";
const CONDA_BINARYEN: &str = "binaryen=121";
const TRUNK: &str = "0.21.14";
const GECKODRIVER: &str = "0.37.1";

/// The program reads only what the crate of the same version writes, so the lockfile decides.
pub fn provide_wasm_bindgen() -> Result<()> {
    let sh = cargo::workspace_shell()?;
    let id = cmd!(sh, "cargo pkgid wasm-bindgen").read()?;
    let (_, locked) = id.rsplit_once('@').context("the id has no version")?;
    let programs = ["wasm-bindgen", "wasm-bindgen-test-runner"];
    let will_do = || {
        programs
            .iter()
            .all(|it| version(it) == Some(numbers(locked)))
    };
    if !will_do() {
        let bin = crates_io::install("wasm-bindgen-cli", locked, &programs)?;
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

/// The tests compare sizes with its wasm-opt. That stays off `PATH`, where clang and wasm-pack
/// would run it.
pub fn provide_binaryen() -> Result<()> {
    const ROOT: &str = "BINARYEN_ROOT";
    if env::var_os(ROOT).is_none() {
        let bin = conda::install(&[CONDA_BINARYEN])
            .with_context(|| format!("Binaryen is needed: set {ROOT} to its folder"))?;
        // SAFETY: there is one thread so far; see the top of the parent module.
        #[expect(unsafe_code)]
        unsafe {
            env::set_var(ROOT, bin.join(".."));
        }
    }
    Ok(())
}

pub fn provide_trunk() -> Result<()> {
    provide("trunk", &numbers(TRUNK), || from_conda("trunk", TRUNK))
}

/// Installs only Firefox's driver: the rest comes from the system's packages, which takes root.
pub fn provide_browsers() -> Result<()> {
    system::require(&system::BROWSERS, false)?;
    provide_geckodriver()
}

pub fn provide_geckodriver() -> Result<()> {
    provide("geckodriver", &numbers(GECKODRIVER), || {
        from_conda("geckodriver", GECKODRIVER)
    })
}

fn from_conda(program: &str, version: &str) -> Result<PathBuf> {
    conda::install(&[&format!("{program}={version}")])
        .with_context(|| format!("{program} {version} or later is needed: put it on PATH"))
}
