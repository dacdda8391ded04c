//! One build of a test project, with its profile.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use tempfile::TempDir;
use wasmtime::{Engine, Instance, Module, Store};

use crate::bench::subject::Subject;
use crate::race;

pub const TRAINING_SEED: u32 = 2;
const _: () = assert!(TRAINING_SEED != race::SEED);

pub struct Workload<'a> {
    pub subject: &'a Subject,
    pub instrumented: Vec<u8>,
    pub input: PathBuf,
    pub profile: PathBuf,
    pub scratch: TempDir,
}

impl<'a> Workload<'a> {
    pub fn train(subject: &'a Subject) -> Result<Self> {
        let instrumented = inline_opt_core::instrument(&subject.wasm)?;
        let mut store = Store::new(&Engine::default(), ());
        let module = Module::new(store.engine(), &instrumented)?;
        let instance = Instance::new(&mut store, &module, &[])?;
        let run = instance.get_typed_func::<u32, u32>(&mut store, "run")?;
        run.call(&mut store, TRAINING_SEED)?;
        let counts = inline_opt_harness::profile::collect(&mut store, instance)?;

        let scratch = tempfile::tempdir()?;
        let [input, profile] = ["in.wasm", "in.profile"].map(|name| scratch.path().join(name));
        fs::write(&input, &subject.wasm)?;
        fs::write(&profile, counts)?;
        Ok(Self {
            subject,
            instrumented,
            input,
            profile,
            scratch,
        })
    }
}
