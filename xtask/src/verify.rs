//! `inline-opt verify` raises no false alarm on real programs.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

/// Returns the line that says how much was reached, or why nothing could be.
pub fn check(binary: &Path, before: &Path, after: &Path) -> Result<String> {
    let sh = Shell::new()?;
    let command = cmd!(sh, "{binary} verify {before} {after} --calls 1");
    let output = command.ignore_status().output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    match output.status.code() {
        Some(0) => Ok(said.lines().nth(1).unwrap_or_default().trim().to_owned()),
        Some(3) => {
            ensure!(said.contains("legacy exceptions"), "{said}");
            Ok("it has legacy exceptions".to_owned())
        }
        _ => bail!("{said}"),
    }
}
