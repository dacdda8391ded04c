//! Profiles for tests: recorded, and made up.

use anyhow::{Context, Result};
use fastrand::Rng;
use inline_opt_core::{Profile, instrument};
use wasmtime::{Module, Store, Val};

use crate::Failure;
pub use crate::counts::{collect, from_words};
use crate::optimizer::guarded;
use crate::oracle::{Call, Oracle};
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

/// The profile of `calls` with the oracle's imports, on the oracle's engine. `None` if the module
/// does not start.
pub(crate) fn record_with_stubs(
    oracle: &mut Oracle,
    wasm: &[u8],
    calls: &[Call],
) -> Result<Option<Vec<u8>>, Failure> {
    let instrumented = guarded(|| instrument(wasm))?;
    let run = oracle.baseline(&instrumented, calls, Budget::Tight)?;
    Ok(run.trace.profile)
}

/// A profile in which nothing ran.
pub(crate) fn blank(wasm: &[u8]) -> Result<Vec<u8>, Failure> {
    guarded(|| Ok(Profile::invent(wasm, || 0, |_| 0)?.to_bytes()))
}

/// A profile that fits the module and is true of no run.
pub(crate) fn invent(wasm: &[u8], seed: u64) -> Result<Vec<u8>, Failure> {
    let mut counts = Rng::with_seed(seed);
    let mut targets = counts.fork();
    let count = || match seed % 4 {
        // Hot code, with paths that never ran.
        0 => [0, 1, 1 << 20, 1 << 20][counts.usize(..4)],
        // Every magnitude, so one target of an indirect call dominates.
        1 => counts.u64(..) >> counts.u32(34..64),
        2 => counts.u64(..100),
        // Sums overflow.
        _ => [0, 1, u64::MAX, counts.u64(..)][counts.usize(..4)],
    };
    guarded(|| Ok(Profile::invent(wasm, count, |n| targets.usize(..n))?.to_bytes()))
}
