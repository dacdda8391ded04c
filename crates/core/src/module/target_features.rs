//! The `target_features` section, in which LLVM lists the features that a module may use.

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, BinaryReaderError, WasmFeatures as F};

pub const SECTION: &str = "target_features";

/// By LLVM's names.
const FEATURES: &[(&str, F)] = &[
    ("atomics", F::THREADS),
    ("bulk-memory", F::BULK_MEMORY),
    ("bulk-memory-opt", F::BULK_MEMORY_OPT),
    ("call-indirect-overlong", F::CALL_INDIRECT_OVERLONG),
    (
        "exception-handling",
        F::EXCEPTIONS.union(F::LEGACY_EXCEPTIONS),
    ),
    ("extended-const", F::EXTENDED_CONST),
    ("gc", F::GC),
    ("memory64", F::MEMORY64),
    ("multimemory", F::MULTI_MEMORY),
    ("multivalue", F::MULTI_VALUE),
    ("mutable-globals", F::MUTABLE_GLOBAL),
    ("nontrapping-fptoint", F::SATURATING_FLOAT_TO_INT),
    ("reference-types", F::REFERENCE_TYPES),
    ("relaxed-simd", F::RELAXED_SIMD),
    ("sign-ext", F::SIGN_EXTENSION),
    ("simd128", F::SIMD),
    ("tail-call", F::TAIL_CALL),
    ("wide-arithmetic", F::WIDE_ARITHMETIC),
];

/// The section without the features that are not `allowed`. A later tool could otherwise use
/// them again.
pub fn restrict(data: &[u8], mut allowed: F) -> Result<Vec<u8>, BinaryReaderError> {
    // LLVM has one name for both kinds of exception handling.
    if allowed.exceptions() || allowed.legacy_exceptions() {
        allowed |= F::EXCEPTIONS | F::LEGACY_EXCEPTIONS;
    }
    let mut reader = BinaryReader::new(data, 0);
    let (mut count, mut entries) = (0u32, Vec::new());
    for _ in 0..reader.read_var_u32()? {
        let (prefix, name) = (reader.read_u8()?, reader.read_string()?);
        let is_refused = |it: &(&str, F)| it.0 == name && !allowed.contains(it.1);
        if prefix == b'-' || !FEATURES.iter().any(is_refused) {
            count += 1;
            entries.push(prefix);
            name.encode(&mut entries);
        }
    }
    let mut section = Vec::new();
    count.encode(&mut section);
    section.extend(entries);
    Ok(section)
}
