//! Has another tool call this program back, under the name of a program that the tool starts.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs, io, iter};

use inline_opt_driver::Failure;
use inline_opt_driver::wasm_opt::link_program;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub(super) const RUNNER: &str = "inline-opt-runner";
pub(super) const WEB_DRIVER: &str = "inline-opt-web-driver";
pub(super) const JAVASCRIPT_ENGINES: [&str; 2] = ["node", "deno"];

/// Holds the hook's folder.
const VARIABLE: &str = "INLINE_OPT_HOOK";
const ERRAND: &str = "errand.json";

/// The variables that a hook has changed, each with its value before.
type Saved = Vec<(String, Option<OsString>)>;

/// A folder with links to this program. Keep it until the tool has ended.
pub(super) struct Hook(TempDir);

/// The callback's side.
pub(super) struct Called<'a> {
    pub name: &'a OsStr,
    pub args: &'a [OsString],
    folder: PathBuf,
    saved: Saved,
}

/// Whether a process with these arguments was started through a hook.
pub(crate) fn is_hook(args: &[OsString]) -> bool {
    let name = args.first().and_then(|it| Path::new(it).file_stem());
    let mut names = JAVASCRIPT_ENGINES.iter().chain(&[RUNNER, WEB_DRIVER]);
    env::var_os(VARIABLE).is_some() && names.any(|it| name == Some(it.as_ref()))
}

impl Hook {
    pub fn new(names: &[&str]) -> Result<Self, Failure> {
        let make = || {
            let hook = Self(TempDir::with_prefix("inline-opt-")?);
            for name in names {
                link_program(
                    &env::current_exe()?,
                    &hook.path(&format!("{name}{EXE_SUFFIX}")),
                )?;
            }
            Ok(hook)
        };
        make().map_err(cannot_prepare)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Puts the links first on the tool's PATH, and sets `variables`. The callback gets `errand`.
    pub fn attach(
        &self,
        tool: &mut Command,
        mut variables: Vec<(String, OsString)>,
        errand: &impl Serialize,
    ) -> Result<(), Failure> {
        variables.push((VARIABLE.to_owned(), self.0.path().into()));
        let with_value = |(name, _): &(String, _)| (name.clone(), variable_of(tool, name));
        let saved: Saved = variables.iter().map(with_value).collect();
        let path = variable_of(tool, "PATH").unwrap_or_default();
        let path = env::join_paths(iter::once(self.0.path().into()).chain(env::split_paths(&path)));
        let path = path.map_err(|error| cannot_prepare(io::Error::other(error)))?;
        tool.envs(variables).env("PATH", path);
        let json = serde_json::to_vec(&(saved, errand)).map_err(io::Error::from);
        (json.and_then(|json| fs::write(self.path(ERRAND), json))).map_err(cannot_prepare)
    }
}

impl<'a> Called<'a> {
    /// `words` are the process's arguments, with its name.
    pub fn read<T: DeserializeOwned>(words: &'a [OsString]) -> Result<(Self, T), Failure> {
        let folder = PathBuf::from(env::var_os(VARIABLE).unwrap_or_default());
        let read = || io::Result::Ok(serde_json::from_slice(&fs::read(folder.join(ERRAND))?)?);
        let (saved, errand) = read().map_err(cannot_prepare)?;
        let called = Self {
            name: Path::new(&words[0]).file_stem().unwrap_or_default(),
            args: &words[1..],
            folder,
            saved,
        };
        Ok((called, errand))
    }

    /// `program`, in the environment that it would have had without the hook.
    pub fn command(&self, program: &OsStr) -> Command {
        let mut command = Command::new(program);
        for (name, value) in &self.saved {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let others = env::split_paths(&path).filter(|it| *it != self.folder);
        command.env(
            "PATH",
            env::join_paths(others).expect("they were joined before"),
        );
        command
    }

    /// A folder that lasts until the tool has ended.
    pub fn scratch(&self) -> Result<PathBuf, Failure> {
        let folder = tempfile::tempdir_in(&self.folder);
        folder.map(TempDir::keep).map_err(cannot_prepare)
    }
}

/// The value that `command` will see.
pub(super) fn variable_of(command: &Command, name: &str) -> Option<OsString> {
    match command.get_envs().find(|it| it.0 == name) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => env::var_os(name),
    }
}

/// Becomes `command`, so that signals reach it and its exit status is ours.
pub(super) fn hand_over(command: &mut Command) -> Result<(), Failure> {
    #[cfg(unix)]
    let ended: io::Result<ExitStatus> = Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let ended = command.status();
    conclude(command, ended)
}

/// Fails, with the same exit status, unless `command` has succeeded.
pub(super) fn conclude(command: &Command, ended: io::Result<ExitStatus>) -> Result<(), Failure> {
    let program = Path::new(command.get_program());
    let status = ended
        .map_err(|error| Failure::Job(format!("cannot run {}: {error}", program.display())))?;
    if status.success() {
        return Ok(());
    }
    let name = program.file_stem().unwrap_or_default().display();
    Err(Failure::Command {
        message: format!("{name} ended with {status}"),
        status: (status.code().and_then(|it| it.try_into().ok())).unwrap_or(1),
    })
}

pub(super) fn cannot_prepare(error: io::Error) -> Failure {
    Failure::Job(format!("cannot use the temporary folder: {error}"))
}
