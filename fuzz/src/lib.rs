//! What the fuzz targets share. Any input may be refused; none may end in a panic or an internal error.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use inline_opt_config::{Preset, Settings};
use inline_opt_core::{Error, InputMap, Optimized, Options};

/// A small valid module, for the targets whose input is something else.
pub static SUBJECT: LazyLock<Vec<u8>> =
    LazyLock::new(|| wat::parse_str(include_str!("subject.wat")).expect("it is valid"));

pub fn preset(choice: usize) -> Settings {
    Settings::preset([Preset::Size, Preset::Balanced, Preset::Speed][choice % 3])
}

pub fn optimize(wasm: &[u8], settings: &Settings) -> Result<(), Error> {
    optimize_mapped(wasm, settings, None).map(drop)
}

/// The core validates its own output, and calls an invalid one an internal error.
pub fn optimize_mapped(
    wasm: &[u8],
    settings: &Settings,
    map: Option<&[u8]>,
) -> Result<Optimized, Error> {
    let mut options = Options::default();
    (options.threads, options.decisions) = (Some(NonZeroUsize::MIN), true);
    options.source_map = map.map(|json| InputMap::new(json, "output.wasm.map"));
    match inline_opt_core::optimize_with(wasm, settings, &options) {
        Err(error @ Error::Internal(_)) => panic!("{error}"),
        result => result,
    }
}
