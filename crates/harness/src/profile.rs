//! Records profiles on Wasmtime.

use anyhow::{Context, Result};
use inline_opt_core::{Profile, collect_profile, instrument};
use wasmtime::{Instance, Module, Store, Val};

use crate::runtime::{self, Budget};

/// Instruments `wasm`, makes `calls` of its exports on one instance, and gives the profile's bytes.
///
/// Imports do nothing and return zeroes. A call may trap, throw or use up `fuel`: the next one is
/// made all the same.
pub fn record(wasm: &[u8], calls: &[(&str, &[Val])], fuel: u64) -> Result<Vec<u8>> {
    let instrumented = instrument(wasm)?;
    runtime::on_large_stack(|| {
        let engine = Budget::Ample.engine();
        let module = Module::new(engine, &instrumented)?;
        let mut store = Store::new(engine, ());
        let mut linker = wasmtime::Linker::new(engine);
        linker.allow_shadowing(true);
        linker.define_unknown_imports_as_default_values(&mut store, &module)?;
        store.set_fuel(fuel)?;
        let instance = linker.instantiate(&mut store, &module)?;
        for &(name, arguments) in calls {
            let func = instance.get_func(&mut store, name);
            let func = func.with_context(|| format!("no function `{name}` is exported"))?;
            let mut results = vec![Val::I32(0); func.ty(&store).results().len()];
            store.set_fuel(fuel)?;
            if let Err(error) = func.call(&mut store, arguments, &mut results)
                && !error.is::<wasmtime::Trap>()
                && store.take_pending_exception().is_none()
            {
                return Err(error.into());
            }
        }
        store.set_fuel(u64::MAX)?;
        collect(&mut store, instance)
    })
}

/// The profile of an instrumented module's instance so far.
pub fn collect<T>(store: &mut Store<T>, instance: Instance) -> Result<Vec<u8>> {
    let word = instance.get_typed_func::<u32, u64>(&mut *store, Profile::EXPORT)?;
    let bytes = collect_profile(|index| word.call(&mut *store, index))?;
    Ok(Profile::from_bytes(&bytes)?.to_bytes())
}
