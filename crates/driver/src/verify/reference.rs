//! Builds the reference to compare an output with, when the settings ask for a change in behaviour.

use inline_opt_edit::map_modules;
use inline_opt_verify::{Error, reference};
use wasmparser::Parser;

use crate::Input;

#[derive(Clone, Copy)]
pub struct Changes {
    pub removed_exports: bool,
    pub trapping_panics: bool,
}

impl Changes {
    /// `before` with these changes, and no others.
    pub fn apply(self, before: &Input, after: &[u8]) -> Result<Input, Error> {
        let mut changed = before.clone();
        if self.removed_exports && !Parser::is_component(&before.wasm) {
            changed.wasm = reference::with_exports_of(&changed.wasm, after)?;
        }
        if self.trapping_panics {
            // An invalid module stays as it is, and the verifier reports it.
            let trap =
                |it: &[u8]| Ok(reference::with_trapping_panics(it).unwrap_or_else(|_| it.to_vec()));
            let trapping = map_modules::<inline_opt_core::Error>(&changed.wasm, trap);
            changed.wasm = trapping.map_err(|error| Error::InvalidBefore(error.to_string()))?;
        }
        Ok(changed)
    }
}
