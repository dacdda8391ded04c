//! Runs a test project on Wasmtime.

use std::path::Path;

use anyhow::Result;
use wasmtime::{Config, Engine, Instance, Module, OptLevel, Store};

pub const SEEDS: [u32; 3] = [1, 2, 0xdead_beef];

/// The result of `run` for each of [`SEEDS`], in one instance.
pub fn checksums(wasm: &Path) -> Result<Vec<u32>> {
    // Each module runs only briefly, so compiling it is most of the cost.
    let engine = Engine::new(Config::new().cranelift_opt_level(OptLevel::None))?;
    let module = Module::from_file(&engine, wasm)?;
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &module, &[])?;
    let run = instance.get_typed_func::<u32, u32>(&mut store, "run")?;
    SEEDS
        .into_iter()
        .map(|seed| Ok(run.call(&mut store, seed)?))
        .collect()
}
