//! Decides what to build and with which settings, so that a mistake shows before the build does.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::Package;
use inline_opt::{Failure, SettingsFlags, read_settings_file, terminal};
use inline_opt_config::{Config, Settings};

use crate::cargo_config::CargoConfig;
use crate::flags::CargoFlags;
use crate::paths::shown;
use crate::workspace;

const DEFAULT_TARGET: &str = "wasm32-unknown-unknown";

pub(crate) struct Plan {
    pub profile: String,
    /// Whether we found the profile's definition. Cargo has the last word.
    pub profile_is_declared: bool,
    /// Triples, or paths of target specifications.
    pub targets: Vec<String>,
    pub target_dir: PathBuf,
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub package: Package,
    pub settings: Settings,
    /// Set if the profile strips names: the package's key under `profile.NAME.package`.
    pub stripped_as: Option<String>,
}

impl Plan {
    pub fn new(cargo: &CargoFlags, flags: &SettingsFlags) -> Result<Self, Failure> {
        let built_in = if cargo.release { "release" } else { "dev" };
        let profile = flags.profile.as_deref().unwrap_or(built_in);
        let metadata = workspace::metadata(cargo)?;
        let root_manifest = metadata.workspace_root.as_std_path().join("Cargo.toml");
        let root_text = read_settings_file(&root_manifest)?;
        let cargo_config = CargoConfig::read(&root_manifest)?;
        let profiles = cargo_config.profiles(profile);
        let lineage = profiles.lineage(profile);

        let mut members = Vec::new();
        // Members share the workspace's tables, and one warning about each is enough.
        let mut warnings = BTreeSet::new();
        for package in workspace::selected(&metadata, cargo)? {
            let stripped_as = cargo_config.strips_names(&lineage, package);
            let manifest = package.manifest_path.as_std_path();
            let mut config = Config::default();
            if stripped_as.is_some() {
                config.add_file("cargo's profile", "names = 'strip'")?;
            }
            config.add_workspace(&shown(&root_manifest), &root_text)?;
            config.add_package(&shown(manifest), &read_settings_file(manifest)?)?;
            flags.add_to(&mut config)?;
            config.profiles = profiles.clone();
            warnings.extend(config.unreachable_tables().iter().map(ToString::to_string));
            members.push(Member {
                package: package.clone(),
                settings: config.settings(Some(profile)),
                stripped_as,
            });
        }
        for warning in &warnings {
            terminal::warning(warning);
        }

        let target_dir = cargo.target_dir.clone();
        Ok(Self {
            profile: profile.to_owned(),
            profile_is_declared: matches!(lineage[0], "dev" | "release"),
            targets: targets(cargo, &cargo_config)?,
            target_dir: target_dir.unwrap_or_else(|| metadata.target_directory.into()),
            members,
        })
    }
}

fn targets(flags: &CargoFlags, config: &CargoConfig) -> Result<Vec<String>, Failure> {
    let is_wasm = |target: &String| target.starts_with("wasm") || target.ends_with(".json");
    if let Some(target) = flags.target.iter().find(|target| !is_wasm(target)) {
        return Err(Failure::WrongCall(format!(
            "`{target}` is not a WebAssembly target; leave out `--target` to build for {DEFAULT_TARGET}"
        )));
    }
    let mut targets = flags.target.clone();
    if targets.is_empty() {
        // A native `build.target` is meant for other commands.
        targets.extend(config.targets().into_iter().filter(is_wasm));
    }
    if targets.is_empty() {
        targets.push(DEFAULT_TARGET.to_owned());
    }
    targets.sort();
    targets.dedup();
    Ok(targets)
}
