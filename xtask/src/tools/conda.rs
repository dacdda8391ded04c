//! Installs native programs from conda-forge.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::cmd;

use super::{install_once, version};

const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

pub fn client() -> Option<String> {
    // Where micromamba's installer puts it, which is on `PATH` only in a new shell.
    let installed = env::home_dir().map(|home| home.join(".local/bin/micromamba"));
    let installed = installed.map(|path| path.display().to_string());
    let mut clients = CLIENTS.map(String::from).into_iter().chain(installed);
    clients.find(|client| version(client).is_some())
}

/// Installs `NAME=VERSION` packages into one environment, and returns its folder of programs.
pub fn install(packages: &[&str]) -> Result<PathBuf> {
    let prefix = install_once(&format!("conda-{}", packages[0]), |sh, prefix| {
        let client = client().with_context(|| {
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
