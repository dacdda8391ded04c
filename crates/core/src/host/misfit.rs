//! One reason for a host to refuse a module, and its wording.

use inline_opt_config::{Limit, Settings};
use wasmparser::WasmFeatures as F;

/// `func` is an index in the module that was checked.
pub enum Misfit {
    Feature {
        name: &'static str,
        feature: F,
        func: Option<u32>,
    },
    Excess {
        limit: Limit,
        count: u64,
        max: u32,
        func: Option<u32>,
    },
}

impl Misfit {
    pub fn func(&self) -> Option<u32> {
        let (Self::Feature { func, .. } | Self::Excess { func, .. }) = self;
        *func
    }

    /// `name_of` gives such words as "function `main`".
    pub fn describe(&self, settings: &Settings, name_of: impl Fn(u32) -> String) -> String {
        let subject = self.func().map_or_else(|| "the module".to_owned(), name_of);
        match *self {
            Self::Feature { name, feature, .. } => {
                let refuser = match (settings.features, settings.host) {
                    (None, Some(host)) => format!("the host `{}` refuses", host.name),
                    _ => "is not among the allowed features".to_owned(),
                };
                let cause = likely_cause(feature);
                format!("{subject} uses `{name}`, which {refuser}; it likely comes from {cause}")
            }
            Self::Excess {
                limit, count, max, ..
            } => {
                let (what, key) = words(limit);
                let host = (settings.host).filter(|host| host.limits.contains(&(limit, max)));
                let setter = match (host, key) {
                    (Some(host), _) => format!("the host `{}`", host.name),
                    (None, key) => format!("`{key}`"),
                };
                format!("{subject} has {count} {what}, and {setter} allows {max}")
            }
        }
    }
}

/// What is counted, and the key that sets the limit.
fn words(limit: Limit) -> (&'static str, &'static str) {
    match limit {
        Limit::Locals => ("locals", "max-locals"),
        Limit::TotalLocals => ("locals in all", "max-total-locals"),
        Limit::Params => ("parameters", "max-params"),
        Limit::Functions => ("functions", "max-functions"),
        Limit::FunctionsWithImports => ("functions, imports included", "max-functions"),
        Limit::DataSegments => ("data segments", "max-data-segments"),
        Limit::TotalParams => ("parameters in all", "host"),
        Limit::BodyBytes => ("bytes of code", "host"),
        Limit::Instructions => ("instructions", "host"),
        Limit::Blocks => ("blocks", "host"),
        Limit::TotalBlocks => ("blocks in all", "host"),
        Limit::Types => ("types", "host"),
        Limit::Globals => ("globals", "host"),
        Limit::Imports => ("imports", "host"),
        Limit::Exports => ("exports", "host"),
        Limit::Tables => ("tables", "host"),
        Limit::TableEntries => ("table entries", "host"),
        Limit::MemoryPages => ("pages of memory at the start", "host"),
        Limit::ElementSegments => ("element segments", "host"),
        Limit::StartFunctions => ("start function", "host"),
        Limit::FileBytes => ("bytes, with any names and debug information", "host"),
    }
}

#[rustfmt::skip]
fn likely_cause(feature: F) -> &'static str {
    match feature {
        F::SIMD => "`-C target-feature=+simd128` or `-msimd128`",
        F::RELAXED_SIMD => "`-C target-feature=+relaxed-simd` or `-mrelaxed-simd`",
        F::THREADS => "`-C target-feature=+atomics` or `-pthread`",
        F::TAIL_CALL => "`-C target-feature=+tail-call` or `-mtail-call`",
        F::EXTENDED_CONST => "`-C target-feature=+extended-const` or `-mextended-const`",
        F::WIDE_ARITHMETIC => "`-C target-feature=+wide-arithmetic` or `-mwide-arithmetic`",
        F::MULTI_MEMORY => "`-C target-feature=+multimemory`, or merging modules",
        F::EXCEPTIONS | F::LEGACY_EXCEPTIONS => "`-C panic=unwind` or `-fwasm-exceptions`",
        F::MEMORY64 => "a wasm64 target",
        F::GC | F::FUNCTION_REFERENCES => "a compiler for a garbage-collected language",
        F::FLOATS => "`f32` or `f64` in the source, or in a library that parses or formats numbers",
        F::MUTABLE_GLOBAL => "an imported or exported stack pointer, under `+mutable-globals`",
        F::REFERENCE_TYPES => "`+reference-types`, which wasm-bindgen acts on; try `-C target-cpu=mvp`",
        F::MULTI_VALUE => "`+multivalue`, which wasm-bindgen acts on; try `-C target-cpu=mvp`",
        F::BULK_MEMORY => "`+bulk-memory` together with `+atomics` or `-pthread`",
        F::BULK_MEMORY_OPT => "`+bulk-memory`, a default of rustc and clang",
        F::SIGN_EXTENSION => "`+sign-ext`, a default of rustc and clang",
        F::SATURATING_FLOAT_TO_INT => "`+nontrapping-fptoint`, a default of rustc and clang",
        F::CALL_INDIRECT_OVERLONG => "`+reference-types`, a default of rustc and clang",
        _ => "a `-C target-feature` flag",
    }
}
