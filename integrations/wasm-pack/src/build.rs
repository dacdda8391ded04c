//! `wasm-pack-inline build [WASM-PACK BUILD FLAGS] [SETTINGS]`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use inline_opt_driver::{
    Console, Failure, Input, PROFILING, Workspace, Written, build_script, nearest_manifest,
    relocations, shortened,
};

use crate::dwarf;
use crate::flags::WasmPackFlags;
use crate::folder::{self, CommonFlags};
use crate::project::Project;

/// What wasm-pack builds for.
const TARGET: &str = "wasm32-unknown-unknown";

#[derive(Debug, clap::Args)]
#[command(mut_arg("profile", |arg| arg.help("Build with this cargo profile, and use its table of settings")))]
pub(crate) struct Build {
    #[command(flatten)]
    common: CommonFlags,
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
        self.common.check()?;
        let profile = self.profile();
        let folder = self.crate_folder()?;
        let project = Project::new(&folder.join("Cargo.toml"), profile.settings)?;
        let project = project.built_with(profile.cargo, profile.wasm_pack);
        let settings = project.settings(&self.common.settings, &self.common.output, console)?;
        project.check_wasm_opt_step()?;
        self.common.check_files(&[], &project, &settings)?;

        let relocates = relocations::are_wanted(project.workspace(), &settings, TARGET);
        let (mut command, target_dir) = self.wasm_pack_command(&folder, &project, relocates);
        let finished = console.run(&mut command);
        let finished = finished.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::Job(
                "there is no `wasm-pack` on PATH; install it with `cargo install wasm-pack`"
                    .to_owned(),
            ),
            _ => Failure::Job(format!("cannot run wasm-pack: {error}")),
        })?;
        if !finished.succeeded {
            return Err(finished.failure("`wasm-pack build` failed, so nothing was optimized"));
        }
        let modules = folder::modules(shortened(&folder.join(&self.wasm_pack.out_dir)))?;
        let target_dir = self
            .wasm_pack
            .target_dir()
            .map(|it| folder.join(it))
            .or(target_dir);
        let target_dir = target_dir.as_deref().unwrap_or(project.target_dir());
        let wants_dwarf = self.common.output.wants_dwarf(&settings);
        let linked = project.linked_module(&target_dir.join(TARGET));
        let linked = linked.filter(|_| relocates || wants_dwarf);
        let linked = linked.map(|it| Input::read(&it)).transpose()?;
        let prepare = |path: &Path, input: &mut Input| {
            if wants_dwarf {
                let args = self.wasm_pack.bindgen_args(&project);
                dwarf::restore(path, input, linked.as_ref(), &args, console);
            }
            if let Some(linked) = linked.as_ref().filter(|_| relocates) {
                input.attach_relocations(&linked.wasm);
            }
        };
        let written = folder::optimize(
            &modules,
            prepare,
            &project,
            &settings,
            &self.common,
            console,
        )?;
        if !wants_dwarf && project.asks_for_dwarf() && !self.common.run.quiet {
            console.line("  the DWARF of cargo's `debug` is stripped; `--debug-out FILE` or `--set debug=keep` keeps it");
        }
        Ok(written)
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

    /// Also returns the target folder that it is given, if any.
    fn wasm_pack_command(
        &self,
        folder: &Path,
        project: &Project,
        relocates: bool,
    ) -> (Command, Option<PathBuf>) {
        let mut command = Command::new("wasm-pack");
        command.args(self.common.run.quiet.then_some("--quiet"));
        command
            .args(["build", "--no-opt"])
            .args(self.wasm_pack.args());
        if let Some(profile) = &self.common.settings.profile {
            command.args(["--profile", profile]);
        }
        command
            .arg(folder)
            .arg("--")
            .args(self.wasm_pack.cargo_args());

        let mut target_dir = build_script::target_dir();
        if let Some(keep_names) = project.override_of_strip() {
            command.args(["--config", &keep_names]);
            target_dir.get_or_insert(Workspace::folder_for_override(project.target_dir()));
        }
        if relocates {
            relocations::request(&mut command, project.workspace(), TARGET);
            target_dir.get_or_insert(Workspace::folder_for_override(project.target_dir()));
        }
        // As a variable, it yields to a `--target-dir` among cargo's arguments.
        command.envs(target_dir.iter().map(|folder| ("CARGO_TARGET_DIR", folder)));
        build_script::shield(&mut command);
        (command, target_dir)
    }
}
