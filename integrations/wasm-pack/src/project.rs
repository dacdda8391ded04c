//! The crate that a `pkg/` folder is built from, and its settings for one of wasm-pack's profiles.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use inline_opt_config::Settings;
use inline_opt_driver::profile::{DEFAULT_TRIPLE, default_path};
use inline_opt_driver::wasm_opt::keeps_names_and_dwarf;
use inline_opt_driver::{
    Console, Failure, Files, OutputFlags, PROFILING, SettingsFlags, Workspace,
    check_wasm_opt_arguments, shown,
};

pub(crate) struct Project {
    workspace: Workspace,
    package: Package,
    /// The profile of the settings.
    profile: String,
    /// Set when we run the build, and so can make cargo keep the names.
    builds_with: Option<String>,
    /// wasm-pack's name for the profile.
    table: &'static str,
    /// wasm-pack makes none, so the user has added it, and `debug` stays `keep` by default.
    pub has_source_map: bool,
    /// The `--out-name` of a build that we run.
    pub out_name: Option<String>,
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
            has_source_map: false,
            out_name: None,
            table: (["dev", "release", PROFILING].into_iter())
                .find(|it| *it == profile)
                .unwrap_or("custom"),
        }
    }

    /// For a build that we run, with this cargo profile.
    pub fn built_with(self, cargo_profile: &str, table: &'static str) -> Self {
        Self {
            builds_with: Some(cargo_profile.to_owned()),
            table,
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

    /// Where `train` keeps the profile if the settings name no file.
    pub fn default_profile(&self) -> Option<PathBuf> {
        let library = self.package.targets.iter().find(|it| it.is_cdylib())?;
        Some(default_path(
            &self.package,
            library,
            DEFAULT_TRIPLE,
            self.cargo_profile(),
        ))
    }

    pub fn target_dir(&self) -> &Path {
        self.workspace.metadata.target_directory.as_std_path()
    }

    /// Set if cargo's profile strips names: the value of its `--config` that keeps them.
    pub fn override_of_strip(&self) -> Option<String> {
        self.workspace
            .override_of_strip(&self.package, self.cargo_profile())
    }

    pub fn cargo_profile(&self) -> &str {
        let likely = self.workspace.cargo_profile(&self.profile);
        self.builds_with.as_deref().unwrap_or(likely)
    }

    /// Whether the user has turned on `debug` for cargo's profile.
    pub fn asks_for_dwarf(&self) -> bool {
        self.workspace.asks_for_dwarf(self.cargo_profile())
    }

    /// A key under `wasm-bindgen` in wasm-pack's own table for the profile.
    pub fn bindgen_switch(&self, key: &str) -> Option<bool> {
        let profiles = &self.package.metadata["wasm-pack"]["profile"];
        profiles[self.table]["wasm-bindgen"][key].as_bool()
    }

    /// Whether the names and the DWARF stay, as far as wasm-pack's own build would leave them.
    fn kept_by_default(&self) -> (bool, bool) {
        let by_wasm_opt = match (self.table, self.wasm_opt_args()) {
            (PROFILING, _) | ("dev", None) => (true, true),
            (_, Some(args)) => keeps_names_and_dwarf(&args).unwrap_or_default(),
            // Also with `wasm-opt = false`, which is how users make way for us.
            (_, None) => (false, false),
        };
        let bindgen_keeps = self.bindgen_switch("dwarf-debug-info") == Some(true);
        let keeps_dwarf = by_wasm_opt.1 && (bindgen_keeps || self.asks_for_dwarf());
        (by_wasm_opt.0, keeps_dwarf || self.has_source_map)
    }

    fn wasm_opt_args(&self) -> Option<Vec<OsString>> {
        let step = &self.package.metadata["wasm-pack"]["profile"][self.table]["wasm-opt"];
        let args = step.as_array()?.iter().filter_map(|arg| arg.as_str());
        Some(args.map(OsString::from).collect())
    }

    pub fn advice_on_strip(&self) -> Option<String> {
        let advice = self.workspace.advice_on_strip(&self.package, &self.profile);
        advice.filter(|_| self.builds_with.is_none())
    }

    pub fn settings(
        &self,
        flags: &SettingsFlags,
        output: &OutputFlags,
        console: &Console,
    ) -> Result<Settings, Failure> {
        let (workspace, profile) = (&self.workspace, &*self.profile);
        let mut config = output.defaults();
        let (keeps_names, keeps_dwarf) = self.kept_by_default();
        for (key, is_kept) in [("names", keeps_names), ("debug", keeps_dwarf)] {
            if !is_kept || self.override_of_strip().is_some() {
                config.add_file("wasm-pack's profile", &format!("{key} = 'strip'"))?;
            }
        }
        if profile == PROFILING && output.debug_out.is_none() {
            // Above the release table that it inherits, and below the user's own for profiling.
            config.add_file("a profiling build", "profile.profiling.names = 'keep'")?;
        }
        workspace.add_settings(&mut config, Some(&self.package), profile)?;
        flags.add_to(&mut config)?;
        if let Some(path) = self.default_profile().filter(|it| it.is_file()) {
            config.default_pgo(path);
        }
        if !workspace.knows(profile) {
            return Err(Workspace::no_such_profile(profile));
        }
        for warning in workspace.ignored_settings(&config, Some(&self.package)) {
            console.warning(&warning);
        }
        Ok(config.settings(Some(profile)))
    }

    /// The settings for `module`, one of a folder's `modules`. The default profile is of the crate's
    /// own module alone.
    pub fn settings_for(
        &self,
        module: &Path,
        modules: &[PathBuf],
        settings: &Settings,
    ) -> Settings {
        let mut settings = settings.clone();
        if settings.pgo == self.default_profile() && self.own_module(modules) != Some(module) {
            settings.pgo = None;
        }
        settings
    }

    fn own_module<'a>(&self, modules: &'a [PathBuf]) -> Option<&'a Path> {
        let only = |fits: &dyn Fn(&str) -> bool| {
            let name_fits =
                |path: &&PathBuf| fits(&path.file_name().unwrap_or_default().to_string_lossy());
            let mut found = modules.iter().filter(name_fits);
            found.next().filter(|_| found.next().is_none())
        };
        let library = self.package.targets.iter().find(|it| it.is_cdylib())?;
        let stem = (self.out_name.clone()).unwrap_or_else(|| library.name.replace('-', "_"));
        // An `--out-name` that we were not told of may have renamed it.
        let own = only(&|name| name.strip_suffix("_bg.wasm") == Some(&stem))
            .or_else(|| only(&|name| name.ends_with("_bg.wasm")))
            .or_else(|| only(&|_| true));
        own.map(PathBuf::as_path)
    }

    /// The files that `settings` come from, and the profile that they name.
    pub fn files(&self, flags: &SettingsFlags, settings: &Settings) -> Result<Files, Failure> {
        let mut files = Files::default();
        self.workspace.add_files(&mut files)?;
        flags.add_files(settings, &mut files)?;
        Ok(files)
    }

    /// Refuses to skip a wasm-opt step that does more than optimize.
    pub fn check_wasm_opt_step(&self) -> Result<(), Failure> {
        let (args, table) = (self.wasm_opt_args().unwrap_or_default(), self.table);
        check_wasm_opt_arguments(&args).map_err(|failure| {
            Failure::WrongCall(format!(
                "`[package.metadata.wasm-pack.profile.{table}]` has a wasm-opt step that this build would skip: {failure}"
            ))
        })
    }
}
