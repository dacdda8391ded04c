//! wasm-opt's feature flags. `-mvp` and `--disable-…` check the input, and three passes lower a
//! feature.

use inline_opt_config::Settings;
use wasmparser::WasmFeatures as F;

use crate::{Failure, Input};

/// By Binaryen's names. A flag whose feature set is empty is accepted and ignored.
const FEATURES: &[(&str, F)] = &[
    ("bulk-memory", F::BULK_MEMORY),
    ("bulk-memory-opt", F::BULK_MEMORY_OPT),
    (
        "exception-handling",
        F::EXCEPTIONS.union(F::LEGACY_EXCEPTIONS),
    ),
    ("extended-const", F::EXTENDED_CONST),
    ("gc", F::GC.union(F::FUNCTION_REFERENCES)),
    ("memory64", F::MEMORY64),
    ("multimemory", F::MULTI_MEMORY),
    ("multivalue", F::MULTI_VALUE),
    ("mutable-globals", F::MUTABLE_GLOBAL),
    ("nontrapping-float-to-int", F::SATURATING_FLOAT_TO_INT),
    ("reference-types", F::REFERENCE_TYPES),
    ("relaxed-simd", F::RELAXED_SIMD),
    ("sign-ext", F::SIGN_EXTENSION),
    ("simd", F::SIMD),
    ("tail-call", F::TAIL_CALL),
    ("threads", F::THREADS),
    ("wide-arithmetic", F::WIDE_ARITHMETIC),
    ("acquire-release-atomics", F::empty()),
    ("call-indirect-overlong", F::empty()),
    ("compact-imports", F::empty()),
    ("custom-descriptors", F::empty()),
    ("custom-page-sizes", F::empty()),
    ("fp16", F::empty()),
    ("multibyte", F::empty()),
    ("relaxed-atomics", F::empty()),
    ("shared-everything", F::empty()),
    ("stack-switching", F::empty()),
    ("strings", F::empty()),
    ("typed-function-references", F::empty()),
];

const LOWERINGS: &[(&str, F)] = &[
    ("--signext-lowering", F::SIGN_EXTENSION),
    (
        "--llvm-nontrapping-fptoint-lowering",
        F::SATURATING_FLOAT_TO_INT,
    ),
    ("--llvm-memory-copy-fill-lowering", F::BULK_MEMORY_OPT),
];

pub(super) struct FeatureFlags {
    /// Features are detected, so each is allowed until a flag says otherwise.
    disabled: F,
    lowered: F,
}

impl Default for FeatureFlags {
    fn default() -> Self {
        Self {
            disabled: F::empty(),
            lowered: F::empty(),
        }
    }
}

impl FeatureFlags {
    /// Tells whether `flag` is about features. The last flag on a feature wins.
    pub fn read(&mut self, flag: &str) -> Result<bool, Failure> {
        let named = |name: &str| {
            let found = FEATURES.iter().find(|it| it.0 == name);
            found.map(|it| it.1).ok_or_else(|| {
                let known: Vec<_> = FEATURES.iter().map(|it| it.0).collect();
                let known = known.join(", ");
                Failure::WrongCall(format!("`{flag}` names no feature; they are {known}"))
            })
        };
        match flag {
            "-mvp" | "--mvp-features" => self.disabled = F::all() - F::MVP,
            "-all" | "--all-features" => self.disabled = F::empty(),
            _ if let Some(name) = flag.strip_prefix("--enable-") => self.disabled -= named(name)?,
            _ if let Some(name) = flag.strip_prefix("--disable-") => self.disabled |= named(name)?,
            _ if let Some(pass) = LOWERINGS.iter().find(|it| it.0 == flag) => {
                self.lowered |= pass.1;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn lowers(&self) -> bool {
        !self.lowered.is_empty()
    }

    /// Refuses an input that uses a disabled feature, unless that is to be lowered.
    pub fn check(&self, input: &Input) -> Result<(), Failure> {
        // Every output has the short form of `call_indirect`.
        let refused = self.disabled - self.lowered - F::CALL_INDIRECT_OVERLONG;
        if refused.is_empty() {
            return Ok(());
        }
        let mut settings = Settings::default();
        settings.features = Some(F::all() - refused);
        crate::require_fit(input, &settings)
    }

    /// Keeps the disabled and the lowered features out of the output.
    pub fn restrict(&self, settings: &mut Settings) {
        let refused = self.disabled | self.lowered;
        if !refused.is_empty() {
            settings.features = Some(settings.allowed_features().unwrap_or(F::all()) - refused);
        }
    }
}
