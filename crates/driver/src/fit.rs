//! Checks a module, without optimizing it, against a host's features and limits.

use inline_opt_config::Settings;

use crate::text::printable;
use crate::{Failure, Input};

/// Fails with a line for each feature and limit of `settings` that `input` does not fit.
pub fn require_fit(input: &Input, settings: &Settings) -> Result<(), Failure> {
    let name = input.name.clone();
    match inline_opt_core::check(&input.wasm, settings) {
        Ok(misfits) if misfits.is_empty() => Ok(()),
        Ok(misfits) => {
            let lines = misfits.iter().map(|it| printable(it));
            let list: String = lines.map(|line| format!("\n  {line}")).collect();
            Err(Failure::Job(format!("{name} does not fit:{list}")))
        }
        Err(error) => Err(Failure::Module { name, error }),
    }
}
