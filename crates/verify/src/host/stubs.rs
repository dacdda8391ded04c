//! Stub imports for any module.
//!
//! A stub function reports its call to the watcher, and returns small values that change from call
//! to call. A memory or a global that is imported twice under one name is one object.

use std::collections::HashMap;

use anyhow::{Context, Result};
use wasmtime::{AsContextMut, Extern, ExternType, Func, FuncType, Global, Module, Val};

use super::{Cx, Watcher, values};

/// Small values are in bounds as offsets, and often equal to a constant that the code tests for.
const VALUE_RANGE: u64 = 8;

/// Ends a call to an import whose result type has no value that the host can make.
#[derive(Debug, thiserror::Error)]
#[error("the stub has no value to return")]
pub struct NoResult;

/// Creates a stub for each import, and also adds them to the host's items.
pub fn create_imports<W: Watcher>(cx: &mut Cx<'_, W>, module: &Module) -> Result<Vec<Extern>> {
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
        let item = W::provide(cx, import.name(), &ty).transpose();
        let item = item.unwrap_or_else(|| create(cx, &name, ty));
        let item = item.with_context(|| format!("no stub for `{name}`"))?;
        if let Extern::Func(func) = item {
            values::name_function(cx, func, &name);
        }
        cx.data_mut().items.push((name, item.clone()));
        created.insert(sharing_key, item.clone());
        imports.push(item);
    }
    Ok(imports)
}

fn create<W: Watcher>(cx: &mut Cx<'_, W>, name: &str, ty: ExternType) -> Result<Extern> {
    Ok(match ty {
        ExternType::Func(ty) => {
            let name = name.to_owned();
            let stub = Func::new(&mut *cx, ty.clone(), move |mut caller, args, results| {
                let cx = &mut caller.as_context_mut();
                W::import_called(cx, &name, args)?;
                make_up_results(cx, &ty, results)
            });
            stub.into()
        }
        ExternType::Global(ty) => {
            let seed = name.bytes().map(u64::from).sum::<u64>() % VALUE_RANGE;
            let value = values::parse(cx, ty.content(), &seed.to_string())?;
            Global::new(&mut *cx, ty, value)?.into()
        }
        ExternType::Memory(_) | ExternType::Table(_) | ExternType::Tag(_) => {
            ty.default_value(&mut *cx)?
        }
    })
}

pub fn make_up_results(
    cx: &mut Cx<'_, impl Watcher>,
    ty: &FuncType,
    results: &mut [Val],
) -> wasmtime::Result<()> {
    for (result, ty) in results.iter_mut().zip(ty.results()) {
        if !values::can_make(&ty) {
            return Err(NoResult.into());
        }
        cx.data_mut().stub_results += 1;
        let seed = cx.data().stub_results * 5 % VALUE_RANGE;
        *result =
            values::parse(cx, &ty, &seed.to_string()).map_err(wasmtime::Error::from_anyhow)?;
    }
    Ok(())
}
