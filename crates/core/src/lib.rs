//! A WebAssembly optimizer: bytes and settings in, bytes and a report out.

mod error;
mod options;
mod report;

pub use error::Error;
pub use inline_opt_config::Settings;
pub use options::{Options, Progress};
pub use report::Report;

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
    _settings: &Settings,
    _options: &Options<'_>,
) -> Result<Optimized, Error> {
    // Scaffold: hands the input back until the pipeline lands.
    Ok(Optimized {
        wasm: wasm.to_vec(),
        report: Report::default(),
    })
}
