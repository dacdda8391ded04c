//! Runs `wasm-pack build`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use inline_opt_config::Settings;
use inline_opt_driver::compiler::{Compiler, Overrides};
use inline_opt_driver::profile::DEFAULT_TRIPLE;
use inline_opt_driver::train::{Built, read_files};
use inline_opt_driver::{Console, Failure, Input, Workspace, build_script, relocations, shortened};

use crate::dwarf;
use crate::flags::WasmPackFlags;
use crate::folder::{self, CommonFlags};
use crate::project::Project;

pub(crate) struct Builder<'a> {
    pub common: &'a CommonFlags,
    pub flags: &'a WasmPackFlags,
    /// The crate's.
    pub folder: PathBuf,
    pub project: Project,
    pub settings: Settings,
    pub console: &'a Console,
}

/// What a build wrote.
pub(crate) struct Package {
    pub modules: Vec<PathBuf>,
    /// The module that wasm-bindgen was given, if we need more of it than wasm-bindgen keeps.
    linked: Option<Input>,
}

impl Builder<'_> {
    pub fn out_dir(&self) -> PathBuf {
        shortened(&self.folder.join(&self.flags.out_dir)).to_owned()
    }

    pub fn compiler(&self) -> Compiler<'_> {
        Compiler {
            workspace: self.project.workspace(),
            here: &self.folder,
            target: DEFAULT_TRIPLE,
            cargo_profile: self.project.cargo_profile(),
            target_dir: build_script::target_dir().unwrap_or(self.project.target_dir().to_owned()),
            console: self.console,
        }
    }

    pub fn build(&self, overrides: Option<&Overrides<'_>>) -> Result<Package, Failure> {
        self.run(&self.flags.out_dir, overrides)
    }

    /// Leaves the package's folder alone. Returns the module's file name too.
    pub fn build_aside(
        &self,
        overrides: Option<&Overrides<'_>>,
    ) -> Result<(PathBuf, Built), Failure> {
        let unreadable = |error| Failure::Job(format!("cannot keep wasm-pack's files: {error}"));
        let scratch = tempfile::tempdir().map_err(unreadable)?;
        let mut package = self.run(scratch.path(), overrides)?;
        let module = package.modules.remove(0);
        let name = PathBuf::from(module.file_name().unwrap_or_default());
        let mut input = Input::read(&module)?;
        input.name = self.out_dir().join(&name).display().to_string();
        self.prepare(&package, &module, &mut input);
        let mut glue = read_files(scratch.path()).map_err(unreadable)?;
        glue.retain(|it| it.0 != name);
        Ok((name, Built { input, glue }))
    }

    /// Gives the module at `path` back what wasm-bindgen has dropped.
    pub fn prepare(&self, package: &Package, path: &Path, input: &mut Input) {
        let linked = package.linked.as_ref();
        if self.common.output.wants_dwarf(&self.settings) {
            let args = self.flags.bindgen_args(&self.project);
            dwarf::restore(path, input, linked, &args, self.console);
        }
        if let Some(linked) = linked.filter(|_| self.relocates()) {
            input.attach_relocations(&linked.wasm);
        }
    }

    fn relocates(&self) -> bool {
        relocations::are_wanted(self.project.workspace(), &self.settings, DEFAULT_TRIPLE)
    }

    fn run(&self, out_dir: &Path, overrides: Option<&Overrides<'_>>) -> Result<Package, Failure> {
        let (project, relocates) = (&self.project, self.relocates());
        let (mut command, target_dir) = self.command(out_dir, relocates, overrides);
        let finished = self.console.run(&mut command);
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
        let given = self.flags.target_dir().filter(|_| overrides.is_none());
        let target_dir = given.map(|it| self.folder.join(it)).or(target_dir);
        let target_dir = target_dir.as_deref().unwrap_or(project.target_dir());
        let linked = project.linked_module(&target_dir.join(DEFAULT_TRIPLE));
        let linked = linked.filter(|_| relocates || self.common.output.wants_dwarf(&self.settings));
        Ok(Package {
            modules: folder::modules(shortened(&self.folder.join(out_dir)))?,
            linked: linked.map(|it| Input::read(&it)).transpose()?,
        })
    }

    /// Also returns the target folder that it is given, if any.
    fn command(
        &self,
        out_dir: &Path,
        relocates: bool,
        overrides: Option<&Overrides<'_>>,
    ) -> (Command, Option<PathBuf>) {
        let project = &self.project;
        let mut command = Command::new("wasm-pack");
        command.args(self.common.run.quiet.then_some("--quiet"));
        command
            .args(["build", "--no-opt"])
            .args(self.flags.args(out_dir));
        if let Some(profile) = &self.common.settings.profile {
            command.args(["--profile", profile]);
        }
        command.arg(&self.folder).arg("--");
        match overrides {
            Some(_) => command.args(self.flags.cargo_args_elsewhere()),
            None => command.args(self.flags.cargo_args()),
        };

        let mut target_dir = build_script::target_dir();
        if let Some(keep_names) = project.override_of_strip() {
            command.args(["--config", &keep_names]);
            target_dir.get_or_insert(Workspace::folder_for_override(project.target_dir()));
        }
        build_script::shield(&mut command);
        if relocates {
            relocations::request(&mut command, project.workspace(), DEFAULT_TRIPLE);
            target_dir.get_or_insert(Workspace::folder_for_override(project.target_dir()));
        }
        if let Some(overrides) = overrides {
            overrides.apply(&mut command);
            target_dir = Some(overrides.target_dir());
        }
        // As a variable, it yields to a `--target-dir` among cargo's arguments.
        command.envs(target_dir.iter().map(|folder| ("CARGO_TARGET_DIR", folder)));
        (command, target_dir)
    }
}
