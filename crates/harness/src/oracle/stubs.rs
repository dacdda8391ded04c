//! Imports for any module.
//!
//! A function records its call, and returns small values that change from call to call. Those
//! that `docs/testing.md` lists have an effect too. A memory starts out nonzero. A memory or a
//! global that is imported twice under one name is one object.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result};
use wasmtime::{
    AsContextMut, Caller, ExnRef, ExnRefPre, ExnType, Extern, ExternType, Func, FuncType, Global,
    Module, Tag, TagType, Val,
};

use super::on_wasmtime::{Cx, Host};
use super::shadow_stack::{IMPORTED_STACK_TOP, STACK_POINTER};
use super::watch::{self, Watched};
use super::{host_memory, values};

const MEMORY_FILL: u8 = 0xaa;
/// The host looks at the module's state during this many import calls of each step.
const WATCHED_IMPORT_CALLS: u64 = 64;
/// Small values are in bounds as offsets, and often equal to a constant that the code tests for.
const VALUE_RANGE: u64 = 8;

/// Ends a call to an import whose result type has no value that the host can make.
#[derive(Debug)]
pub(super) struct NoResult;

impl fmt::Display for NoResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the stub has no value to return")
    }
}

impl std::error::Error for NoResult {}

pub(super) fn create_imports(cx: &mut Cx<'_>, module: &Module) -> Result<Vec<Extern>> {
    let mut created = HashMap::new();
    let mut imports = Vec::new();
    for import in module.imports() {
        let name = format!("{}.{}", import.module(), import.name());
        let name = name.escape_debug().to_string();
        let ty = import.ty();
        let sharing_key = match &ty {
            ExternType::Memory(memory) => Some(format!("{name} {memory:?}")),
            ExternType::Global(global) if !global.content().is_ref() => {
                Some(format!("{name} {global:?}"))
            }
            _ => None,
        };
        if let Some(item) = created.get(&sharing_key).filter(|_| sharing_key.is_some()) {
            imports.push(Extern::clone(item));
            continue;
        }
        let item = create(cx, &name, ty).with_context(|| format!("no stub for `{name}`"))?;
        if let Extern::Func(func) = item {
            values::name_function(cx, func, &name);
        }
        cx.data_mut().watched.push(Watched::new(name, item.clone()));
        created.insert(sharing_key, item.clone());
        imports.push(item);
    }
    Ok(imports)
}

fn create(cx: &mut Cx<'_>, name: &str, ty: ExternType) -> Result<Extern> {
    Ok(match ty {
        ExternType::Func(ty) => {
            let name = name.to_owned();
            let stub = Func::new(&mut *cx, ty.clone(), move |mut caller, args, results| {
                call_stub(&mut caller, &name, &ty, args, results)
            });
            stub.into()
        }
        ExternType::Global(ty) => {
            let seed = match name.ends_with(STACK_POINTER) {
                true => IMPORTED_STACK_TOP.into(),
                false => name.bytes().map(u64::from).sum::<u64>() % VALUE_RANGE,
            };
            let value = values::parse(cx, ty.content(), &seed.to_string())?;
            Global::new(&mut *cx, ty, value)?.into()
        }
        ExternType::Memory(_) | ExternType::Table(_) | ExternType::Tag(_) => {
            let item = ty.default_value(&mut *cx)?;
            watch::with_bytes(cx, &item, |bytes| bytes.fill(MEMORY_FILL));
            item
        }
    })
}

fn call_stub(
    caller: &mut Caller<'_, Host>,
    name: &str,
    ty: &FuncType,
    args: &[Val],
    results: &mut [Val],
) -> wasmtime::Result<()> {
    let callback = caller.get_export("callback").and_then(Extern::into_func);
    let cx = &mut caller.as_context_mut();
    record_call(cx, name, args).map_err(wasmtime::Error::from_anyhow)?;
    match (name, args) {
        ("host.poke", &[Val::I32(address)]) => host_memory::poke(cx, address),
        ("host.read", &[Val::I32(address), Val::I32(size)]) => host_memory::read(cx, address, size),
        ("host.read_through", &[Val::I32(cell), Val::I32(size)]) => {
            host_memory::read_through(cx, cell, size)
        }
        ("host.write", &[Val::I32(address), Val::I32(size)]) => {
            host_memory::write(cx, address, size)
        }
        ("host.call_back", _) => {
            if let Some(callback) = callback {
                return callback.call(cx, args, results);
            }
        }
        ("host.throw", []) => return throw(cx),
        _ => {}
    }
    for (result, ty) in results.iter_mut().zip(ty.results()) {
        if !values::can_make(&ty) {
            return Err(NoResult.into());
        }
        cx.data_mut().import_calls += 1;
        let seed = cx.data().import_calls * 5 % VALUE_RANGE;
        *result =
            values::parse(cx, &ty, &seed.to_string()).map_err(wasmtime::Error::from_anyhow)?;
    }
    Ok(())
}

fn record_call(cx: &mut Cx<'_>, name: &str, args: &[Val]) -> Result<()> {
    cx.data_mut().import_calls_in_step += 1;
    if cx.data().import_calls_in_step <= WATCHED_IMPORT_CALLS {
        watch::note_changes(cx)?;
    }
    let event = format!("{name}({})", values::show_all(cx, args)?);
    cx.data_mut().events.push(event);
    Ok(())
}

fn throw(cx: &mut Cx<'_>) -> wasmtime::Result<()> {
    let ty = TagType::new(FuncType::new(cx.engine(), [], []));
    let tag = Tag::new(&mut *cx, &ty)?;
    let allocator = ExnRefPre::new(&mut *cx, ExnType::from_tag_type(&ty)?);
    let exception = ExnRef::new(&mut *cx, &allocator, &tag, &[])?;
    cx.throw(exception)
}
