//! Asks cargo about a workspace, and reads its packages' settings.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use cargo_metadata::{Metadata, MetadataCommand, Package};
use inline_opt_config::Config;

use crate::cargo_config::CargoConfig;
use crate::{Failure, Files, Role, read_included, read_settings_file, shown};

/// wasm-pack's name for a release build that keeps its names. Cargo need not know it.
pub const PROFILING: &str = "profiling";

pub struct Workspace {
    pub metadata: Metadata,
    pub(crate) cargo_config: CargoConfig,
}

impl Workspace {
    /// The workspace that cargo finds when it runs in the absolute folder `here`, with `args`.
    pub fn read(here: &Path, args: &[OsString]) -> Result<Self, Failure> {
        let answer = cargo("metadata")
            .current_dir(here)
            .args(args)
            .args(["--format-version=1", "--no-deps", "--color=never"])
            .output()
            .map_err(cannot_run_cargo)?;
        if !answer.status.success() {
            // With no dependencies to resolve, the cause is a missing or malformed manifest.
            let complaint = String::from_utf8_lossy(&answer.stderr);
            let complaint = complaint.trim_start_matches("error: ").trim_end();
            return Err(Failure::WrongCall(complaint.to_owned()));
        }
        let metadata = MetadataCommand::parse(String::from_utf8_lossy(&answer.stdout))
            .map_err(|error| Failure::Job(format!("cannot read cargo's metadata: {error}")))?;
        let cargo_config = CargoConfig::read(&root_manifest(&metadata), here)?;
        Ok(Self {
            metadata,
            cargo_config,
        })
    }

    /// The workspace of `manifest`, as a tool that runs cargo in its folder sees it.
    pub fn of(manifest: &Path) -> Result<Self, Failure> {
        let manifest = fs::canonicalize(manifest).map_err(|error| {
            Failure::WrongCall(format!("cannot read {}: {error}", manifest.display()))
        })?;
        let folder = manifest.parent().unwrap_or(&manifest);
        let name = manifest.file_name().unwrap_or_default();
        Self::read(folder, &["--manifest-path".into(), name.into()])
    }

    pub fn root_manifest(&self) -> PathBuf {
        root_manifest(&self.metadata)
    }

    /// Adds the manifests, the lockfile and cargo's configuration.
    pub fn add_files(&self, files: &mut Files) -> Result<(), Failure> {
        let manifests = self.metadata.packages.iter().map(|it| &it.manifest_path);
        files.add_all(Role::Settings, manifests)?;
        files.add_all(Role::Settings, &self.cargo_config.paths)?;
        files.add(Role::Settings, &self.root_manifest().with_extension("lock"))
    }

    /// `None` for the manifest of a virtual workspace.
    pub fn package_of(&self, manifest: &Path) -> Option<&Package> {
        let wanted = fs::canonicalize(manifest).ok()?;
        let is_its = |it: &&Package| fs::canonicalize(&it.manifest_path).is_ok_and(|p| p == wanted);
        self.metadata.packages.iter().find(is_its)
    }

    /// The member that builds `module`, going by the file's name.
    pub fn maker_of(&self, module: &Path) -> Option<&Package> {
        let stem = module.file_stem()?.to_str()?;
        let stem = stem.strip_suffix("_bg").unwrap_or(stem);
        let is_hash = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        // Trunk adds a hash to the name.
        let unhashed = stem.rsplit_once('-').filter(|(_, end)| is_hash(end));
        let mut names = [stem].into_iter().chain(unhashed.map(|(name, _)| name));
        names.find_map(|name| {
            let name = name.replace('-', "_");
            let mut makers = self.metadata.packages.iter().filter(|package| {
                let targets = package.targets.iter().map(|target| &target.name);
                let mut own = targets.chain([&*package.name]);
                own.any(|own| own.replace('-', "_") == name)
            });
            makers.next().filter(|_| makers.next().is_none())
        })
    }

    /// The value of `build.target` in cargo's configuration.
    pub fn default_targets(&self) -> Vec<String> {
        self.cargo_config.targets()
    }

    /// Whether we found the profile's definition. Cargo may know profiles that we missed.
    pub fn declares(&self, profile: &str) -> bool {
        let profiles = self.cargo_config.profiles(profile);
        matches!(profiles.lineage(profile)[0], "dev" | "release")
    }

    /// The `rustflags`, and any `linker=PATH`, in cargo's configuration that may apply to `target`.
    pub(crate) fn link_settings(&self, target: &str) -> Vec<String> {
        self.cargo_config.link_settings(target)
    }

    /// Whether `profile` is one that cargo or wasm-pack builds with.
    pub fn knows(&self, profile: &str) -> bool {
        profile == PROFILING || self.declares(profile)
    }

    /// The profile that cargo builds with, for one that it or wasm-pack knows.
    pub fn cargo_profile<'a>(&self, profile: &'a str) -> &'a str {
        match profile {
            PROFILING if !self.declares(profile) => "release",
            _ => profile,
        }
    }

    pub fn no_such_profile(profile: &str) -> Failure {
        Failure::WrongCall(format!(
            "cargo has no profile `{profile}`; declare it with `[profile.{profile}]` and `inherits = \"release\"`"
        ))
    }

    /// Advice for when a glob matched nothing in a module that another tool had cargo build: the
    /// profile may have stripped the names.
    pub fn advice_on_strip(&self, package: &Package, profile: &str) -> Option<String> {
        let profile = self.cargo_profile(profile);
        self.override_of_strip(package, profile)?;
        Some(format!(
            "cargo's profile `{profile}` strips the names that globs match; set `strip = \"debuginfo\"` there, and `names = \"strip\"` in the settings"
        ))
    }

    /// If `profile` strips the package's names: the value of cargo's `--config` that keeps them.
    pub fn override_of_strip(&self, package: &Package, profile: &str) -> Option<String> {
        let profiles = self.cargo_config.profiles(profile);
        let lineage = profiles.lineage(profile);
        let spec = self.cargo_config.strips_names(&lineage, package)?;
        // For a debug file too. It doesn't depend on the flag, since `strip` changes symbols' hashes.
        let level = if self.asks_for_dwarf(profile) {
            "none"
        } else {
            "debuginfo"
        };
        Some(format!(
            "profile.{profile}.package.{spec:?}.strip='{level}'"
        ))
    }

    /// Whether the user has turned on `debug` for cargo's `profile`.
    pub fn asks_for_dwarf(&self, profile: &str) -> bool {
        let profiles = self.cargo_config.profiles(profile);
        self.cargo_config.asks_for_dwarf(&profiles.lineage(profile))
    }

    /// The runners in cargo's configuration: each one's key, words and folder, the strongest first.
    pub fn runners(&self) -> impl Iterator<Item = (&str, Vec<OsString>, &Path)> {
        self.cargo_config.runners()
    }

    /// The target folder for a build that overrides `strip`. In cargo's usual folder, it would
    /// replace the stripped module with an unstripped one.
    pub fn folder_for_override(target_dir: &Path) -> PathBuf {
        target_dir.join("inline-opt").join("build")
    }

    /// Adds the workspace's table, the package's, and the profiles that cargo knows.
    pub fn add_settings(
        &self,
        config: &mut Config,
        package: Option<&Package>,
        profile: &str,
    ) -> Result<(), Failure> {
        let root = self.root_manifest();
        config.read_includes_with(read_included);
        config.add_workspace(&shown(&root), &read_settings_file(&root)?)?;
        if let Some(package) = package {
            let manifest = package.manifest_path.as_std_path();
            config.add_package(&shown(manifest), &read_settings_file(manifest)?)?;
        }
        config.profiles = self.cargo_config.profiles(profile);
        if config.profiles.lineage(PROFILING).len() == 1 {
            config.profiles.declare(PROFILING, "release");
        }
        Ok(())
    }

    /// Warnings about settings that no build of `package` reads. `config` holds the settings that
    /// are read.
    pub fn ignored_settings(&self, config: &Config, package: Option<&Package>) -> Vec<String> {
        let own = package.map(|it| it.manifest_path.clone().into_std_path_buf());
        let tables = config.unreachable_tables();
        let tables = tables.iter().map(ToString::to_string);
        let manifests = own.into_iter().chain([self.root_manifest()]);
        tables.chain(unread_files(config, manifests)).collect()
    }
}

/// A warning for each `inline.toml` that lies beside one of `manifests`, and that `config` lacks.
pub(crate) fn unread_files(
    config: &Config,
    manifests: impl IntoIterator<Item = PathBuf>,
) -> Vec<String> {
    let beside = |manifest: PathBuf| fs::canonicalize(manifest.with_file_name("inline.toml")).ok();
    let mut files: BTreeSet<_> = manifests.into_iter().filter_map(beside).collect();
    for read in config.files().iter().flat_map(fs::canonicalize) {
        files.remove(&read);
    }
    let unread = files.iter().map(|file| {
        let file = shown(file);
        format!("{file} is not read: move its settings under `[package.metadata.inline]` in Cargo.toml, or name it with `--config`")
    });
    unread.collect()
}

fn root_manifest(metadata: &Metadata) -> PathBuf {
    metadata.workspace_root.as_std_path().join("Cargo.toml")
}

/// The cargo that ran us, so that the toolchain stays the same.
pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(subcommand);
    cargo
}

pub fn cannot_run_cargo(error: io::Error) -> Failure {
    Failure::Job(format!("cannot run cargo: {error}"))
}
