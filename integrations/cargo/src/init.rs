//! `cargo inline-opt init`

use std::path::{Path, PathBuf};

use inline_opt_config::Config;
use inline_opt_driver::{
    Failure, Output, Workspace, nearest_manifest, read_included, read_settings_file, shown,
    terminal,
};

use crate::members;

/// `SECTION` is `package` or `workspace`.
const STARTING_SETTINGS: &str = r#"[SECTION.metadata.inline]
preset = "balanced" # or "size", "speed"
# always = ["my_crate::hot::*"]
# never = ["core::panicking::*"]

[SECTION.metadata.inline.profile.release]
names = "strip"
"#;

/// Any key here would override the workspace's choice.
const BELOW_A_WORKSPACES: &str = r#"[package.metadata.inline]
# Keys here override those of [workspace.metadata.inline].
# always = ["my_crate::hot::*"]
"#;

#[derive(Debug, clap::Args)]
pub(crate) struct Init {
    /// Add them to this member of the workspace
    #[arg(short, long, value_name = "SPEC")]
    package: Option<String>,
    /// Add them to the workspace, for every member
    #[arg(long, conflicts_with = "package")]
    workspace: bool,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

impl Init {
    pub fn run(&self) -> Result<(), Failure> {
        let nearest = || nearest_manifest(Path::new("."));
        let start = self.manifest_path.clone().or_else(nearest).ok_or_else(|| {
            Failure::WrongCall("there is no Cargo.toml in this folder or above it".to_owned())
        })?;
        let workspace = Workspace::of(&start)?;
        let package = match &self.package {
            Some(spec) => Some(members::only(&workspace.metadata, spec)?),
            None => workspace.package_of(&start).filter(|_| !self.workspace),
        };
        let shared = &workspace.metadata.workspace_metadata;
        let (manifest, section, metadata) = match package {
            Some(it) => (it.manifest_path.clone().into(), "package", &it.metadata),
            None => (workspace.root_manifest(), "workspace", shared),
        };
        let table = format!("[{section}.metadata.inline]");
        if metadata.get("inline").is_some() {
            self.say(&format!("{} already has {table}", shown(&manifest)));
            return Ok(());
        }
        let settings = match shared.get("inline") {
            Some(_) => BELOW_A_WORKSPACES.to_owned(),
            None => STARTING_SETTINGS.replace("SECTION", section),
        };
        append(&manifest, section, &settings)?;
        self.say(&format!("added {table} to {}", shown(&manifest)));
        Ok(())
    }

    fn say(&self, text: &str) {
        if !self.quiet {
            terminal::line(text);
        }
    }
}

/// Every byte that was there stays, so comments, layout and line ends do.
fn append(manifest: &Path, section: &str, settings: &str) -> Result<(), Failure> {
    let name = shown(manifest);
    let old = read_settings_file(manifest)?;
    // A misnamed table of settings is to be renamed, not joined by a second one.
    let mut config = Config::default();
    config.read_includes_with(read_included);
    config.clone().add_file(&name, &old)?;
    let gap = if old.ends_with('\n') { "\n" } else { "\n\n" };
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let new = old + &format!("{gap}{settings}").replace('\n', line_end);
    if config.add_file(&name, &new).is_err() {
        return Err(Failure::Job(format!(
            "{name} has `{section}.metadata` in braces, where no table can be added; write it as `[{section}.metadata]`, and run this again"
        )));
    }
    Output::new(manifest)?.write(new.as_bytes())
}
