//! Reads a module from a file or stdin, as binary or text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use inline_opt_core::{Error, MAX_INPUT_BYTES};

use crate::Failure;

/// The text parser takes about 100 bytes for each word.
const MAX_TEXT_WORDS: usize = 5_000_000;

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
            let bytes = take(io::stdin(), MAX_INPUT_BYTES, Vec::new());
            ("<stdin>".to_owned(), bytes)
        } else {
            let bytes = read_at_most(path, MAX_INPUT_BYTES);
            (path.display().to_string(), bytes)
        };
        let bytes = bytes.map_err(|error| Failure::Job(format!("cannot read {name}: {error}")))?;
        let Some(bytes) = bytes else {
            let error = Error::too_large();
            return Err(Failure::Module { name, error });
        };
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let wasm = if is_text(path, text) {
            assemble(&name, text)?
        } else {
            bytes
        };
        Ok(Self { name, wasm })
    }
}

pub(crate) fn has_text_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wat")
}

/// `None` if the file has more than `limit` bytes.
pub(crate) fn read_at_most(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    match usize::try_from(file.metadata()?.len()) {
        // A pipe or a device claims to be empty.
        Ok(length) if length <= limit => take(file, limit, Vec::with_capacity(length)),
        _ => Ok(None),
    }
}

fn take(stream: impl Read, limit: usize, mut bytes: Vec<u8>) -> io::Result<Option<Vec<u8>>> {
    stream.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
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
    let words = text.split(u8::is_ascii_whitespace);
    if (words.filter(|word| !word.is_empty()).nth(MAX_TEXT_WORDS)).is_some() {
        return Err(Failure::Module {
            name: name.to_owned(),
            error: Error::Limit(format!(
                "its text has more than {MAX_TEXT_WORDS} words; give it as a binary"
            )),
        });
    }
    match wat::Parser::new().parse_bytes(Some(Path::new(name)), text) {
        Ok(wasm) => Ok(wasm.into_owned()),
        Err(error) => Err(Failure::Job(format!(
            "{name}: not valid WebAssembly text: {error}"
        ))),
    }
}
