//! Builds programs from crates.io.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use super::install_once;

/// Installs these programs of a package, and returns their folder.
pub fn install(package: &str, version: &str, programs: &[&str]) -> Result<PathBuf> {
    let name = format!("cargo-{}-{version}", programs.join("+"));
    let root = install_once(&name, |sh, root| {
        // Optimizing the tool would take longer than all its runs together. wasm-bindgen's default
        // feature is TLS, for a remote browser.
        cmd!(sh, "cargo install {package} --version {version} --debug")
            .args(programs.iter().flat_map(|it| ["--bin", it]))
            .args(["--no-default-features", "--root"])
            .arg(root)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .run()?;
        Ok(())
    })?;
    Ok(root.join("bin"))
}
