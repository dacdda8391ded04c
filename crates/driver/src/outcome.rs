//! What a library call returns in place of printing.

use std::path::{Path, PathBuf};

use crate::Failure;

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
    /// The output came from the cache, so the optimizer did not run.
    pub reused: bool,
    pub(crate) has_unmatched_glob: bool,
    /// Why verifying was inconclusive.
    pub(crate) doubt: Option<String>,
    /// The error message, if it exceeds `max-size`, `max-gzip` or `max-brotli`.
    pub(crate) excess: Option<String>,
}

impl Written {
    pub(crate) fn new(path: &Path, size_before: usize, size_after: usize) -> Self {
        Self {
            path: path.to_owned(),
            size_before,
            size_after,
            reused: false,
            has_unmatched_glob: false,
            doubt: None,
            excess: None,
        }
    }

    /// Fails if the module exceeds a size limit, or verifying was inconclusive. Adapters call this
    /// after writing the module's companion files.
    #[doc(hidden)]
    pub fn accepted(mut self) -> Result<Self, Failure> {
        if let Some(excess) = self.excess.take() {
            return Err(Failure::Job(excess));
        }
        (self.doubt.take()).map_or(Ok(self), |why| Err(Failure::Inconclusive(why)))
    }

    /// For the adapters, which may know why names are missing.
    #[doc(hidden)]
    pub fn has_unmatched_glob(&self) -> bool {
        self.has_unmatched_glob
    }
}
