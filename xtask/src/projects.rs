//! Builds the crates in `test-projects`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cargo::{self, WASM_TARGET};

pub const MANIFEST: &str = "test-projects/Cargo.toml";

/// A way to compile the test projects.
#[derive(Clone, Copy)]
pub enum Build {
    OptZ,
    OptS,
    Opt3,
    Release,
}

/// One project, compiled one way.
pub struct Module {
    /// Such as `json.z`.
    pub name: String,
    pub path: PathBuf,
}

impl Build {
    pub const ALL: [Self; 4] = [Self::OptZ, Self::OptS, Self::Opt3, Self::Release];

    pub fn profile(self) -> &'static str {
        match self {
            Self::OptZ => "opt-z",
            Self::OptS => "opt-s",
            Self::Opt3 => "opt-3",
            Self::Release => "release",
        }
    }

    /// Every project, sorted by name.
    pub fn all_projects(self) -> Result<Vec<Module>> {
        self.compile("--workspace")
    }

    pub fn project(self, name: &str) -> Result<Module> {
        Ok(self.compile(&format!("--package={name}"))?.remove(0))
    }

    fn compile(self, selection: &str) -> Result<Vec<Module>> {
        let artifacts = cargo::build(&[
            selection,
            "--locked",
            "--manifest-path",
            MANIFEST,
            "--target",
            WASM_TARGET,
            "--profile",
            self.profile(),
        ])?;
        let suffix = self.profile().trim_start_matches("opt-");
        let mut modules = Vec::new();
        for artifact in artifacts {
            let mut files = artifact.filenames.into_iter();
            if let Some(path) = files.find(|file| file.extension() == Some("wasm")) {
                modules.push(Module {
                    name: format!("{}.{suffix}", artifact.target.name),
                    path: path.into(),
                });
            }
        }
        ensure!(!modules.is_empty(), "cargo built no wasm for {selection}");
        modules.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(modules)
    }
}
