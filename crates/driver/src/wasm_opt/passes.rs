//! The flags of wasm-opt that only ask for optimization, or for nothing. Any flag that is neither
//! here nor in `arguments.rs` is refused, so an unknown pass is never silently skipped.

/// Passes that only make a module smaller or faster, or prepare for one that does.
#[rustfmt::skip]
const OPTIMIZATIONS: &[&str] = &[
    "abstract-type-refining", "cfp", "cfp-reftest", "coalesce-locals", "coalesce-locals-learning",
    "code-folding", "code-pushing", "const-hoisting", "constraint-analysis", "dae",
    "dae-optimizing", "dae2", "dce", "dfo", "directize", "discard-global-effects",
    "duplicate-function-elimination", "duplicate-import-elimination", "flatten",
    "generate-global-effects", "global-refining", "gsi", "gto", "gufa", "gufa-cast-all",
    "gufa-optimizing", "heap-store-optimization", "heap2local", "inline-main", "inlining",
    "inlining-optimizing", "licm", "local-cse", "local-subtyping", "memory-packing",
    "merge-blocks", "merge-locals", "merge-similar-functions", "minimize-rec-groups",
    "monomorphize", "once-reduction", "optimize-added-constants",
    "optimize-added-constants-propagate", "optimize-casts", "optimize-instructions",
    "pick-load-signs", "precompute", "precompute-propagate", "remove-unused-brs",
    "remove-unused-names", "remove-unused-nonfunction-module-elements", "remove-unused-types",
    "reorder-functions", "reorder-globals", "reorder-locals", "reorder-types", "rereloop", "rse",
    "signature-pruning", "signature-refining", "simplify-globals", "simplify-globals-optimizing",
    "simplify-locals", "simplify-locals-nonesting", "simplify-locals-nostructure",
    "simplify-locals-notee", "simplify-locals-notee-nostructure", "ssa", "ssa-nomerge",
    "tuple-optimization", "type-merging", "type-refining", "type-refining-gufa", "type-ssa",
    "unsubtyping", "untee", "vacuum",
    "avoid-reinterprets", "optimize-for-js", "outlining", "reorder-functions-by-name",
];

/// Unsafe assumptions that we don't make, features that we detect anyway, and wasm-opt's internals.
#[rustfmt::skip]
const WITHOUT_EFFECT: &[&str] = &[
    "--ignore-implicit-traps", "-iit", "--traps-never-happen", "-tnh", "--low-memory-unused",
    "-lmu", "--fast-math", "-ffm", "--closed-world", "-cw",
    "--detect-features", "--emit-target-features", "--strip-toolchain-annotations",
    "--no-validation", "-n", "--roundtrip", "--generate-stack-ir", "--optimize-stack-ir",
    "--no-stack-ir", "--no-partial-inline",
];

pub(super) fn only_optimizes(flag: &str) -> bool {
    let pass = flag.strip_prefix("--");
    pass.is_some_and(|pass| OPTIMIZATIONS.contains(&pass))
}

pub(super) fn has_no_effect(flag: &str) -> bool {
    WITHOUT_EFFECT.contains(&flag)
}
