//! Asks cargo to build, and where it puts things.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{Artifact, Message, MetadataCommand};
use xshell::{Shell, cmd};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub fn workspace_root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

pub fn workspace_shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(workspace_root());
    Ok(sh)
}

/// A path inside the workspace's target directory, wherever that is configured to be.
pub fn target_path(relative: impl AsRef<Path>) -> Result<PathBuf> {
    let metadata = MetadataCommand::new()
        .current_dir(workspace_root())
        .no_deps()
        .exec()?;
    Ok(metadata.target_directory.as_std_path().join(relative))
}

/// Runs `cargo build` at the workspace's root.
pub fn build(flags: &[&str]) -> Result<Vec<Artifact>> {
    let sh = workspace_shell()?;
    let format = "--message-format=json-render-diagnostics";
    let messages = cmd!(sh, "cargo build {format} {flags...}").read()?;
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(messages.as_bytes()) {
        if let Message::CompilerArtifact(artifact) = message? {
            artifacts.push(artifact);
        }
    }
    Ok(artifacts)
}

/// The whole workspace's features apply, so the dependencies built for xtask are reused.
pub fn dev_binary(name: &str) -> Result<PathBuf> {
    binary(&["--workspace", "--bin", name])
}

/// What `cargo install` would give, less `verify`: a release build of Wasmtime takes minutes.
pub fn release_binary(package: &str) -> Result<PathBuf> {
    binary(&["--release", "--no-default-features", "--package", package])
}

fn binary(flags: &[&str]) -> Result<PathBuf> {
    build(flags)?
        .into_iter()
        .find_map(|artifact| artifact.executable)
        .map(PathBuf::from)
        .with_context(|| format!("`cargo build {}` made no binary", flags.join(" ")))
}
