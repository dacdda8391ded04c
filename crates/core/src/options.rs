//! How a run is carried out. Nothing here changes the output's bytes.

use std::num::NonZeroUsize;

#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Worker threads; all cores when `None`. Ignored on wasm32.
    pub threads: Option<NonZeroUsize>,
    /// Called, from any thread, as work is done.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    /// List every inlining decision in the report.
    pub decisions: bool,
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
