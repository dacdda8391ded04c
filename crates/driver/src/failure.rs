//! Why a command stopped, and the exit status that says so.

use inline_opt_core::Error;

use crate::text::printable;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The command line was valid, but the work could not be done.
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
    /// The output pipe was closed, as by `| head`. This counts as success.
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
