//! The programs in `tests/programs`, each compiled and optimized once.

use std::process::Command;
use std::sync::LazyLock;

use inline_opt_core::Optimized;

use crate::optimize;
use crate::tools::{programs, run};

/// The last one inlines every call on the way to the trap.
pub const CONFIGURATIONS: [&str; 2] = ["size", "speed; always = [\"*share*\"]"];

pub struct Build {
    pub name: &'static str,
    pub wasm: Vec<u8>,
    /// One for each configuration.
    pub outputs: [Optimized; 2],
}

pub static BUILDS: LazyLock<Vec<Build>> = LazyLock::new(|| {
    let names = [
        "clang -O0 -gdwarf-4",
        "clang -O2 -gdwarf-5",
        "clang -O1 -gline-tables-only",
        "rustc -Copt-level=0 -Cdwarf-version=4",
        "rustc -Copt-level=s -Cdwarf-version=5",
    ];
    names.into_iter().map(build).collect()
});

fn build(name: &'static str) -> Build {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.wasm");
    let rest = match name.starts_with("clang") {
        // Given an optimization level, clang would also run any wasm-opt that it finds.
        true => "--target=wasm32 -nostdlib --no-wasm-opt -Wl,--no-entry main.c share.c",
        false => "--target=wasm32-unknown-unknown --edition=2024 --crate-type=cdylib -g shares.rs",
    };
    let mut words = name.split(' ').chain(rest.split(' '));
    let mut command = Command::new(words.next().unwrap());
    run(command
        .args(words)
        .arg("-o")
        .arg(&path)
        .current_dir(programs()));
    let wasm = std::fs::read(path).unwrap();
    Build {
        name,
        outputs: CONFIGURATIONS.map(|configuration| optimize(&wasm, configuration)),
        wasm,
    }
}

/// What one of LLVM's tools prints about `wasm`, and whether it succeeds.
pub fn inspect(tool: &str, args: &[&str], wasm: &[u8]) -> (String, bool) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, wasm).unwrap();
    let path = file.path().to_str().unwrap();
    let args = args.iter().map(|arg| arg.replace("FILE", path));
    let output = Command::new(tool).args(args).output();
    let output = output.unwrap_or_else(|error| panic!("these tests need `{tool}`: {error}"));
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (text, output.status.success())
}
