//! Installs programs from npm.

use std::path::PathBuf;

use anyhow::Result;
use xshell::cmd;

use super::install_once;

/// Installs `NAME@VERSION`, and returns the folder of its programs.
pub fn install(package: &str) -> Result<PathBuf> {
    let prefix = install_once(&format!("npm-{package}"), |sh, prefix| {
        sh.create_dir(prefix)?;
        cmd!(sh, "npm install --prefix {prefix} {package}")
            .ignore_stdout()
            .run()?;
        Ok(())
    })?;
    Ok(prefix.join("node_modules/.bin"))
}
