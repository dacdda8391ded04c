//! What is wrong with some settings, and where.

use std::fmt;

/// The largest file of settings that is accepted. A tuned one may hold thousands of rules.
pub const MAX_FILE_BYTES: usize = 4 << 20;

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

impl Error {
    /// For a file of more than [`MAX_FILE_BYTES`], which an adapter need not read to its end.
    pub fn too_large(name: &str) -> Self {
        Self {
            origin: name.to_owned(),
            line: None,
            message: format!("the file is past a limit: it is larger than {MAX_FILE_BYTES} bytes"),
        }
    }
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
