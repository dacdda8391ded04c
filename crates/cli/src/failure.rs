//! Why a command stopped, and the exit status that says so.

use std::panic::{self, UnwindSafe};
use std::process::ExitCode;

use crate::terminal::{self, printable};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The call was right, and the work could not be done.
    #[error("{0}")]
    Job(String),
    #[error("{0}")]
    WrongCall(String),
    #[error(transparent)]
    Settings(#[from] inline_opt_config::Error),
    /// The optimizer refused the module called `name`.
    #[error("{name}: {}", printable(&error.to_string()))]
    Module {
        name: String,
        error: inline_opt_core::Error,
    },
    /// A command of the user's failed, and its exit status becomes ours.
    #[error("{message}")]
    Command { message: String, status: u8 },
    /// The reader has all that it wants, as in `| head`.
    #[error("the output's reader has gone")]
    ClosedPipe,
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Command { status, .. } => *status,
            Self::WrongCall(_)
            | Self::Settings(_)
            | Self::Module {
                error: inline_opt_core::Error::Settings(_),
                ..
            } => 2,
            Self::Job(_) | Self::Module { .. } => 1,
        }
    }
}

/// The body of a `main`: runs `command`, and reports how it ended.
///
/// It sets the process's panic hook, so that even a bug ends as a failed job.
pub fn exit_status(command: impl FnOnce() -> Result<(), Failure> + UnwindSafe) -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        let what = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map(|at| format!(" at {at}"));
        let bug = inline_opt_core::Error::Internal(what.to_owned() + &place.unwrap_or_default());
        terminal::error(&bug.to_string());
    }));
    match panic::catch_unwind(command) {
        Ok(Ok(()) | Err(Failure::ClosedPipe)) => ExitCode::SUCCESS,
        Ok(Err(failure)) => {
            terminal::error(&failure.to_string());
            failure.status().into()
        }
        Err(_) => ExitCode::FAILURE,
    }
}
