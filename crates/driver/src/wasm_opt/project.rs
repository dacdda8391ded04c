//! Finds the project that a module belongs to. A build tool tells wasm-opt nothing but paths.

use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use inline_opt_config::Config;

use super::manifests::{MANIFEST, may_have_settings};
use crate::workspace::unread_files;
use crate::{Failure, Files, Role, Workspace, read_included, read_settings_file, shown};

const SETTINGS: &str = "inline.toml";

pub(super) enum Project {
    Cargo(Box<Workspace>, Option<Box<Package>>),
    /// A Cargo.toml that leads to no settings.
    Manifest(PathBuf),
    File(PathBuf),
    None,
}

impl Project {
    /// Searches upwards from the module, then from the current folder. Tools often write into
    /// another package's folder, so a package that builds a module of this name beats a nearer one.
    pub fn find(module: &Path) -> Result<Self, Failure> {
        let mut files = Vec::from_iter([module, Path::new(".")].into_iter().filter_map(nearest));
        files.dedup();
        let needs_cargo = (files.iter()).any(|it| it.ends_with(MANIFEST) && may_have_settings(it));
        let mut nearest = None;
        for file in files {
            if !file.ends_with(MANIFEST) {
                nearest.get_or_insert(Self::File(file));
                continue;
            }
            if !needs_cargo {
                nearest.get_or_insert(Self::Manifest(file));
                continue;
            }
            let workspace = Workspace::of(&file)?;
            if let Some(maker) = workspace.maker_of(module).cloned() {
                return Ok(Self::Cargo(Box::new(workspace), Some(Box::new(maker))));
            }
            let package = workspace.package_of(&file).cloned().map(Box::new);
            nearest.get_or_insert(Self::Cargo(Box::new(workspace), package));
        }
        Ok(nearest.unwrap_or(Self::None))
    }

    pub fn add_settings(&self, config: &mut Config, profile: &str) -> Result<(), Failure> {
        match self {
            Self::Cargo(workspace, package) => {
                workspace.add_settings(config, package.as_deref(), profile)
            }
            Self::File(path) => {
                config.read_includes_with(read_included);
                Ok(config.add_file(&shown(path), &read_settings_file(path)?)?)
            }
            Self::Manifest(_) | Self::None => Ok(()),
        }
    }

    pub fn add_files(&self, files: &mut Files) -> Result<(), Failure> {
        match self {
            Self::Cargo(workspace, _) => workspace.add_files(files),
            Self::Manifest(path) | Self::File(path) => files.add(Role::Settings, path),
            Self::None => Ok(()),
        }
    }

    pub fn ignored_settings(&self, config: &Config, profile: &str) -> Vec<String> {
        match self {
            Self::Cargo(workspace, package) if workspace.knows(profile) => {
                workspace.ignored_settings(config, package.as_deref())
            }
            Self::Manifest(path) => unread_files(config, [path.clone()]),
            // `--profile` may name any table here, so warn of unknown ones only if none applies.
            _ if config.check_profile(profile).is_err() => {
                let tables = config.unreachable_tables();
                tables.iter().map(ToString::to_string).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn knows(&self, profile: &str) -> bool {
        matches!(self, Self::Cargo(workspace, _) if workspace.knows(profile))
    }

    pub fn advice_on_strip(&self, profile: &str) -> Option<String> {
        let Self::Cargo(workspace, Some(package)) = self else {
            return None;
        };
        workspace.advice_on_strip(package, profile)
    }

    /// The innermost file of settings, as messages show it.
    pub fn file(&self) -> Option<String> {
        match self {
            Self::Cargo(_, Some(package)) => Some(shown(package.manifest_path.as_std_path())),
            Self::Cargo(workspace, None) => Some(shown(&workspace.root_manifest())),
            Self::File(path) => Some(shown(path)),
            Self::Manifest(_) | Self::None => None,
        }
    }
}

/// A manifest comes first, so that `cargo inline-opt` would find the same settings.
fn nearest(start: &Path) -> Option<PathBuf> {
    let start = fs::canonicalize(start).ok()?;
    let in_folder = |folder: &Path| [MANIFEST, SETTINGS].map(|name| folder.join(name));
    start
        .ancestors()
        .flat_map(in_folder)
        .find(|it| it.is_file())
}
