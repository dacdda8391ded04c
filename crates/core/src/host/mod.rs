//! Checks a module against the features and the limits of a host.

mod counts;
mod features;
mod fit;
mod misfit;

use inline_opt_config::{Limit, Settings};
use wasmparser::WasmFeatures;

use crate::ir::Func;
use crate::{Error, limits, module};
pub use fit::optimize_to_fit;
use misfit::Misfit;

/// Lists, in sentences, what the `host`, the `features` and the limits of `settings` refuse in a
/// module. Of a component, each core module is checked.
pub fn check(wasm: &[u8], settings: &Settings) -> Result<Vec<String>, Error> {
    let mut demands = Demands::of(settings);
    if let (None, Some(locals)) = (settings.limit(Limit::Locals), settings.chosen_max_locals()) {
        demands.limits.push((Limit::Locals, locals));
    }
    let mut sentences = Vec::new();
    inline_opt_edit::map_modules::<Error>(wasm, |wasm| {
        limits::check_size(wasm)?;
        module::check_framing(wasm)?;
        features::validate(wasm, module::FEATURES)?;
        let misfits = demands.misfits(wasm)?;
        let name = |index| module::describe(wasm, Func(index));
        sentences.extend(misfits.iter().map(|it| it.describe(settings, name)));
        Ok(Vec::new())
    })?;
    Ok(sentences)
}

struct Demands {
    features: Option<WasmFeatures>,
    limits: Vec<(Limit, u32)>,
}

impl Demands {
    fn of(settings: &Settings) -> Self {
        Self {
            features: settings.allowed_features(),
            limits: settings.limits(),
        }
    }

    /// `wasm` must be a valid module.
    fn misfits(&self, wasm: &[u8]) -> Result<Vec<Misfit>, Error> {
        let mut misfits = Vec::new();
        if self.features.is_none() && self.limits.is_empty() {
            return Ok(misfits);
        }
        let counts = counts::Counts::of(wasm)?;
        if let Some(allowed) = self.features {
            misfits = features::refused(wasm, allowed, &counts);
        }
        misfits.extend((self.limits.iter()).filter_map(|&(limit, max)| counts.excess(limit, max)));
        Ok(misfits)
    }
}
