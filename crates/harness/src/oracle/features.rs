//! Which WebAssembly features a module needs.

use inline_opt_verify::interface::SUPPORTED;
use wasmparser::{Validator, WasmFeatures as Features};

use crate::{Failure, FailureKind};

/// A feature stands before those that it builds on, so the search keeps the weaker one.
const OPTIONAL: [Features; 20] = [
    Features::WIDE_ARITHMETIC,
    Features::LEGACY_EXCEPTIONS,
    Features::EXCEPTIONS,
    Features::GC,
    Features::FUNCTION_REFERENCES,
    Features::TAIL_CALL,
    Features::THREADS,
    Features::MEMORY64,
    Features::MULTI_MEMORY,
    Features::EXTENDED_CONST,
    Features::RELAXED_SIMD,
    Features::SIMD,
    Features::REFERENCE_TYPES.difference(Features::CALL_INDIRECT_OVERLONG),
    Features::CALL_INDIRECT_OVERLONG,
    Features::BULK_MEMORY.difference(Features::BULK_MEMORY_OPT),
    Features::BULK_MEMORY_OPT,
    Features::MULTI_VALUE,
    Features::SIGN_EXTENSION,
    Features::SATURATING_FLOAT_TO_INT,
    Features::MUTABLE_GLOBAL,
];

/// No engine has the first without the second, though the validator allows it.
const IMPLIED: [(Features, Features); 3] = [
    (Features::GC, Features::FUNCTION_REFERENCES),
    (Features::FUNCTION_REFERENCES, Features::REFERENCE_TYPES),
    (Features::RELAXED_SIMD, Features::SIMD),
];

pub(super) fn check_none_added(input: &[u8], output: &[u8]) -> Result<(), Failure> {
    validate(output, minimal(input)).map_err(|error| {
        FailureKind::AddedFeature.because(format!("with the input's features, {error}"))
    })
}

fn minimal(wasm: &[u8]) -> Features {
    let mut needed = SUPPORTED;
    for feature in OPTIONAL {
        if validate(wasm, needed - feature).is_ok() {
            needed -= feature;
        }
    }
    for (feature, base) in IMPLIED {
        if needed.contains(feature) {
            needed |= base;
        }
    }
    needed
}

fn validate(wasm: &[u8], features: Features) -> wasmparser::Result<()> {
    Validator::new_with_features(features)
        .validate_all(wasm)
        .map(drop)
}
