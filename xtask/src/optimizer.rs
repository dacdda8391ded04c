//! Calls the `inline-opt` binary, as a user does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const PRESETS: [&str; 3] = ["size", "balanced", "speed"];

#[derive(Clone)]
pub struct Optimizer {
    binary: PathBuf,
    flags: Vec<String>,
}

impl Optimizer {
    pub fn new(binary: &Path, preset: &str) -> Self {
        Self {
            binary: binary.to_owned(),
            flags: ["--quiet", "--preset", preset].map(String::from).into(),
        }
    }

    /// Adds a `KEY=VALUE` setting.
    pub fn set(mut self, setting: &str) -> Self {
        self.flags.extend(["--set", setting].map(String::from));
        self
    }

    pub fn command(&self, input: &Path, output: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        command.arg(input).arg("-o").arg(output).args(&self.flags);
        command
    }

    /// Searches from these settings, and gives the optimizer that has only the file's.
    pub fn tune(&self, input: &Path, file: &Path, flags: &[&str]) -> Result<Self> {
        let mut command = Command::new(&self.binary);
        command
            .arg("tune")
            .args(self.command(input, file).get_args());
        let status = command.args(flags).status()?;
        ensure!(status.success(), "{command:?} ended with {status}");
        Ok(Self {
            binary: self.binary.clone(),
            flags: vec!["--quiet".into(), format!("--config={}", file.display())],
        })
    }

    pub fn output(&self, input: &Path) -> Result<Vec<u8>> {
        let scratch = tempfile::tempdir()?;
        let output = scratch.path().join("out.wasm");
        self.run(input, &output)?;
        Ok(fs::read(output)?)
    }

    pub fn run(&self, input: &Path, output: &Path) -> Result<()> {
        let mut command = self.command(input, output);
        let status = command
            .status()
            .with_context(|| format!("could not start {command:?}"))?;
        ensure!(status.success(), "{command:?} ended with {status}");
        Ok(())
    }
}
