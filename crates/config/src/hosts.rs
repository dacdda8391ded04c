//! The features and limits of each host. `docs/hosts.md` cites the source of each.

use wasmparser::WasmFeatures as F;

/// A place where modules run, and what it refuses.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Host {
    pub name: &'static str,
    pub features: F,
    pub limits: &'static [(Limit, u32)],
}

/// Something that a host counts in a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// Locals of one function, not counting its parameters.
    Locals,
    TotalLocals,
    /// Parameters of one function type.
    Params,
    /// Parameters of all defined functions together.
    TotalParams,
    BodyBytes,
    /// Instructions in one function.
    Instructions,
    /// The `block`, `loop` and `if` instructions of one function.
    Blocks,
    TotalBlocks,
    /// Defined functions, not counting imports.
    Functions,
    FunctionsWithImports,
    Types,
    /// Defined globals, not counting imports.
    Globals,
    Imports,
    Exports,
    Tables,
    /// The initial size of all tables together.
    TableEntries,
    /// The initial size of one memory.
    MemoryPages,
    ElementSegments,
    DataSegments,
    StartFunctions,
    FileBytes,
}

const fn host(name: &'static str, features: &[F], limits: &'static [(Limit, u32)]) -> Host {
    let (mut all, mut index) = (F::empty(), 0);
    while index < features.len() {
        all = all.union(features[index]);
        index += 1;
    }
    Host {
        name,
        features: all,
        limits,
    }
}

const NUMERIC: F = F::SIGN_EXTENSION.union(F::SATURATING_FLOAT_TO_INT);
const SAFARI_15: F = F::WASM2.difference(F::SIMD).union(F::THREADS);
const SAFARI_16: F = SAFARI_15.union(F::LEGACY_EXCEPTIONS);
const SAFARI_17: F = SAFARI_16.union(F::SIMD);
const SAFARI_18: F = (SAFARI_17.union(F::EXTENDED_CONST)).union(F::FUNCTION_REFERENCES);

#[rustfmt::skip]
pub const HOSTS: &[Host] = {
    use Limit::*;
    &[
        host("mvp", &[F::MVP], &[]),
        host("cosmwasm", &[F::WASM1, NUMERIC, F::CALL_INDIRECT_OVERLONG], &[
            (Locals, 100), (TotalLocals, 10_000), (Params, 100), (TotalParams, 10_000),
            (Functions, 20_000), (Imports, 100), (TableEntries, 2_500), (MemoryPages, 512),
        ]),
        host("near", &[F::WASM1, NUMERIC, F::BULK_MEMORY, F::REFERENCE_TYPES], &[
            (TotalLocals, 1_000_000), (Params, 64), (TotalParams, 50_000), (BodyBytes, 196_608),
            (Blocks, 5_000), (TotalBlocks, 50_000), (FunctionsWithImports, 10_000), (Types, 1_024),
            (Tables, 1), (TableEntries, 10_000), (FileBytes, 4 << 20),
        ]),
        host("soroban", &[F::MUTABLE_GLOBAL, F::SIGN_EXTENSION, F::BULK_MEMORY], &[
            (TableEntries, 1_000), (StartFunctions, 0), (FileBytes, 128 << 10),
        ]),
        host("stylus", &[F::WASM1, NUMERIC, F::BULK_MEMORY_OPT], &[
            (Locals, 348), (Instructions, 65_536), (Functions, 4_096), (Globals, 32_768),
            (Exports, 1_024), (TableEntries, 4_096), (ElementSegments, 128), (DataSegments, 128),
            (StartFunctions, 0), (FileBytes, 128 << 10),
        ]),
        host("internet-computer", &[F::WASM2, F::TAIL_CALL, F::MEMORY64], &[
            (Functions, 50_000), (Globals, 1_000),
        ]),
        host("wasm4", &[F::all()], &[(FileBytes, 64 << 10)]),
        host("safari-14", &[F::WASM1, F::MULTI_VALUE], &[]),
        host("safari-14.1", &[F::WASM1, F::MULTI_VALUE, F::SIGN_EXTENSION, F::THREADS], &[]),
        host("safari-15", &[SAFARI_15], &[]),
        host("safari-16", &[SAFARI_16], &[]),
        host("safari-16.4", &[SAFARI_17], &[]),
        host("safari-17", &[SAFARI_17], &[]),
        host("safari-18", &[SAFARI_18], &[]),
        host("safari-18.2", &[SAFARI_18, F::TAIL_CALL, F::GC], &[]),
        host("safari-18.4", &[SAFARI_18, F::TAIL_CALL, F::GC, F::EXCEPTIONS], &[]),
    ]
};
