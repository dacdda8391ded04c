//! The shapes that make optimizers overflow or take quadratic time.

mod shapes;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::cargo;
use crate::optimizer::Optimizer;
use crate::sizes::Sizes;

pub struct Case {
    pub name: &'static str,
    build: fn() -> Vec<u8>,
    is_forced: bool,
}

pub const CASES: [Case; 7] = [
    Case::new("20,000 nested ifs", || shapes::nested_ifs(20_000)),
    Case::new("60 doubling calls", || shapes::doubling_chain(60)),
    Case {
        is_forced: true,
        ..Case::new("60 doubling calls, forced", || shapes::doubling_chain(60))
    },
    Case::new("br_table of 50,000", || shapes::wide_table(50_000)),
    Case::new("call chain of 50,000", || shapes::deep_chain(50_000)),
    Case::new("50,000 callees with frames", || {
        shapes::framed_callees(50_000)
    }),
    Case::new("200 x 50,000 locals", || shapes::many_locals(200, 50_000)),
];

impl Case {
    const fn new(name: &'static str, build: fn() -> Vec<u8>) -> Self {
        Self {
            name,
            build,
            is_forced: false,
        }
    }

    /// Writes the module to `input`, and gives the optimizer with this case's settings.
    pub fn prepare(&self, optimizer: &Optimizer, input: &Path) -> Result<Optimizer> {
        fs::write(input, (self.build)())?;
        let optimizer = optimizer.clone().set("shadow-stack=assume");
        Ok(match self.is_forced {
            true => optimizer.set("always=['*']"),
            false => optimizer,
        })
    }

    /// It is optimized, and runs as before.
    pub fn check(&self, optimizer: &Optimizer) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let [input, output] = ["in.wasm", "out.wasm"].map(|name| scratch.path().join(name));
        self.prepare(optimizer, &input)?.run(&input, &output)?;
        let (before, after) = (Sizes::of_file(&input)?.code, Sizes::of_file(&output)?.code);
        ensure!(
            (after < before) != self.is_forced,
            "its code went from {before} to {after} bytes"
        );
        let (before, after) = (digest(&input)?, digest(&output)?);
        ensure!(before == after, "it gives {after}, but {before} before");
        Ok(())
    }
}

pub fn check(binary: &Path) -> Result<()> {
    for case in &CASES {
        case.check(&Optimizer::new(binary, "balanced"))
            .context(case.name)?;
        println!("shape {} ... ok", case.name);
    }
    Ok(())
}

fn digest(wasm: &Path) -> Result<String> {
    let sh = cargo::workspace_shell()?;
    // The deep chain needs the stack, and V8's optimizing tier is slow on these shapes.
    let flags = [
        "--stack-size=6000",
        "--liftoff",
        "--no-wasm-tier-up",
        "--no-wasm-dynamic-tiering",
    ];
    Ok(cmd!(sh, "node {flags...} xtask/node/stress.mts {wasm}").read()?)
}
