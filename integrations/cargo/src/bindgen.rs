//! Runs wasm-bindgen, which must see a module before any optimizer does.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use inline_opt_driver::train::{GlueFiles, read_files, write_beside};
use inline_opt_driver::{Console, Failure, Files, Role, sections, shown};
use serde::Deserialize;

use crate::build::Module;
use crate::plan::Plan;

const PROGRAM: &str = "wasm-bindgen";
const KEEP_DEBUG: &str = "--keep-debug";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "For a package that uses wasm-bindgen")]
pub(crate) struct BindgenFlags {
    /// Write the glue for bundler (the default), web, nodejs, no-modules or deno
    #[arg(long, value_name = "KIND")]
    bindgen_target: Option<String>,
    /// Pass one more argument to wasm-bindgen (repeatable)
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    bindgen_arg: Vec<OsString>,
}

/// The files that wasm-bindgen wrote beside the module.
pub(crate) struct Glue {
    /// The name by which they load the module.
    pub module_name: PathBuf,
    pub files: GlueFiles,
}

pub(crate) fn is_needed(wasm: &[u8]) -> bool {
    sections::has(wasm, "__wasm_bindgen_unstable")
}

impl BindgenFlags {
    /// Processes `wasm`, which stands for `module`, and returns it with its glue. No file is left behind.
    pub fn run(
        &self,
        plan: &Plan,
        module: &Module<'_>,
        wasm: &[u8],
        console: &Console,
    ) -> Result<(Vec<u8>, Glue), Failure> {
        let cannot_run = |error| Failure::Job(format!("cannot run {PROGRAM}: {error}"));
        let folder = tempfile::tempdir().map_err(cannot_run)?;
        // The glue is named after the file.
        let source = tempfile::tempdir().map_err(cannot_run)?;
        let copy = source
            .path()
            .join(module.path.file_name().unwrap_or_default());
        fs::write(&copy, wasm).map_err(cannot_run)?;
        let mut command = Command::new(PROGRAM);
        command.arg(&copy).arg("--out-dir").arg(folder.path());
        if let Some(target) = &self.bindgen_target {
            command.args(["--target", target]);
        }
        command.args(&self.bindgen_arg);
        let keeps_dwarf = plan.output.wants_dwarf(&module.member.settings)
            && sections::has(wasm, sections::DWARF_SECTION);
        if keeps_dwarf && !self.bindgen_arg.iter().any(|it| it == KEEP_DEBUG) {
            command.arg(KEEP_DEBUG);
        }
        // The program itself refuses a schema that it can't read. Several releases may share one.
        let advice = || advice_on_version(plan, &module.member.package.name);
        let finished = console.run(&mut command);
        let finished =
            finished.map_err(|error| advice().map_or(cannot_run(error), Failure::Job))?;
        let input = shown(&module.path);
        if !finished.succeeded {
            let message = format!("{PROGRAM} failed on {input}, so that was not optimized");
            let lines = Vec::from_iter([message].into_iter().chain(advice()));
            return Err(finished.failure(&lines.join("\n")));
        }

        let mut files = read_files(folder.path()).map_err(cannot_run)?;
        let Some(index) = files.iter().position(|(path, _)| is_module(path)) else {
            let message = format!("{PROGRAM} wrote no module for {input}; check `--bindgen-arg`");
            return Err(Failure::Job(message));
        };
        let (module_name, wasm) = files.swap_remove(index);
        Ok((wasm, Glue { module_name, files }))
    }
}

fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "wasm")
}

impl Glue {
    /// Returns the path that the module takes in place of `planned`. Adds that to `files` in the
    /// same `role`, and the glue beside it.
    pub fn place(&self, planned: &Path, role: Role, files: &mut Files) -> Result<PathBuf, Failure> {
        let module = planned.with_file_name(&self.module_name);
        if module != planned {
            files.add(role, &module)?;
        }
        for (name, _) in &self.files {
            let role = match role {
                _ if is_module(name) => role,
                Role::Instrumented => Role::InstrumentedGlue,
                _ => Role::Glue,
            };
            files.add(role, &module.with_file_name(name))?;
        }
        Ok(module)
    }

    pub fn write_beside(&self, module: &Path) -> Result<(), Failure> {
        write_beside(module, &self.files)
    }
}

/// After a failure: what to install, unless the program has the version of the crate.
fn advice_on_version(plan: &Plan, package: &str) -> Option<String> {
    let Some(needed) = locked_version(plan) else {
        return Some(format!(
            "`{package}` uses {PROGRAM}, and Cargo.lock has no version of it; add the crate to the dependencies"
        ));
    };
    let problem = match Command::new(PROGRAM).arg("--version").output() {
        Ok(answer) => match String::from_utf8_lossy(&answer.stdout)
            .split_whitespace()
            .nth(1)
        {
            Some(found) if found == needed => return None,
            Some(found) => format!("the `{PROGRAM}` on PATH is {found}"),
            None => format!("the `{PROGRAM}` on PATH gives no version"),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => {
            format!("there is no `{PROGRAM}` on PATH")
        }
        Err(error) => format!("the `{PROGRAM}` on PATH does not run ({error})"),
    };
    Some(format!(
        "`{package}` uses {PROGRAM} {needed}, and {problem}; install the program with `cargo install wasm-bindgen-cli --version {needed}`"
    ))
}

fn locked_version(plan: &Plan) -> Option<String> {
    #[derive(Deserialize)]
    struct Lockfile {
        package: Vec<Locked>,
    }
    #[derive(Deserialize)]
    struct Locked {
        name: String,
        version: String,
    }

    let path = plan.workspace.metadata.workspace_root.join("Cargo.lock");
    let lockfile: Lockfile = toml::from_str(&fs::read_to_string(path).ok()?).ok()?;
    let locked = lockfile.package.into_iter().find(|it| it.name == PROGRAM);
    locked.map(|it| it.version)
}
