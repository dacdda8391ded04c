//! How a command ends.

use std::panic::{self, UnwindSafe};
use std::process::ExitCode;
use std::sync::OnceLock;

use inline_opt_core::Error;

use crate::text::printable;
use crate::{Failure, terminal};

/// The body of a `main`: runs `command`, and reports how it ended.
///
/// It sets the process's panic hook, so that even a bug ends as a failed job.
pub fn exit_status(command: impl FnOnce() -> Result<(), Failure> + UnwindSafe) -> ExitCode {
    // Only record the panic here. The core turns its panics into errors, to which we add the source
    // location below.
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
