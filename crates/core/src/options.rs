//! How a run is carried out. Nothing here changes the output's code.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Worker threads. With `None`, one for each 256 KiB of input, up to all cores. Ignored on wasm32.
    pub threads: Option<NonZeroUsize>,
    /// Called, from any thread, as work is done.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    /// List every inlining decision in the report.
    pub decisions: bool,
    /// Without it, a module that names a source map loses it.
    pub source_map: Option<crate::InputMap<'a>>,
    /// Leave the tuner a trace in the report.
    pub(crate) traces: bool,
    /// Add no functions for shared code: with them, the output passed a host's limit.
    pub(crate) shares_no_code: bool,
}

/// How far one stage of a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// A word to show, such as `inlining`.
    pub stage: &'static str,
    /// Functions finished in this stage.
    pub done: usize,
    pub total: usize,
}

/// Counts the work done in one stage, for [`Options::progress`].
pub(crate) struct Stage<'a> {
    listener: Option<&'a (dyn Fn(Progress) + Sync)>,
    name: &'static str,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Options<'a> {
    pub(crate) fn stage(&self, name: &'static str, total: usize) -> Stage<'a> {
        Stage {
            listener: self.progress,
            name,
            done: AtomicUsize::new(0),
            total,
        }
    }
}

impl Stage<'_> {
    pub fn advance(&self, by: usize) {
        if let Some(listener) = self.listener {
            let done = self.done.fetch_add(by, Ordering::Relaxed) + by;
            listener(Progress {
                stage: self.name,
                done: done.min(self.total),
                total: self.total,
            });
        }
    }
}
