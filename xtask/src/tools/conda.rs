//! Installs native programs from conda-forge.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{install_once, version};

const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// Installs `NAME=VERSION` packages into one environment, and returns its folder of programs.
pub fn install(packages: &[&str]) -> Result<PathBuf> {
    let prefix = install_once(&format!("conda-{}", packages[0]), |sh, prefix| {
        let client = CLIENTS
            .into_iter()
            .find(|client| version(client).is_some())
            .with_context(|| {
                let clients = CLIENTS.join(", ");
                format!("with one of {clients} on PATH, xtask would install it from conda-forge")
            })?;
        cmd!(sh, "{client} create --yes --quiet --prefix {prefix}")
            .args(["--override-channels", "--channel", "conda-forge"])
            .args(packages)
            .ignore_stdout()
            .run()?;
        Ok(())
    })?;
    Ok(prefix.join("bin"))
}
