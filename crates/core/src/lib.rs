//! A WebAssembly optimizer: bytes and settings in, bytes and a report out.

// Layers, from the bottom up. Each imports only from those before it, which a test enforces.
mod support;

mod report;

mod ir;

mod rules;

mod analysis;

mod frame;

mod lift;
mod lower;
mod simplify;

mod program;

mod debug;

mod module;

mod limits;

mod profile;
mod stack;

mod hot;

mod features;
mod inline;
mod shrink;

mod relocations;

mod pipeline;

mod component;

mod host;

mod tune;

pub use debug::source_map_url;
pub use host::check;
pub use inline_opt_config::Settings;
pub use limits::MAX_INPUT_BYTES;
pub use module::{demangle, holds_relocations};
pub use pipeline::{Optimized, Pass, passes};
pub use profile::{Loss, Profile, collect_profile, instrument, staleness};
pub use relocations::attach_relocations;
pub use report::{
    Conflict, Counts, DataReport, Decision, FunctionSizes, InputSite, PanicReport, ProfileMatch,
    Reason, Report, StackAssumptions, Stage, Variables,
};
#[cfg(debug_assertions)]
#[doc(hidden)]
pub use rules::watch::{SizedRule, watch};
pub use support::{Error, InputMap, Options, ProfileError, Progress};
pub use tune::{TuneHost, TuneStatus, Tuned, tune};

use support::parallel;

/// Optimizes a binary module or component, on as many cores as it can keep busy.
pub fn optimize(wasm: &[u8], settings: &Settings) -> Result<Optimized, Error> {
    optimize_with(wasm, settings, &Options::default())
}

/// Validates a module or a component, and writes its instructions in their shortest form.
pub fn reencode(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::all()).validate_all(wasm)?;
    Ok(inline_opt_edit::map_modules(wasm, module::reencode)?)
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
        module::guard(wasm, || {
            limits::check_module(wasm)?;
            host::optimize_to_fit(settings, options, |settings, options| {
                Ok(pipeline::run(wasm, settings, options, false)?.0)
            })
        })
    };
    let threads = (options.threads).or_else(|| parallel::threads_for(wasm.len()));
    parallel::with_threads(threads, rules::inherit_watch(), || {
        match wasmparser::Parser::is_component(wasm) {
            true => component::optimize(wasm, settings, options, optimize_module),
            false => optimize_module(wasm, settings, options),
        }
    })?
}
