//! Where the executed loads and stores go, before and after: to a frame, or elsewhere.

use anyhow::{Context, Result};
use inline_opt_harness::oracle::shadow_stack::Stack;
use walrus::ir::{
    Call, Const, GlobalGet, Instr, InstrSeq, LocalGet, LocalSet, LocalTee, StoreKind, Value,
    VisitorMut, dfs_pre_order_mut,
};
use walrus::{ConstExpr, FunctionId, GlobalId, GlobalKind, LocalId, Module, ValType};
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
    let counter = format!(
        r#"(module
             (global (export "0") (mut i64) (i64.const 0))
             (global (export "1") (mut i64) (i64.const 0))
             (global (export "2") (mut i64) (i64.const 0))
             (func (export "count") (param $address i32) (param $offset i32) (param $entry i32)
               (local.set $address (i32.add (local.get $address) (local.get $offset)))
               (if (i32.lt_u (local.get $address) (local.get $entry))
                 (then (return (global.set 0 (i64.add (global.get 0) (i64.const 1))))))
               (if (i32.lt_u (local.get $address) (i32.const {top}))
                 (then (return (global.set 1 (i64.add (global.get 1) (i64.const 1))))))
               (global.set 2 (i64.add (global.get 2) (i64.const 1)))))"#
    );
    let mut store = Store::new(&Engine::default(), ());
    let compile = |wasm: Vec<u8>| wasmtime::Module::new(store.engine(), wasm);
    let (counter, probed) = (
        compile(wat::parse_str(counter)?)?,
        compile(probe(wasm, top)?)?,
    );
    let counter = Instance::new(&mut store, &counter, &[])?;
    let import = counter
        .get_export(&mut store, "count")
        .expect("it is above");
    let run = Instance::new(&mut store, &probed, &[import])?;
    let run = run.get_typed_func::<u32, u32>(&mut store, "run")?;
    run.call(&mut store, SEED)?;
    Ok(["0", "1", "2"].map(|name| {
        let global = counter.get_global(&mut store, name).expect("it is above");
        global.get(&mut store).unwrap_i64()
    }))
}

/// Before each access, passes its address and the stack pointer's value on entry to an import.
fn probe(wasm: &[u8], top: i32) -> Result<Vec<u8>> {
    let mut module = Module::from_buffer(wasm)?;
    let starts_at_top = |kind: &GlobalKind| matches!(kind, GlobalKind::Local(ConstExpr::Value(Value::I32(it))) if *it == top);
    let pointer = (module.globals.iter()).find(|it| it.mutable && starts_at_top(&it.kind));
    let pointer: GlobalId = pointer.context("it has no stack pointer")?.id();
    let ty = module.types.add(&[ValType::I32; 3], &[]);
    let [address, entry] = [ValType::I32; 2].map(|ty| module.locals.add(ty));
    let mut prober = Prober {
        count: module.add_import_func("host", "count", ty).0,
        address,
        entry,
        values: VALUE_TYPES.map(|ty| module.locals.add(ty)),
    };
    for (_, function) in module.funcs.iter_local_mut() {
        let body = function.entry_block();
        dfs_pre_order_mut(&mut prober, function, body);
        let note_entry = [
            GlobalGet { global: pointer }.into(),
            LocalSet { local: entry }.into(),
        ];
        let note_entry = note_entry.map(|it| (it, Default::default()));
        function.block_mut(body).instrs.splice(..0, note_entry);
    }
    Ok(module.emit_wasm())
}

const VALUE_TYPES: [ValType; 5] = [
    ValType::I32,
    ValType::I64,
    ValType::F32,
    ValType::F64,
    ValType::V128,
];

struct Prober {
    count: FunctionId,
    address: LocalId,
    entry: LocalId,
    /// They hold what is stored while its address is on top, one for each of [`VALUE_TYPES`].
    values: [LocalId; 5],
}

impl Prober {
    fn before(&self, instr: &Instr) -> Vec<Instr> {
        use StoreKind::*;
        let (offset, value) = match instr {
            Instr::Load(load) => (load.arg.offset, None),
            Instr::Store(store) => {
                let ty = match store.kind {
                    I32 { .. } | I32_8 { .. } | I32_16 { .. } => 0,
                    I64 { .. } | I64_8 { .. } | I64_16 { .. } | I64_32 { .. } => 1,
                    F32 => 2,
                    F64 => 3,
                    V128 => 4,
                };
                (store.arg.offset, Some(self.values[ty]))
            }
            _ => return Vec::new(),
        };
        let get = |local| Instr::from(LocalGet { local });
        let (local, offset) = (self.address, Value::I32(offset as i32));
        let call = [
            LocalTee { local }.into(),
            Const { value: offset }.into(),
            get(self.entry),
            Call { func: self.count }.into(),
            get(local),
        ];
        let save = value.map(|local| LocalSet { local }.into());
        save.into_iter().chain(call).chain(value.map(get)).collect()
    }
}

impl VisitorMut for Prober {
    fn end_instr_seq_mut(&mut self, sequence: &mut InstrSeq) {
        for (instr, loc) in std::mem::take(&mut sequence.instrs) {
            let probed = self.before(&instr).into_iter().chain([instr]);
            sequence.instrs.extend(probed.map(|it| (it, loc)));
        }
    }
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
