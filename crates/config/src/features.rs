//! The names of WebAssembly's features, which are wasmparser's.

use wasmparser::WasmFeatures as F;

use crate::Error;
use crate::entry::Entry;

/// Each feature is listed before those that it builds on.
pub const FEATURES: &[(&str, F)] = &[
    ("wide-arithmetic", F::WIDE_ARITHMETIC),
    ("legacy-exceptions", F::LEGACY_EXCEPTIONS),
    ("exceptions", F::EXCEPTIONS),
    ("gc", F::GC),
    ("function-references", F::FUNCTION_REFERENCES),
    ("tail-call", F::TAIL_CALL),
    ("threads", F::THREADS),
    ("memory64", F::MEMORY64),
    ("multi-memory", F::MULTI_MEMORY),
    ("extended-const", F::EXTENDED_CONST),
    ("relaxed-simd", F::RELAXED_SIMD),
    ("simd", F::SIMD),
    ("reference-types", F::REFERENCE_TYPES),
    ("call-indirect-overlong", F::CALL_INDIRECT_OVERLONG),
    ("bulk-memory", F::BULK_MEMORY),
    ("bulk-memory-opt", F::BULK_MEMORY_OPT),
    ("multi-value", F::MULTI_VALUE),
    ("sign-extension", F::SIGN_EXTENSION),
    ("saturating-float-to-int", F::SATURATING_FLOAT_TO_INT),
    ("mutable-global", F::MUTABLE_GLOBAL),
    ("floats", F::FLOATS),
];

const SETS: &[(&str, F)] = &[
    ("mvp", F::MVP),
    ("wasm1", F::WASM1),
    ("wasm2", F::WASM2),
    ("wasm3", F::WASM3),
    ("lime1", F::LIME1),
];

/// Every list includes `mvp`.
pub(crate) fn read(entry: Entry<'_>) -> Result<F, Error> {
    let words = [SETS, FEATURES].concat();
    let items = entry.list("a list of features", r#"["mvp", "sign-extension"]"#)?;
    (items.into_iter()).try_fold(F::MVP, |all, item| Ok(all | item.word(&words)?))
}

/// A list that [`read`] turns into `features`.
pub(crate) fn names(features: F) -> impl Iterator<Item = &'static str> {
    let added = (FEATURES.iter()).filter(move |it| (features - F::MVP).contains(it.1));
    ["mvp"].into_iter().chain(added.map(|it| it.0))
}
