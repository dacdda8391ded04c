//! What a library call returns in place of printing.

use std::path::PathBuf;

/// The result of a run that succeeded.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    pub modules: Vec<Written>,
    /// What the command would have printed after `warning:`.
    pub warnings: Vec<String>,
}

/// An optimized module's file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    pub path: PathBuf,
    pub size_before: usize,
    pub size_after: usize,
    /// The module and the settings were an earlier run's, so the optimizer did not run.
    pub reused: bool,
    /// Whether a glob in the settings matched no function.
    pub(crate) has_unmatched_glob: bool,
}
