//! Runs a command, and collects the counts of the instrumented modules that Node runs under it.

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use inline_opt_core::Profile;

use crate::{Failure, node};

/// What one run of a command gave.
#[derive(Debug)]
#[non_exhaustive]
pub struct Recording {
    pub profile: Profile,
    /// How many instances gave their counts.
    pub instances: usize,
    /// How many more were killed before they could.
    pub lost: usize,
    pub status: ExitStatus,
    program: String,
}

/// Runs `program` with this process's terminal. It may be anything that starts Node, or an
/// instrumented WASI command. `variables` are added to its environment.
///
/// It is an error if no instance gave counts. A command that fails may still have given some.
pub fn record(
    program: &OsStr,
    args: &[OsString],
    variables: &[(&str, &OsStr)],
) -> Result<Recording, Failure> {
    let run = |command: &mut Command| command.envs(variables.iter().copied()).status();
    collect(program, args, run, add_profile)
}

pub(crate) fn add_profile(sum: &mut Profile, bytes: &[u8]) -> Result<(), Failure> {
    Profile::from_bytes(bytes)
        .and_then(|profile| sum.merge(profile))
        .map_err(|error| Failure::Job(format!("cannot use an instance's profile: {error}")))
}

/// Has `run` start the command, then passes the words that each instance gave to `add`.
pub(crate) fn collect(
    program: &OsStr,
    args: &[OsString],
    run: impl FnOnce(&mut Command) -> io::Result<ExitStatus>,
    mut add: impl FnMut(&mut Profile, &[u8]) -> Result<(), Failure>,
) -> Result<Recording, Failure> {
    let cannot_collect = |error| Failure::Job(format!("cannot collect the counts: {error}"));
    let folder = tempfile::tempdir().map_err(cannot_collect)?;
    let command = node::command(program, folder.path(), "collect.cjs");
    let mut command = command.map_err(cannot_collect)?;
    command.args(args);
    let status = outlive_interrupt(|| run(&mut command)).map_err(|error| {
        let program = command.get_program().display();
        Failure::Job(format!("cannot run `{program}`: {error}"))
    })?;

    let mut recording = Recording {
        profile: Profile::default(),
        instances: 0,
        lost: 0,
        status,
        program: program.display().to_string(),
    };
    for entry in fs::read_dir(folder.path()).map_err(cannot_collect)? {
        let path = entry.map_err(cannot_collect)?.path();
        if path.extension().is_some_and(|it| it == "profile") {
            let bytes = fs::read(path).map_err(cannot_collect)?;
            if bytes.is_empty() {
                recording.lost += 1;
            } else {
                recording.instances += 1;
                add(&mut recording.profile, &bytes)?;
            }
        }
    }
    recording.check_counted()?;
    Ok(recording)
}

impl Recording {
    /// Fails, with the command's exit status, if the command did.
    pub fn check_status(&self, consequence: &str) -> Result<(), Failure> {
        if self.status.success() {
            return Ok(());
        }
        let code = self.status.code().and_then(|code| u8::try_from(code).ok());
        Err(Failure::Command {
            message: format!(
                "`{}` ended with {}; {consequence}",
                self.program, self.status
            ),
            status: code.unwrap_or(1),
        })
    }

    pub fn warning(&self) -> Option<String> {
        let (lost, all) = (self.lost, self.lost + self.instances);
        (lost > 0).then(|| format!("{lost} of {all} instances were killed, and gave no counts"))
    }

    fn check_counted(&self) -> Result<(), Failure> {
        if self.instances > 0 {
            return Ok(());
        }
        let problem = match self.lost {
            0 => {
                "nothing was recorded: no instrumented module ran on Node. The program must load the module that `inline-opt instrument` wrote"
            }
            _ => "nothing was recorded: the program was killed before it could write its counts",
        };
        self.check_status(problem)?;
        Err(Failure::Job(problem.to_owned()))
    }
}

/// Runs `wait` with Ctrl-C ignored. Ctrl-C is how a server's run ends, and it also reaches this
/// process, which has yet to save the counts.
pub(crate) fn outlive_interrupt<T>(wait: impl FnOnce() -> T) -> T {
    static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let is_fatal = Arc::new(AtomicBool::new(true));
        let interrupt = signal_hook::consts::SIGINT;
        signal_hook::flag::register_conditional_default(interrupt, Arc::clone(&is_fatal))
            .expect("SIGINT may be handled");
        is_fatal
    });
    IS_FATAL.store(false, Ordering::SeqCst);
    let result = wait();
    IS_FATAL.store(true, Ordering::SeqCst);
    result
}
