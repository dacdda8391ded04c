//! How a run is carried out. Nothing here changes the output's code.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Error;

#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Worker threads. With `None`, one for each 256 KiB of input, up to all cores. Ignored on wasm32.
    pub threads: Option<NonZeroUsize>,
    /// Called, from any thread, as work is done.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    /// List every inlining decision in the report.
    pub decisions: bool,
    /// Also write the module with its names and debug info, whatever the settings strip.
    pub debug_copy: bool,
    /// Without it, a module that names a source map loses it.
    pub source_map: Option<InputMap<'a>>,
    /// Called with the name of each step as it begins: a pass, or `read`, `simplify`, `remove-unused`, `number-locals` or `write`.
    pub on_step: Option<&'a (dyn Fn(&'static str) + Sync)>,
    /// Polled as work is done. If it returns true, the run ends with [`Error::Cancelled`].
    pub(crate) is_cancelled: Option<&'a (dyn Fn() -> bool + Sync)>,
}

/// The file that a module's [`source_map_url`](crate::source_map_url) names.
#[derive(Clone, Copy, Debug)]
pub struct InputMap<'a> {
    pub(crate) json: Result<&'a [u8], &'a str>,
    pub(crate) new_url: &'a str,
}

impl<'a> InputMap<'a> {
    /// The output is to name its own map by `new_url`.
    pub fn new(json: &'a [u8], new_url: &'a str) -> Self {
        let json = Ok(json);
        Self { json, new_url }
    }

    /// The map is dropped, with a warning that gives `reason`.
    pub fn unavailable(reason: &'a str) -> Self {
        let (json, new_url) = (Err(reason), "");
        Self { json, new_url }
    }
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
pub struct Meter<'a> {
    options: Options<'a>,
    name: &'static str,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Options<'a> {
    pub(crate) fn begin_step(&self, name: &'static str) {
        self.on_step.inspect(|listener| listener(name));
    }

    pub(crate) fn stage(&self, name: &'static str, total: usize) -> Meter<'a> {
        Meter {
            options: *self,
            name,
            done: AtomicUsize::new(0),
            total,
        }
    }
}

impl Meter<'_> {
    pub fn advance(&self, by: usize) -> Result<(), Error> {
        if let Some(listener) = self.options.progress {
            let done = self.done.fetch_add(by, Ordering::Relaxed) + by;
            listener(Progress {
                stage: self.name,
                done: done.min(self.total),
                total: self.total,
            });
        }
        match self.options.is_cancelled.is_some_and(|ask| ask()) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}
