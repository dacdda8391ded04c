//! Makes sure that the outside programs a task needs are on `PATH`.
//!
//! What is missing or too old is installed under `target/tools`. These functions change this
//! process's `PATH`, so a task calls them first, before it starts any thread.

pub mod conda;
mod crates_io;
mod llvm;
pub mod npm;
mod pypi;
pub mod suite;
pub mod system;
mod wasi;
mod web;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::cargo::{self, WASM_TARGET};
pub use web::{provide_browsers, provide_wasm_bindgen};

const NODE_MAJOR: u32 = 26;
/// The spec runner is tested with this package, whose programs call themselves 1.0.39.
const CONDA_WABT: &str = "wabt=1.0.40";
const OLDEST_WABT: [u32; 3] = [1, 0, 39];
/// The wheel that Z3's authors publish. How far a proof gets within its limit depends on the version.
const PYPI_Z3: &str = "z3-solver==5.5.0.0";
const OLDEST_Z3: [u32; 2] = [5, 5];
/// A compiler and its wasm32 library must be of one version.
const CONDA_RUST: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];
/// Its LLVM is an earlier one than that of any Rust that builds this workspace.
const EARLIER_RUST: [&str; 2] = ["rust=1.94.0", "rust-std-wasm32-unknown-unknown=1.94.0"];

/// Sets `EARLIER_RUST` to the folder of a second rustc, unless it is set.
pub fn provide_earlier_rust() -> Result<()> {
    if env::var_os("EARLIER_RUST").is_none() {
        let bin = conda::install(&EARLIER_RUST).context(
            "an earlier rustc with the wasm32 target is needed: set EARLIER_RUST to its folder",
        )?;
        set_variable("EARLIER_RUST", bin.as_os_str());
    }
    Ok(())
}

pub fn provide_wasm_target() -> Result<()> {
    if provide_target(WASM_TARGET).is_err() {
        let bin = conda::install(&CONDA_RUST).with_context(|| {
            format!("Rust's {WASM_TARGET} target is missing, and rustup could not add it")
        })?;
        put_first_on_path(&bin)?;
    }
    provide_target(WASM_TARGET)
}

/// Adds Rust's standard library for `target` through rustup.
fn provide_target(target: &str) -> Result<()> {
    let sh = Shell::new()?;
    let installed = || {
        let libdir = cmd!(sh, "rustc --print target-libdir --target {target}").read();
        libdir.is_ok_and(|dir| Path::new(&dir).is_dir())
    };
    if !installed() {
        cmd!(sh, "rustup target add {target}").run()?;
        ensure!(installed(), "rustc still has no {target} target");
    }
    Ok(())
}

pub fn provide_node() -> Result<()> {
    provide("node", &[NODE_MAJOR], || {
        conda::install(&[&format!("nodejs={NODE_MAJOR}")])
            .or_else(|conda_error| {
                npm::install(&format!("node@{NODE_MAJOR}")).context(format!("{conda_error:#}"))
            })
            .with_context(|| format!("Node.js {NODE_MAJOR} or later is needed: put it on PATH"))
    })
}

/// npm's `wabt` is no fallback: it leaves `wast2json` out.
pub fn provide_wabt() -> Result<()> {
    let version = OLDEST_WABT.map(|part| part.to_string()).join(".");
    provide("wast2json", &OLDEST_WABT, || {
        conda::install(&[CONDA_WABT]).with_context(|| {
            format!("wast2json, from wabt {version} or later, is needed: put it on PATH")
        })
    })
}

pub fn provide_z3() -> Result<()> {
    provide("z3", &OLDEST_Z3, || Ok(pypi::install(PYPI_Z3)?.join("bin")))
}

pub fn put_first_on_path(dir: &Path) -> Result<()> {
    let old = env::var_os("PATH").unwrap_or_default();
    let new = env::join_paths([dir.to_owned()].into_iter().chain(env::split_paths(&old)))?;
    set_variable("PATH", &new);
    Ok(())
}

fn set_variable(name: &str, value: &OsStr) {
    // SAFETY: there is one thread so far; see the top of this file. The harness runs in this
    // process and searches its `PATH`, so setting it for each child would not do.
    #[expect(unsafe_code)]
    unsafe {
        env::set_var(name, value);
    }
}

/// `install` returns the folder that holds the program.
fn provide(program: &str, oldest: &[u32], install: impl FnOnce() -> Result<PathBuf>) -> Result<()> {
    let will_do = || version(program).is_some_and(|found| found.as_slice() >= oldest);
    if !will_do() {
        let bin = install()?;
        put_first_on_path(&bin)?;
        let path = bin.join(program);
        ensure!(will_do(), "{} does not run, or is too old", path.display());
    }
    Ok(())
}

/// The version that `--version` prints; `None` if the program does not run.
fn version(program: &str) -> Option<Vec<u32>> {
    let sh = Shell::new().ok()?;
    let text = cmd!(sh, "{program} --version")
        .ignore_stderr()
        .read()
        .ok()?;
    Some(numbers(&text))
}

/// Those of the first word that is a version. A name may hold a digit too, as `addr2line` does.
fn numbers(text: &str) -> Vec<u32> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut words = text.split_whitespace().map(|it| it.trim_start_matches('v'));
    let version = words.find(|it| it.starts_with(is_digit)).unwrap_or("");
    let parts = version.split(|c| !is_digit(c));
    parts.filter_map(|part| part.parse().ok()).collect()
}

/// Fills `target/tools/NAME` once. An interrupted installation is started over.
fn install_once(name: &str, install: impl FnOnce(&Shell, &Path) -> Result<()>) -> Result<PathBuf> {
    let sh = Shell::new()?;
    let dir = cargo::target_path("tools")?.join(name.replace(['=', '@'], "-"));
    let complete = dir.join(".complete");
    if !complete.exists() {
        sh.remove_path(&dir)?;
        install(&sh, &dir)?;
        sh.write_file(complete, "")?;
    }
    Ok(dir)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_digit_in_a_name_is_no_part_of_the_version() {
        for text in ["llvm-addr2line\n  LLVM version 22.1.0", "v22.1.0", "22.1.0"] {
            assert_eq!(super::numbers(text), [22, 1, 0]);
        }
    }
}
