//! Runs laps on Wasmtime, with its default settings.

use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;
use wasmtime::{Engine, Instance, Module, Store};

use super::{Entrant, Lap, SEED, Track};

pub struct OnWasmtime {
    modules: Vec<Module>,
}

impl OnWasmtime {
    pub fn load(field: &[Entrant<'_>]) -> Result<Self> {
        let engine = Engine::default();
        let modules = (field.par_iter())
            .map(|entrant| Ok(Module::new(&engine, entrant.wasm)?))
            .collect::<Result<_>>()?;
        Ok(Self { modules })
    }
}

impl Track for OnWasmtime {
    const WARM_UP_ROUNDS: usize = 1;

    fn lap(&mut self, entrant: usize) -> Result<Lap> {
        let module = &self.modules[entrant];
        let mut store = Store::new(module.engine(), ());
        let instance = Instance::new(&mut store, module, &[])?;
        let run = instance.get_typed_func::<u32, u32>(&mut store, "run")?;
        let start = Instant::now();
        let checksum = run.call(&mut store, SEED)?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Lap { seconds, checksum })
    }
}
