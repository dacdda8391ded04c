//! Reads a module from a file or stdin, as binary or text.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use crate::Failure;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// Binary, and not yet validated.
    pub wasm: Vec<u8>,
}

impl Input {
    /// `-` is stdin.
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = if path == Path::new("-") {
            ("<stdin>".to_owned(), read_stdin())
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = bytes.map_err(|error| Failure::Job(format!("cannot read {name}: {error}")))?;
        let wasm = if is_text(path, &bytes) {
            assemble(&name, &bytes)?
        } else {
            bytes
        };
        Ok(Self { name, wasm })
    }
}

pub(crate) fn has_text_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wat")
}

fn read_stdin() -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What is neither text nor binary goes to the core, which says what is wrong with it.
fn is_text(path: &Path, bytes: &[u8]) -> bool {
    match wat::Detect::from_bytes(bytes) {
        wat::Detect::WasmText => true,
        wat::Detect::WasmBinary => false,
        wat::Detect::Unknown => has_text_extension(path) && !bytes.is_empty(),
    }
}

fn assemble(name: &str, text: &[u8]) -> Result<Vec<u8>, Failure> {
    match wat::Parser::new().parse_bytes(Some(Path::new(name)), text) {
        Ok(wasm) => Ok(wasm.into_owned()),
        Err(error) => Err(Failure::Job(format!(
            "{name}: not valid WebAssembly text: {error}"
        ))),
    }
}
