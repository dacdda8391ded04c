//! A C compiler for wasm32, and LLVM's readers of DWARF.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{conda, provide};

const PACKAGES: [&str; 3] = ["clang=22.1.0", "lld=22.1.0", "llvm-tools=22.1.0"];
const PROGRAMS: [&str; 4] = ["clang", "wasm-ld", "llvm-dwarfdump", "llvm-addr2line"];
/// The tests have run with no older one.
const OLDEST: u32 = 22;

pub fn provide_llvm() -> Result<()> {
    PROGRAMS.iter().try_for_each(|program| {
        provide(program, &[OLDEST], || {
            install().with_context(|| {
                format!("{program}, from LLVM {OLDEST} or later, is needed: put it on PATH")
            })
        })
    })
}

/// The packages bring along an `ld` and an `as`, which must not hide the system's from rustc.
/// So the programs get a folder of their own, from which they still find their libraries.
fn install() -> Result<PathBuf> {
    let all = conda::install(&PACKAGES)?;
    let chosen = all.with_file_name("wasm-bin");
    std::fs::create_dir_all(&chosen)?;
    for program in PROGRAMS.iter().filter(|it| !chosen.join(it).exists()) {
        std::fs::hard_link(all.join(program).canonicalize()?, chosen.join(program))?;
    }
    Ok(chosen)
}
