//! What is wrong with some settings, and where.

use std::fmt;

/// Displays as `inline.toml:3: unknown key ...; did you mean ...?`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The file's name, or the command-line argument.
    pub origin: String,
    /// Counted from 1. An argument has none.
    pub line: Option<usize>,
    /// The cause, then the remedy.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.origin, self.message),
            None => write!(f, "{}: {}", self.origin, self.message),
        }
    }
}

impl std::error::Error for Error {}
