//! Why a command stopped, and the exit status that says so.

use std::panic::{self, UnwindSafe};
use std::process::ExitCode;
use std::sync::OnceLock;

use inline_opt_core::Error;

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
    Module { name: String, error: Error },
    /// A command of the user's failed, and its exit status becomes ours.
    #[error("{message}")]
    Command { message: String, status: u8 },
    /// Verifying found no difference, and could not run enough to say that there is none.
    #[error("{0}")]
    Inconclusive(String),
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
                error: Error::Settings(_),
                ..
            } => 2,
            Self::Job(_) | Self::Module { .. } => 1,
            Self::Inconclusive(_) => 3,
        }
    }
}

/// The body of a `main`: runs `command`, and reports how it ended.
///
/// It sets the process's panic hook, so that even a bug ends as a failed job.
pub fn exit_status(command: impl FnOnce() -> Result<(), Failure> + UnwindSafe) -> ExitCode {
    // The core turns its own panics into errors, which lack only the place. So nothing is printed yet.
    static FIRST_PANIC: OnceLock<(String, String)> = OnceLock::new();
    panic::set_hook(Box::new(|panic| {
        let what = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map(|at| format!(" at {at}"));
        FIRST_PANIC.get_or_init(|| (what.to_owned(), place.unwrap_or_default()));
    }));
    let result = panic::catch_unwind(command);
    let (what, place) = FIRST_PANIC.get().cloned().unwrap_or_default();
    let failure = match result {
        Ok(Ok(()) | Err(Failure::ClosedPipe)) => return ExitCode::SUCCESS,
        Ok(Err(Failure::Module {
            name,
            error: Error::Internal(what),
        })) => Failure::Module {
            name,
            error: Error::Internal(what + &place),
        },
        Ok(Err(failure)) => failure,
        Err(_) => Failure::Job(printable(&Error::Internal(what + &place).to_string())),
    };
    terminal::error(&failure.to_string());
    failure.status().into()
}
