//! The steps of profile-guided optimization: instrument, record, and hand the profile to the core.

mod file;
mod place;
mod record;
mod sharing;

pub use file::{ProfileFile, add_runs, read, supply};
pub use place::{DEFAULT_TRIPLE, default_path};
pub use record::{Recording, record};
pub(crate) use record::{add_profile, collect, outlive_interrupt};

use crate::{Failure, Input};

/// A module that behaves as `input` does, and counts what it does.
pub fn instrument(input: &Input) -> Result<Vec<u8>, Failure> {
    inline_opt_core::instrument(&input.wasm).map_err(|error| Failure::Module {
        name: input.name.clone(),
        error,
    })
}
