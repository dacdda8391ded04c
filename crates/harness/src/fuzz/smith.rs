//! Modules from wasm-smith, fitted with exports that let the oracle drive and watch them.

use std::fmt::Write;

use arbitrary::Unstructured;
use fastrand::Rng;
use inline_opt_verify::arguments;
use wasm_smith::{Config, MemoryOffsetChoices};
use wasmparser::{AbstractHeapType, HeapType, ValType};

use crate::oracle::{Call, Interface, is_valid};

/// The export that refills the counter with which a module stops its own loops and recursion.
/// The counter is part of the module's behaviour, so optimizing does not change where it ends.
pub(super) const REFUEL: &str = "refuel";
const FUEL: u32 = 300;
const MAX_MEMORY_BYTES: u64 = 4 << 16;

pub(super) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    loop {
        let mut entropy = vec![0; rng.usize(2_000..12_000)];
        rng.fill(&mut entropy);
        let module = wasm_smith::Module::new(config(rng), &mut Unstructured::new(&entropy));
        let Ok(mut module) = module else { continue };
        let counter = module
            .ensure_termination(FUEL)
            .expect("all bodies are valid");
        let wasm = module.to_bytes();
        if is_valid(&wasm) {
            return add_exports(rng, &wasm, counter);
        }
    }
}

fn config(rng: &mut Rng) -> Config {
    // From none of the features to all of them.
    let share = [0, 30, 60, 100, 100][rng.usize(..5)];
    let mut feature = || rng.u8(..100) < share;
    let features = Config {
        bulk_memory_enabled: feature(),
        exceptions_enabled: feature(),
        extended_const_enabled: feature(),
        gc_enabled: feature(),
        max_memories: if feature() { 3 } else { 1 },
        memory64_enabled: feature(),
        multi_value_enabled: feature(),
        reference_types_enabled: feature(),
        relaxed_simd_enabled: feature(),
        saturating_float_to_int_enabled: feature(),
        sign_extension_ops_enabled: feature(),
        simd_enabled: feature(),
        tail_call_enabled: feature(),
        threads_enabled: feature(),
        wide_arithmetic_enabled: feature(),
        compact_imports_enabled: false,
        ..Config::default()
    };
    Config {
        // Else a NaN's payload, which is open, would reach integers and memory.
        canonicalize_nans: true,
        allow_floats: rng.u8(..4) != 0,
        disallow_traps: rng.u8(..3) != 0,
        limit_arrays_in_const_exprs: true,
        memory_offset_choices: MemoryOffsetChoices(97, 2, 1),
        min_types: 3,
        max_types: 16,
        min_funcs: rng.usize(2..8),
        max_funcs: 14,
        max_instructions: [30, 100, 300][rng.usize(..3)],
        max_imports: 5,
        max_exports: 0,
        max_globals: 8,
        max_tags: 3,
        max_tables: 3,
        max_table_elements: 40,
        table_max_size_required: true,
        max_element_segments: 3,
        max_elements: 8,
        max_data_segments: 3,
        min_memories: rng.u32(..=1),
        max_memory32_bytes: MAX_MEMORY_BYTES,
        max_memory64_bytes: MAX_MEMORY_BYTES.into(),
        memory_max_size_required: true,
        ..features
    }
}

/// Exports most of the state and some of the functions: what stays private may be removed.
fn add_exports(rng: &mut Rng, wasm: &[u8], counter: u32) -> (String, Vec<Call>) {
    let interface = Interface::read(wasm).expect("the module is valid");
    let types = interface.types.as_ref();
    let mut wat = print_without_waiting(wasm);
    wat.truncate(wat.rfind(')').expect("a module ends with a parenthesis"));

    let mut export = |kind: &str, index: u32| {
        writeln!(wat, "  (export \"{kind}{index}\" ({kind} {index}))").expect("a string grows");
    };
    for (kind, count, percent) in [
        ("memory", types.memory_count(), 85),
        ("global", types.global_count(), 70),
        ("table", types.table_count(), 50),
        ("tag", types.tag_count(), 50),
    ] {
        (0..count)
            .filter(|_| rng.u8(..100) < percent)
            .for_each(|index| export(kind, index));
    }

    let mut calls = Vec::new();
    for index in 0..types.function_count() {
        if index + 1 < types.function_count() && rng.bool() {
            continue;
        }
        export("func", index);
        let params = interface.signature(types.core_function_at(index)).params();
        for _ in 0..2 {
            let args = params
                .iter()
                .map(|&ty| argument(rng, ty))
                .collect::<Option<_>>();
            let export = format!("func{index}");
            calls.extend(args.map(|args| Call { export, args }));
        }
    }
    rng.shuffle(&mut calls);

    wat += &format!("  (func (export \"{REFUEL}\") i32.const {FUEL} global.set {counter})\n)\n");
    let calls = calls
        .into_iter()
        .flat_map(|call| [call, Call::parse(REFUEL)]);
    (wat, calls.collect())
}

/// Nobody would wake a waiter, so each wait gets a timeout of zero.
fn print_without_waiting(wasm: &[u8]) -> String {
    let text = wasmprinter::print_bytes(wasm).expect("a valid module prints");
    text.replace(
        " memory.atomic.wait",
        " drop i64.const 0 memory.atomic.wait",
    )
}

fn argument(rng: &mut Rng, ty: ValType) -> Option<String> {
    use AbstractHeapType::{Any, Eq, Extern, I31};
    Some(match ty {
        ValType::I32 => arguments::integer(rng, 32).to_string(),
        ValType::I64 => arguments::integer(rng, 64).to_string(),
        ValType::F32 | ValType::F64 => arguments::float(rng),
        ValType::V128 => format!("{:#x}", rng.u128(..)),
        ValType::Ref(ty) => match ty.heap_type() {
            _ if ty.is_nullable() && rng.u8(..4) == 0 => "null".to_owned(),
            HeapType::Abstract {
                ty: Any | Eq | Extern | I31,
                ..
            } => rng.u8(..).to_string(),
            _ => ty.is_nullable().then(|| "null".to_owned())?,
        },
    })
}
