//! `wasm-pack-inline build [WASM-PACK BUILD FLAGS] [SETTINGS]`

use std::path::{Path, PathBuf};

use inline_opt_driver::compiler::Overrides;
use inline_opt_driver::{Console, Failure, Input, PROFILING, Written, nearest_manifest};

use crate::builder::Builder;
use crate::flags::WasmPackFlags;
use crate::folder::{self, CommonFlags};
use crate::project::Project;

#[derive(Debug, clap::Args)]
#[command(mut_arg("profile", |arg| arg.help("Build with this cargo profile, and use its table of settings")))]
pub(crate) struct Build {
    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    wasm_pack: WasmPackFlags,
}

/// One profile, by the name that each party has for it.
struct Profile<'a> {
    settings: &'a str,
    cargo: &'a str,
    wasm_pack: &'static str,
}

impl Build {
    pub fn run(&self, console: &Console) -> Result<Vec<Written>, Failure> {
        let builder = self.builder(console)?;
        let count =
            |overrides: &Overrides<'_>| Ok(builder.build_aside(Some(overrides))?.1.input.wasm);
        let steer = |overrides: &Overrides<'_>| builder.build(Some(overrides));
        let steered = builder.compiler().build(&builder.settings, count, steer)?;
        let package = steered.map_or_else(|| builder.build(None), Ok)?;
        let prepare = |path: &Path, input: &mut Input| builder.prepare(&package, path, input);
        let (project, settings, common) = (&builder.project, &builder.settings, &self.common);
        let written = folder::optimize(
            &package.modules,
            prepare,
            project,
            settings,
            common,
            console,
        )?;
        if !common.output.wants_dwarf(settings) && project.asks_for_dwarf() && !common.run.quiet {
            console.line("  the DWARF of cargo's `debug` is stripped; `--debug-out FILE` or `--set debug=keep` keeps it");
        }
        Ok(written)
    }

    /// Checks all that can be checked before a build.
    pub fn builder<'a>(&'a self, console: &'a Console) -> Result<Builder<'a>, Failure> {
        self.common.check()?;
        let profile = self.profile();
        let folder = self.crate_folder()?;
        let project = Project::new(&folder.join("Cargo.toml"), profile.settings)?;
        let mut project = project.built_with(profile.cargo, profile.wasm_pack);
        project.out_name = self.wasm_pack.out_name.clone();
        let settings = project.settings(&self.common.settings, &self.common.output, console)?;
        project.check_wasm_opt_step()?;
        self.common.check_files(&[], &project, &settings)?;
        Ok(Builder {
            common: &self.common,
            flags: &self.wasm_pack,
            folder,
            project,
            settings,
            console,
        })
    }

    fn profile(&self) -> Profile<'_> {
        let (settings, cargo, wasm_pack) = match self.common.settings.profile.as_deref() {
            Some(name) => (name, name, "custom"),
            None if self.wasm_pack.dev => ("dev", "dev", "dev"),
            None if self.wasm_pack.profiling => (PROFILING, "release", PROFILING),
            None => ("release", "release", "release"),
        };
        Profile {
            settings,
            cargo,
            wasm_pack,
        }
    }

    fn crate_folder(&self) -> Result<PathBuf, Failure> {
        let nearest = || Some(nearest_manifest(Path::new("."))?.parent()?.to_owned());
        let given = self.wasm_pack.crate_folder().map(Path::to_owned);
        given.or_else(nearest).ok_or_else(|| {
            let message =
                "there is no Cargo.toml in this folder or above it; give the crate's folder";
            Failure::WrongCall(message.to_owned())
        })
    }
}
