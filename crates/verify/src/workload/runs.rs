//! The interface to whoever runs the command: a request for one run, and its result.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

/// Runs the command.
pub trait Runner {
    type Error;

    fn run(&self, trial: &Trial<'_>) -> Result<Run, Self::Error>;
}

pub struct Trial<'a> {
    /// The module that the command is given.
    pub given: &'a [u8],
    /// The form of it whose calls are to be logged. `None` for a component.
    pub traced: Option<Vec<u8>>,
    pub replay: Replay,
    /// After this the command is stopped.
    pub limit: Option<Duration>,
}

/// What happens to the times and random numbers that imports read.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Replay {
    Record,
    Play,
    Off,
}

pub struct Run {
    pub end: End,
    pub time: Duration,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Each instance's log of calls, in order of instantiation.
    pub logs: Vec<String>,
    /// A bit for each block that some instance ran, lowest first.
    pub reached: Vec<u8>,
    /// Some other module was compiled.
    pub loads_another: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    /// It ran or printed for much longer than the references did.
    Stopped,
}

/// A run of the module before optimizing.
pub struct Reference {
    pub run: Run,
    /// How far its frames were moved.
    pub shift: u32,
}

impl Run {
    /// The end of a failed command's stderr, which the user has not seen. Empty if it succeeded.
    pub(super) fn last_words(&self) -> String {
        const LINES: usize = 15;
        if matches!(self.end, End::Exited(status) if status.success()) {
            return String::new();
        }
        let text = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<_> = text.lines().filter(|it| !it.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LINES)..].iter();
        let quoted: String = last.map(|line| format!("\n  | {line:.200}")).collect();
        format!(
            "\n  the command failed, with {}{quoted}{}",
            self.end,
            crate::note_on_cap()
        )
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => match status.code() {
                Some(code) => write!(f, "status {code}"),
                None => status.fmt(f),
            },
            Self::Stopped => f.write_str("none: it went on for much longer, and was stopped"),
        }
    }
}
