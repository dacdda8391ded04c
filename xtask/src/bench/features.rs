//! Which features wasm-opt is told of: those that the input uses, since inline-opt adds none.

use anyhow::{Context, Result};
use wasmparser::{Validator, WasmFeatures};

/// What rustc may use on wasm32-unknown-unknown, with wasm-opt's name for each.
const RUSTC_FEATURES: [(WasmFeatures, &str); 6] = [
    (WasmFeatures::MUTABLE_GLOBAL, "mutable-globals"),
    (WasmFeatures::SIGN_EXTENSION, "sign-ext"),
    (
        WasmFeatures::SATURATING_FLOAT_TO_INT,
        "nontrapping-float-to-int",
    ),
    (WasmFeatures::BULK_MEMORY, "bulk-memory"),
    (WasmFeatures::MULTI_VALUE, "multivalue"),
    (WasmFeatures::REFERENCE_TYPES, "reference-types"),
];

/// The features without which a test project does not validate.
pub fn detect(wasm: &[u8]) -> Result<Vec<String>> {
    // The linker pads the table index of `call_indirect`. That is only an encoding, and wasm-opt
    // reads it with no flag.
    let validate = |features| {
        Validator::new_with_features(features | WasmFeatures::CALL_INDIRECT_OVERLONG)
            .validate_all(wasm)
    };
    let all = RUSTC_FEATURES
        .iter()
        .fold(WasmFeatures::WASM1, |all, &(feature, _)| all | feature);
    validate(all).context("the module uses a feature that the benchmark does not know")?;
    Ok(RUSTC_FEATURES
        .iter()
        .filter(|&&(feature, _)| validate(all - feature).is_err())
        .map(|&(_, name)| name.to_owned())
        .collect())
}

/// A corpus's list leaves out mutable globals, which wasm-opt enables by default.
pub fn listed(mut features: Vec<String>) -> Vec<String> {
    features.push("mutable-globals".to_owned());
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(body: &str) -> Result<Vec<String>> {
        let text = format!("(module (memory 1) (func (param i32) {body}))");
        detect(&wat::parse_str(text).unwrap())
    }

    #[test]
    fn only_used_features_are_found() {
        assert!(detected("nop").unwrap().is_empty());
        let extend = "(drop (i32.extend8_s (local.get 0)))";
        assert_eq!(detected(extend).unwrap(), ["sign-ext"]);
        let fill = "(memory.fill (local.get 0) (local.get 0) (local.get 0))";
        assert_eq!(detected(fill).unwrap(), ["bulk-memory"]);
    }

    #[test]
    fn an_unknown_feature_is_an_error() {
        assert!(detected("(drop (i32x4.splat (local.get 0)))").is_err());
    }
}
