//! Decides what to build and with which settings, so that a mistake shows before the build does.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use cargo_metadata::Package;
use inline_opt_config::{Config, Settings};
use inline_opt_driver::profile::DEFAULT_TRIPLE;
use inline_opt_driver::{Console, Failure, OutputFlags, SettingsFlags, Workspace, build_script};

use crate::flags::CargoFlags;
use crate::members;

pub(crate) struct Plan {
    pub workspace: Workspace,
    pub profile: String,
    /// Triples, or paths of target specifications.
    pub targets: Vec<String>,
    pub target_dir: PathBuf,
    pub members: Vec<Member>,
    pub output: OutputFlags,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub package: Package,
    /// The layers that `settings` was merged from.
    pub config: Config,
    pub settings: Settings,
    /// Set if the profile strips names: what tells cargo to keep them.
    pub override_of_strip: Option<String>,
}

impl Plan {
    pub fn new(
        cargo: &CargoFlags,
        flags: &SettingsFlags,
        defaults: &Config,
        console: &Console,
    ) -> Result<Self, Failure> {
        let built_in = if cargo.release { "release" } else { "dev" };
        let profile = flags.profile.as_deref().unwrap_or(built_in);
        let here = env::current_dir().unwrap_or_default();
        let workspace = Workspace::read(&here, &cargo.common_args())?;

        let mut members = Vec::new();
        // Members share the workspace's tables, and one warning about each is enough.
        let mut warnings = BTreeSet::new();
        for package in members::selected(&workspace.metadata, cargo)? {
            let override_of_strip = workspace.override_of_strip(package, profile);
            let mut config = defaults.clone();
            if override_of_strip.is_some() {
                config.add_file("cargo's profile", "names = 'strip'\ndebug = 'strip'")?;
            }
            workspace.add_settings(&mut config, Some(package), profile)?;
            flags.add_to(&mut config)?;
            warnings.extend(workspace.ignored_settings(&config, Some(package)));
            members.push(Member {
                package: package.clone(),
                settings: config.settings(Some(profile)),
                config,
                override_of_strip,
            });
        }
        for warning in &warnings {
            console.warning(warning);
        }

        let target_dir = cargo.target_dir.clone().or_else(build_script::target_dir);
        Ok(Self {
            profile: profile.to_owned(),
            targets: targets(cargo, &workspace)?,
            target_dir: target_dir
                .unwrap_or_else(|| workspace.metadata.target_directory.clone().into()),
            members,
            output: OutputFlags::default(),
            workspace,
        })
    }
}

fn targets(flags: &CargoFlags, workspace: &Workspace) -> Result<Vec<String>, Failure> {
    let is_wasm = |target: &String| target.starts_with("wasm") || target.ends_with(".json");
    if let Some(target) = flags.target.iter().find(|target| !is_wasm(target)) {
        return Err(Failure::WrongCall(format!(
            "`{target}` is not a WebAssembly target; leave out `--target` to build for {DEFAULT_TRIPLE}"
        )));
    }
    let mut targets = flags.target.clone();
    if targets.is_empty() {
        // A native `build.target` is meant for other commands.
        targets.extend(workspace.default_targets().into_iter().filter(is_wasm));
    }
    if targets.is_empty() {
        targets.push(DEFAULT_TRIPLE.to_owned());
    }
    targets.sort();
    targets.dedup();
    Ok(targets)
}
