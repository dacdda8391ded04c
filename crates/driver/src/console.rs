//! Where messages go: to the terminal, or back to the caller when used as a library.

use std::cell::RefCell;
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::{env, io, iter};

use crate::text::printable;
use crate::{Failure, Outcome, Written, terminal};

pub struct Console {
    /// The warnings so far, if they are not printed.
    kept: Option<RefCell<Vec<String>>>,
}

/// A program that has ended.
pub struct Finished {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    /// Empty if it went to the terminal.
    stderr: Vec<u8>,
}

impl Console {
    pub const TERMINAL: Self = Self { kept: None };

    /// Runs `work` on a console that prints nothing.
    pub fn silently(
        work: impl FnOnce(&Self) -> Result<Vec<Written>, Failure>,
    ) -> Result<Outcome, Failure> {
        let console = Self {
            kept: Some(RefCell::default()),
        };
        let mut modules = work(&console)?;
        for module in &mut modules {
            // Messages want a short path, and `include_bytes!` an absolute one.
            module.path = env::current_dir().unwrap_or_default().join(&module.path);
        }
        let warnings = console.kept.unwrap_or_default().into_inner();
        Ok(Outcome { modules, warnings })
    }

    pub fn is_terminal(&self) -> bool {
        self.kept.is_none()
    }

    pub fn warning(&self, message: &str) {
        match &self.kept {
            Some(kept) => kept.borrow_mut().push(printable(message)),
            None => terminal::warning(message),
        }
    }

    pub(crate) fn has_warned(&self) -> bool {
        (self.kept.as_ref()).map_or_else(terminal::has_warned, |kept| !kept.borrow().is_empty())
    }

    pub fn line(&self, text: &str) {
        if self.is_terminal() {
            terminal::line(text);
        }
    }

    /// Runs another program to its end. A terminal shows its stderr meanwhile.
    pub fn run(&self, command: &mut Command) -> io::Result<Finished> {
        if self.is_terminal() {
            command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        }
        let output = command.output()?;
        Ok(Finished {
            succeeded: output.status.success(),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

impl Finished {
    /// A failure with `message`, followed by the program's stderr if that was captured.
    pub fn failure(&self, message: &str) -> Failure {
        let words = String::from_utf8_lossy(&self.stderr);
        Failure::Job(format!("{message}\n{words}").trim_end().to_owned())
    }
}

/// Parses a library call's arguments, which lack the program's name.
pub fn parse_arguments<T: clap::Args>(
    args: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<T, Failure> {
    let args = iter::once(OsString::new()).chain(args.into_iter().map(Into::into));
    let command = T::augment_args(clap::Command::new("inline-opt")).disable_help_flag(true);
    let parsed = command.try_get_matches_from(args);
    let parsed = parsed.and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        Failure::WrongCall(cause.trim_start_matches("error: ").trim_end().to_owned())
    })
}
