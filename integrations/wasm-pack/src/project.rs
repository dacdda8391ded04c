//! The crate that a `pkg/` folder is built from, and its settings for one of wasm-pack's profiles.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use inline_opt_config::{Config, Settings};
use inline_opt_driver::{
    Console, Failure, Files, PROFILING, SettingsFlags, Workspace, check_wasm_opt_arguments, shown,
};

pub(crate) struct Project {
    workspace: Workspace,
    package: Package,
    /// The profile of the settings.
    profile: String,
    /// Set when we run the build, and so can make cargo keep the names.
    builds_with: Option<String>,
}

impl Project {
    pub fn new(manifest: &Path, profile: &str) -> Result<Self, Failure> {
        let workspace = Workspace::of(manifest)?;
        let Some(package) = workspace.package_of(manifest).cloned() else {
            return Err(Failure::WrongCall(format!(
                "{} is a workspace's manifest, with no package; name the member that wasm-pack builds",
                shown(manifest)
            )));
        };
        Ok(Self::of(workspace, package, profile))
    }

    /// `--out-dir` may point into another package, so one that builds a module of the right name
    /// beats a nearer one.
    pub fn maker_of(
        modules: &[PathBuf],
        manifests: impl Iterator<Item = PathBuf>,
        profile: &str,
    ) -> Result<Self, Failure> {
        let mut nearest = None;
        for manifest in manifests {
            let workspace = Workspace::of(&manifest)?;
            if let Some(maker) = modules
                .iter()
                .find_map(|it| workspace.maker_of(it))
                .cloned()
            {
                return Ok(Self::of(workspace, maker, profile));
            }
            if let Some(package) = workspace.package_of(&manifest).cloned() {
                nearest.get_or_insert(Self::of(workspace, package, profile));
            }
        }
        nearest.ok_or_else(|| {
            Failure::WrongCall(format!(
                "found no crate for {}; give its Cargo.toml with `--manifest-path`, or run `inline-opt` on the file",
                modules[0].display()
            ))
        })
    }

    fn of(workspace: Workspace, package: Package, profile: &str) -> Self {
        Self {
            workspace,
            package,
            profile: profile.to_owned(),
            builds_with: None,
        }
    }

    /// For a build that we run, with this cargo profile.
    pub fn built_with(self, cargo_profile: &str) -> Self {
        Self {
            builds_with: Some(cargo_profile.to_owned()),
            ..self
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// The module that a build of ours has linked, under cargo's `folder` for the target.
    pub fn linked_module(&self, folder: &Path) -> Option<PathBuf> {
        let profile = match self.builds_with.as_deref()? {
            "dev" | "test" => "debug",
            "bench" => "release",
            name => name,
        };
        let library = self.package.targets.iter().find(|it| it.is_cdylib())?;
        let name = library.name.replace('-', "_") + ".wasm";
        Some(folder.join(profile).join(name)).filter(|it| it.is_file())
    }

    pub fn target_dir(&self) -> &Path {
        self.workspace.metadata.target_directory.as_std_path()
    }

    /// Set if cargo's profile strips names: the value of its `--config` that keeps them.
    pub fn override_of_strip(&self) -> Option<String> {
        let likely = self.workspace.cargo_profile(&self.profile);
        let profile = self.builds_with.as_deref().unwrap_or(likely);
        self.workspace.override_of_strip(&self.package, profile)
    }

    pub fn advice_on_strip(&self) -> Option<String> {
        let advice = self.workspace.advice_on_strip(&self.package, &self.profile);
        advice.filter(|_| self.builds_with.is_none())
    }

    pub fn settings(&self, flags: &SettingsFlags, console: &Console) -> Result<Settings, Failure> {
        let (workspace, profile) = (&self.workspace, &*self.profile);
        let mut config = Config::default();
        if self.override_of_strip().is_some() {
            config.add_file("cargo's profile", "names = 'strip'")?;
        }
        if profile == PROFILING {
            // Above the release table that it inherits, and below the user's own for profiling.
            config.add_file("a profiling build", "profile.profiling.names = 'keep'")?;
        }
        workspace.add_settings(&mut config, Some(&self.package), profile)?;
        flags.add_to(&mut config)?;
        if !workspace.knows(profile) {
            return Err(Workspace::no_such_profile(profile));
        }
        for warning in workspace.ignored_settings(&config, Some(&self.package)) {
            console.warning(&warning);
        }
        Ok(config.settings(Some(profile)))
    }

    /// The files that `settings` come from, and the profile that they name.
    pub fn files(&self, flags: &SettingsFlags, settings: &Settings) -> Result<Files, Failure> {
        let mut files = Files::default();
        self.workspace.add_files(&mut files)?;
        flags.add_files(settings, &mut files)?;
        Ok(files)
    }

    /// Refuses to skip a wasm-opt step that does more than optimize. `table` is wasm-pack's name
    /// for the profile.
    pub fn check_wasm_opt_step(&self, table: &str) -> Result<(), Failure> {
        let step = &self.package.metadata["wasm-pack"]["profile"][table]["wasm-opt"];
        let args = step.as_array().into_iter().flatten();
        let args = Vec::from_iter(args.filter_map(|arg| arg.as_str()).map(OsString::from));
        check_wasm_opt_arguments(&args).map_err(|failure| {
            Failure::WrongCall(format!(
                "`[package.metadata.wasm-pack.profile.{table}]` has a wasm-opt step that this build would skip: {failure}"
            ))
        })
    }
}
