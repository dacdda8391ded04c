//! Walks the sections of a module or a component.

use wasm_encoder::SectionId;
use wasmparser::{BinaryReader, BinaryReaderError, CustomSectionReader};

pub(crate) const MAGIC: &[u8] = b"\0asm";
/// The magic bytes and the version.
pub(crate) const HEADER_LEN: usize = 8;
/// Each level of nested components costs a copy of its contents and a level of recursion.
pub(crate) const MAX_NESTING: usize = 100;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a WebAssembly module")]
    NotWasm,
    #[error("it ends after {length} bytes, in the middle of a section")]
    Truncated {
        length: usize,
        cause: BinaryReaderError,
    },
    #[error(transparent)]
    Malformed(#[from] BinaryReaderError),
    #[error("it nests more than {MAX_NESTING} components")]
    TooDeep,
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub id: u8,
    /// The contents, which follow the id and the size.
    pub data: &'a [u8],
    /// Where `data` starts in the file.
    pub offset: usize,
    /// The whole section, from its id on.
    pub bytes: &'a [u8],
}

impl<'a> Section<'a> {
    pub fn is(&self, id: impl Into<u8>) -> bool {
        self.id == id.into()
    }

    pub fn reader(&self) -> BinaryReader<'a> {
        BinaryReader::new(self.data, self.offset)
    }

    /// `None` unless this is a custom section with a well-formed name.
    pub fn custom(&self) -> Option<CustomSectionReader<'a>> {
        let custom = self.is(SectionId::Custom).then(|| self.reader())?;
        CustomSectionReader::new(custom).ok()
    }

    /// The name of a custom section.
    pub fn name(&self) -> Option<&'a str> {
        self.custom().map(|custom| custom.name())
    }
}

/// Whether a custom section of this name holds offsets into the code, or names a file that does.
pub fn points_into_code(name: &str) -> bool {
    let prefixes = [".debug_", "metadata.code.", "binaryen."];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || ["sourceMappingURL", "external_debug_info"].contains(&name)
}

/// The top-level sections, in order. The first error ends the walk.
pub fn sections(wasm: &[u8]) -> impl Iterator<Item = Result<Section<'_>, Error>> {
    let is_wasm = MAGIC.starts_with(&wasm[..wasm.len().min(MAGIC.len())]);
    let mut walk = Walk::new(wasm, 0);
    if !is_wasm {
        walk.reader = Some(Err(Error::NotWasm));
    }
    walk
}

pub(crate) struct Walk<'a> {
    wasm: &'a [u8],
    /// `None` once an error has been returned.
    reader: Option<Result<BinaryReader<'a>, Error>>,
}

impl<'a> Walk<'a> {
    /// `wasm` starts at `offset` in the file.
    pub(crate) fn new(wasm: &'a [u8], offset: usize) -> Self {
        let mut reader = BinaryReader::new(wasm, offset);
        let reader = match reader.read_bytes(HEADER_LEN) {
            Ok(_) => Ok(reader),
            Err(cause) => Err(truncated(wasm, cause)),
        };
        let reader = Some(reader);
        Self { wasm, reader }
    }

    fn read(&self, reader: &mut BinaryReader<'a>) -> Result<Section<'a>, Error> {
        let start = reader.current_position();
        let id = reader.read_u8()?;
        let size = reader.read_var_u32().map_err(|cause| match reader.eof() {
            true => truncated(self.wasm, cause),
            false => Error::Malformed(cause),
        })?;
        let offset = reader.original_position();
        let data = reader.read_bytes(size as usize);
        Ok(Section {
            id,
            data: data.map_err(|cause| truncated(self.wasm, cause))?,
            offset,
            bytes: &self.wasm[start..reader.current_position()],
        })
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Result<Section<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = match self.reader.take()? {
            Ok(reader) if reader.eof() => return None,
            Ok(reader) => reader,
            Err(error) => return Some(Err(error)),
        };
        let section = self.read(&mut reader);
        self.reader = section.is_ok().then_some(Ok(reader));
        Some(section)
    }
}

fn truncated(wasm: &[u8], cause: BinaryReaderError) -> Error {
    let length = wasm.len();
    Error::Truncated { length, cause }
}
