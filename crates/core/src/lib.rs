//! A WebAssembly optimizer: bytes and settings in, bytes and a report out.

mod analysis;
mod census;
mod component;
mod debug;
mod error;
mod fault;
mod features;
mod frame;
mod grouping;
mod host;
mod hot;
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
mod rules;
mod shrink;
mod simplify;
mod stack;
mod stack_assumptions;
mod strategy;
mod tune;

pub use census::FunctionSizes;
pub use component::map_modules;
pub use debug::{InputMap, source_map_url};
pub use error::Error;
pub use host::check;
pub use inline_opt_config::Settings;
pub use limits::MAX_INPUT_BYTES;
pub use options::{Options, Progress};
pub use profile::{Profile, ProfileError, ProfileMatch, collect_profile, instrument};
pub use report::{Conflict, Counts, Decision, InputSite, Pass, Reason, Report, Variables};
#[cfg(debug_assertions)]
#[doc(hidden)]
pub use rules::watch::{SizedRule, watch};
pub use stack_assumptions::StackAssumptions;
pub use tune::{TuneHost, TuneStatus, Tuned, tune};

/// An optimized module, and what was done to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// A valid module that behaves as the input does.
    pub wasm: Vec<u8>,
    pub report: Report,
    /// The output's map, if [`Options::source_map`] gave the input's and it was kept.
    pub source_map: Option<String>,
}

/// Optimizes a binary module or component, on as many cores as it can keep busy.
pub fn optimize(wasm: &[u8], settings: &Settings) -> Result<Optimized, Error> {
    optimize_with(wasm, settings, &Options::default())
}

/// Like [`optimize`], with control over threads, progress and the report.
pub fn optimize_with(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
) -> Result<Optimized, Error> {
    limits::check_size(wasm)?;
    limits::check_settings(settings)?;
    let optimize_module = |wasm: &[u8], settings: &Settings, options: &Options<'_>| {
        fault::guard(wasm, || {
            limits::check_module(wasm)?;
            host::optimize_to_fit(settings, options, |settings, options| {
                pipeline::run(wasm, settings, options)
            })
        })
    };
    let threads = (options.threads).or_else(|| parallel::threads_for(wasm.len()));
    parallel::with_threads(threads, || match wasmparser::Parser::is_component(wasm) {
        true => component::optimize(wasm, settings, options, optimize_module),
        false => optimize_module(wasm, settings, options),
    })?
}
