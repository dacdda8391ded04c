//! Reads a module from a file or stdin, as binary or text.

use std::io;
use std::path::Path;

use inline_opt_core::{Error, MAX_INPUT_BYTES, attach_relocations, holds_relocations};

use crate::bounded::{Bound, first_of_text};
use crate::{Failure, sections};

const BOUND: Bound = Bound {
    max_bytes: MAX_INPUT_BYTES,
    can_start: |head| {
        head.starts_with(b"\0asm") || matches!(first_of_text(head), None | Some(b'(' | b';'))
    },
};

/// Bounds memory: the text parser takes about 100 bytes for each word.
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
            let bytes = BOUND.read_stream(io::stdin(), 0);
            ("<stdin>".to_owned(), bytes)
        } else {
            let bytes = BOUND.read(path);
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

    /// Its bytes without the relocations, which a build has only because we ask for them.
    pub(crate) fn size(&self) -> usize {
        self.wasm.len() - sections::size(&self.wasm, holds_relocations)
    }

    /// For a module that wasm-bindgen has made of `linked`, and in which it has left stale relocations.
    pub fn attach_relocations(&mut self, linked: &[u8]) {
        sections::remove(&mut self.wasm, holds_relocations);
        if sections::size(linked, holds_relocations) > 0 {
            attach_relocations(&mut self.wasm, linked);
        }
    }

    /// The size that `cargo build` would have given, so that we take no credit for its stripping.
    pub(crate) fn size_as_built(&self, strips: bool) -> usize {
        let is_stripped = |name: &str| {
            name == sections::NAME_SECTION
                || sections::TOOL_SECTIONS.contains(&name)
                || name.starts_with(".debug_")
        };
        self.size() - sections::size(&self.wasm, |name| strips && is_stripped(name))
    }
}

pub(crate) fn has_text_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wat")
}

/// Input that is neither text nor binary counts as binary, so that the core reports what is wrong.
fn is_text(path: &Path, bytes: &[u8]) -> bool {
    match wat::Detect::from_bytes(bytes) {
        wat::Detect::WasmText => true,
        wat::Detect::WasmBinary => false,
        wat::Detect::Unknown => has_text_extension(path) && !bytes.is_empty(),
    }
}

fn assemble(name: &str, text: &[u8]) -> Result<Vec<u8>, Failure> {
    let words = text.split(|byte| byte.is_ascii_whitespace() || b"()".contains(byte));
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
