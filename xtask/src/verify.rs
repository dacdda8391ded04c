//! `inline-opt verify` raises no false alarm on real programs, and catches a planted fault.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use wasmparser::{Operator, Parser, Payload};
use xshell::{Shell, cmd};

use crate::corpus::{Corpus, Module};

/// A workload is run up to nine times to be sure of a difference, so only modules up to this size
/// get a fault, and only those up to the next are run at all.
const MAX_PLANTED_BYTES: u64 = 340_000;
const MAX_WORKLOAD_BYTES: u64 = 4_000_000;

/// Returns the line that says how much was reached, or why nothing could be.
pub fn check(binary: &Path, before: &Path, after: &Path) -> Result<String> {
    let sh = Shell::new()?;
    let command = cmd!(sh, "{binary} verify {before} {after} --calls 1");
    let output = command.ignore_status().output()?;
    let said = String::from_utf8([output.stdout, output.stderr].concat())?;
    match output.status.code() {
        Some(0) => Ok(said.lines().nth(1).unwrap_or_default().trim().to_owned()),
        Some(3) if said.contains("legacy exceptions") => Ok("it has legacy exceptions".to_owned()),
        Some(3) if said.contains("inconclusive than compared") => Ok("few calls end".to_owned()),
        _ => bail!("{said}"),
    }
}

/// Under the module's own workload. Returns the line that says how much was reached.
pub fn check_workload(
    binary: &Path,
    corpus: &Corpus,
    module: &Module,
    after: &Path,
) -> Result<String> {
    let sh = Shell::new()?;
    sh.change_dir(&corpus.dir);
    let (name, before) = (&module.name, &module.wasm);
    let verify = |after: &Path, status: i32| {
        let command = cmd!(
            sh,
            "{binary} verify {before} {after} -- node run.mjs {name}"
        );
        let output = command.arg("{wasm}").ignore_status().output()?;
        let said = String::from_utf8([output.stdout, output.stderr].concat())?;
        ensure!(
            output.status.code() == Some(status),
            "expected status {status}: {said}"
        );
        Ok(said)
    };
    let size = fs::metadata(before)?.len();
    if size > MAX_WORKLOAD_BYTES {
        return Ok("left out for its size".to_owned());
    }
    let said = verify(after, 0)?;
    if size <= MAX_PLANTED_BYTES {
        let faulty = after.with_extension("faulty.wasm");
        fs::write(&faulty, with_fault(&fs::read(after)?)?)?;
        let said = verify(&faulty, 1)?;
        ensure!(said.contains(" differ: "), "{said}");
    }
    Ok(said.lines().nth(1).unwrap_or_default().trim().to_owned())
}

/// Makes each `i32.shr_u` trap.
fn with_fault(wasm: &[u8]) -> Result<Vec<u8>> {
    const UNREACHABLE: u8 = 0x00;
    let mut faulty = wasm.to_vec();
    for payload in Parser::new(0).parse_all(wasm) {
        let Payload::CodeSectionEntry(body) = payload? else {
            continue;
        };
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            if let (Operator::I32ShrU, offset) = operator? {
                faulty[offset] = UNREACHABLE;
            }
        }
    }
    Ok(faulty)
}
