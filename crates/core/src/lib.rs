//! A WebAssembly optimizer: bytes and settings in, bytes and a report out.

mod analysis;
mod census;
mod error;
mod grouping;
mod inline;
mod ir;
mod lift;
mod limits;
mod load;
mod lower;
mod module;
mod options;
mod parallel;
mod pipeline;
mod profile;
mod program;
mod report;
mod shrink;
mod simplify;
mod tune;

pub use census::FunctionSizes;
pub use error::Error;
pub use inline_opt_config::Settings;
pub use options::{Options, Progress};
pub use profile::{Profile, ProfileError, ProfileMatch, collect_profile, instrument};
pub use report::{Conflict, Counts, Decision, InputSite, Pass, Reason, Report};
pub use tune::{TuneHost, TuneStatus, Tuned, tune};

/// An optimized module, and what was done to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// A valid module that behaves as the input does.
    pub wasm: Vec<u8>,
    pub report: Report,
}

/// Optimizes a binary module on all cores.
pub fn optimize(wasm: &[u8], settings: &Settings) -> Result<Optimized, Error> {
    optimize_with(wasm, settings, &Options::default())
}

/// Like [`optimize`], with control over threads, progress and the report.
pub fn optimize_with(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
) -> Result<Optimized, Error> {
    without_panics(|| {
        parallel::with_threads(options.threads, || pipeline::run(wasm, settings, options))?
    })
}

/// A bug of ours must not take down the build tool that links us.
fn without_panics<T>(run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("a panic").to_owned()))
    })
}
