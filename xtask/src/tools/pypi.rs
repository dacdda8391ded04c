//! Installs Python packages, each into a folder of its own.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::install_once;

/// Returns the folder that holds the package. Its programs are in `bin`.
pub fn install(requirement: &str) -> Result<PathBuf> {
    install_once(&format!("pip-{requirement}"), |sh, dir| {
        let pip = cmd!(
            sh,
            "python3 -m pip install --quiet --target {dir} {requirement}"
        );
        pip.run().context("the tests need Python 3, with pip")
    })
}
