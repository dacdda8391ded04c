//! What the fuzz targets share. Any input may be refused; none may end in a panic or an internal error.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use inline_opt_config::{Preset, Settings};
use inline_opt_core::{Error, Options};

/// A small valid module, for the targets whose input is something else.
pub static SUBJECT: LazyLock<Vec<u8>> =
    LazyLock::new(|| wat::parse_str(include_str!("subject.wat")).expect("it is valid"));

pub fn preset(choice: usize) -> Settings {
    Settings::preset([Preset::Size, Preset::Balanced, Preset::Speed][choice % 3])
}

/// The core validates its own output, and calls an invalid one an internal error.
pub fn optimize(wasm: &[u8], settings: &Settings) -> Result<(), Error> {
    let mut options = Options::default();
    (options.threads, options.decisions) = (Some(NonZeroUsize::MIN), true);
    match inline_opt_core::optimize_with(wasm, settings, &options) {
        Err(error @ Error::Internal(_)) => panic!("{error}"),
        result => result.map(drop),
    }
}
