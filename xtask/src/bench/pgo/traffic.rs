//! Where the executed loads and stores go, before and after: to a frame, or elsewhere.

use anyhow::{Context, Result};
use inline_opt_edit::{Access, Editor, instrument};
use inline_opt_harness::oracle::shadow_stack::Stack;
use inline_opt_verify::stack::Globals;
use wasm_encoder::{CodeSection, Encode, ExportKind, Function, ValType};
use wasmparser::{BinaryReader, FunctionBody, Validator};
use wasmtime::{Engine, Instance, Store};

use super::Bench;
use super::workload::Workload;
use crate::projects::Build;
use crate::race::SEED;
use crate::table::Table;

const GROWTH: u32 = 10;
const PLACES: [&str; 3] = ["Own frame", "A caller's", "Elsewhere"];

/// Each figure is a percentage of the input's accesses.
pub fn table(bench: &Bench<'_>) -> Result<Table> {
    let headings = ["Input", "Output"].map(|side| PLACES.map(|place| format!("{side}: {place}")));
    let headings = headings.as_flattened().iter().map(String::as_str);
    let mut table = Table::new(["Module"].into_iter().chain(headings));
    for subject in bench.subjects(Build::OptZ)? {
        let workload = Workload::train(&subject)?;
        let output = bench.guided(&workload, GROWTH)?.output(&workload.input)?;
        let stack = Stack::find(&subject.wasm)?.context("it has no stack")?;
        let top = stack.bytes.end as i32;
        let counts = [count(&subject.wasm, top)?, count(&output, top)?];
        let total: i64 = counts[0].iter().sum();
        let percent = |&count: &i64| format!("{:.1}", 100.0 * count as f64 / total as f64);
        let cells = counts.as_flattened().iter().map(percent);
        table.row([subject.name.clone()].into_iter().chain(cells));
    }
    Ok(table)
}

/// The accesses of one run, by place. rustc puts the stack first, so it is all that lies below `top`.
fn count(wasm: &[u8], top: i32) -> Result<[i64; 3]> {
    let mut store = Store::new(&Engine::default(), ());
    let probed = wasmtime::Module::new(store.engine(), probe(wasm, top)?)?;
    let instance = Instance::new(&mut store, &probed, &[])?;
    let run = instance.get_typed_func::<u32, u32>(&mut store, "run")?;
    run.call(&mut store, SEED)?;
    Ok(PLACES.map(|name| {
        let global = instance.get_global(&mut store, name);
        global
            .expect("`probe` adds it")
            .get(&mut store)
            .unwrap_i64()
    }))
}

/// Adds an exported counter for each of [`PLACES`], and a call before each access to count it.
fn probe(wasm: &[u8], top: i32) -> Result<Vec<u8>> {
    let candidates = Globals::of(wasm, top as u32)?.candidates;
    let pointer = *candidates.first().context("it has no stack pointer")?;
    let types = Validator::new().validate_all(wasm)?;
    let types = types.as_ref();
    let (counter, first_scratch) = (types.function_count(), types.global_count());
    let first_count = first_scratch + Access::TYPES.len() as u32;

    let (mut editor, mut code) = (Editor::new(wasm)?, CodeSection::new());
    let bodies = editor.bodies()?;
    for (function, body) in (counter - bodies.len() as u32..).zip(bodies) {
        let params = types[types.core_function_at(function)]
            .unwrap_func()
            .params();
        let (body, declared) = with_another_local(&body)?;
        // It holds the stack pointer's value on entry.
        let entry = params.len() as u32 + declared;
        let body = FunctionBody::new(BinaryReader::new(&body, 0));
        code.raw(&instrument(&body, &mut |site| {
            if site.previous.is_none() {
                site.before().global_get(pointer).local_set(entry);
            }
            if let Some(access) = site.access() {
                access.with_address(&mut site.before(), first_scratch, |code| {
                    code.i32_const(access.memarg.offset as i32);
                    code.local_get(entry).call(counter);
                });
            }
        })?);
    }
    editor.set(&code);
    (Access::TYPES.into_iter()).for_each(|ty| editor.add_global(ty));
    for (global, name) in (first_count..).zip(PLACES) {
        editor.add_global(ValType::I64);
        editor.add_export(name, ExportKind::Global, global);
    }
    editor.add_type(&[ValType::I32; 3], &[ValType::I32]);
    let ty = types.core_type_count_in_module();
    editor.add_function(ty, &count_access(first_count, top));
    Ok(editor.finish())
}

/// Declares one more `i32` local. Also returns how many were declared before it.
fn with_another_local(body: &FunctionBody<'_>) -> Result<(Vec<u8>, u32)> {
    let mut reader = body.get_binary_reader();
    let (groups, mut declared) = (reader.read_var_u32()?, 0);
    let first_group = reader.current_position();
    for _ in 0..groups {
        declared += reader.read_var_u32()?;
        reader.read::<wasmparser::ValType>()?;
    }
    let (head, operators) = body.as_bytes().split_at(reader.current_position());
    let mut bytes = Vec::new();
    (groups + 1).encode(&mut bytes);
    bytes.extend(&head[first_group..]);
    1_u32.encode(&mut bytes);
    ValType::I32.encode(&mut bytes);
    bytes.extend(operators);
    Ok((bytes, declared))
}

/// Takes an address, an offset and the stack pointer on entry. Returns the address.
fn count_access(first_count: u32, top: i32) -> Function {
    const ADDRESS: u32 = 0;
    const OFFSET: u32 = 1;
    const ENTRY: u32 = 2;
    const PLACE: u32 = 3;
    let mut function = Function::new([(1, ValType::I32)]);
    let mut code = function.instructions();
    // The index in `PLACES` is the number of bounds that the access is not below.
    code.local_get(ADDRESS).local_get(OFFSET).i32_add();
    code.local_tee(PLACE).local_get(ENTRY).i32_ge_u();
    code.local_get(PLACE).i32_const(top).i32_ge_u();
    code.i32_add().local_set(PLACE);
    for (place, global) in (0..3).zip(first_count..) {
        code.local_get(PLACE).i32_const(place).i32_eq();
        code.i64_extend_i32_u().global_get(global).i64_add();
        code.global_set(global);
    }
    code.local_get(ADDRESS).end();
    function
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_access_is_counted_once_in_its_place() {
        let wasm = wat::parse_str(
            r#"(module (memory 1) (global (mut i32) (i32.const 1024))
                 (func $fill (param i32)
                   (if (local.get 0) (then (i64.store (local.get 0) (i64.load offset=2000 (i32.const 0)))))
                   (f32.store (local.get 0) (f32.load (i32.const 1024)))
                   (drop (i32.load8_u (i32.const 3000))))
                 (func (export "run") (param i32) (result i32)
                   (global.set 0 (i32.const 1008))
                   (call $fill (global.get 0))
                   (i32.load (global.get 0))))"#,
        );
        assert_eq!(super::count(&wasm.unwrap(), 1024).unwrap(), [1, 2, 3]);
    }
}
