//! Builds programs from crates.io.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use super::install_once;

/// Installs one program of a package, and returns its folder.
pub fn install(package: &str, version: &str, program: &str) -> Result<PathBuf> {
    let root = install_once(&format!("cargo-{package}-{version}"), |sh, root| {
        // Optimizing the tool would take longer than all its runs together. wasm-bindgen's default
        // feature is TLS for its test runner, which is not installed.
        cmd!(sh, "cargo install {package} --version {version} --debug")
            .args(["--no-default-features", "--bin", program, "--root"])
            .arg(root)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .run()?;
        Ok(())
    })?;
    Ok(root.join("bin"))
}
