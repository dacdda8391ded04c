//! Finds which refused features a module uses, and where.

use inline_opt_config::FEATURES;
use wasmparser::{Result, Validator, WasmFeatures as F};

use super::counts::Counts;
use super::misfit::Misfit;
use crate::module;

pub fn validate(wasm: &[u8], features: F) -> Result<()> {
    let mut validator = Validator::new_with_features(features);
    validator.validate_all(wasm).map(drop)
}

/// The first use of each feature that is not `allowed`. `wasm` must be valid with all features.
pub fn refused(wasm: &[u8], allowed: F, counts: &Counts) -> Vec<Misfit> {
    if validate(wasm, allowed).is_ok() {
        return Vec::new();
    }
    // The validator's errors name no feature, so disable features one at a time. Those that the
    // module does not need stay disabled, since some constructs are valid under either of two.
    let mut needed = module::FEATURES | allowed;
    let (mut misfits, mut offsets) = (Vec::new(), Vec::new());
    for &(name, feature) in FEATURES.iter().filter(|it| !allowed.contains(it.1)) {
        let without = needed - without_parts(feature);
        let Err(error) = validate(wasm, without) else {
            needed = without;
            continue;
        };
        // The same use fails again without a feature that this one builds on.
        if offsets.contains(&error.offset()) {
            continue;
        }
        offsets.push(error.offset());
        let boundary = (counts.multi_value_boundary).filter(|_| feature == F::MULTI_VALUE);
        misfits.push(Misfit::Feature {
            name,
            feature,
            func: boundary.or(counts.func_at(error.offset())),
        });
    }
    misfits
}

/// Removes from `feature` the sub-feature that has a name of its own, if any.
fn without_parts(feature: F) -> F {
    match feature {
        F::BULK_MEMORY => feature - F::BULK_MEMORY_OPT,
        F::REFERENCE_TYPES => feature - F::CALL_INDIRECT_OVERLONG,
        _ => feature,
    }
}
