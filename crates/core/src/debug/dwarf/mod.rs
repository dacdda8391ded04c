//! Reads and rewrites DWARF, using gimli.
//!
//! Entries for types and declarations are copied. Each function's entry is kept without its
//! addresses, as the abstract origin of the new entries that describe the output's code.

mod copy;
mod describe;
mod expression;
mod index;
mod lines;
mod read;
mod scopes;
mod shapes;
mod variables;
mod write;

use rustc_hash::FxHashMap;

pub use index::Index;
pub use read::read;
pub use write::write;

type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
type Unit<'u, 'a> = gimli::UnitRef<'u, Reader<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Result<T = ()> = std::result::Result<T, Error>;

/// gimli recurses over nested entries as it writes.
const MAX_DEPTH: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is malformed: {0}")]
    Read(#[from] gimli::Error),
    #[error("it is malformed: {0}")]
    Convert(#[from] gimli::write::ConvertError),
    #[error("it can't be written again: {0}")]
    Write(#[from] gimli::write::Error),
    #[error("it has no units")]
    Empty,
    #[error("split DWARF and type units are not supported")]
    Split,
    #[error("its entries nest more than {MAX_DEPTH} deep")]
    TooDeep,
}

fn load<'a>(sections: &FxHashMap<&str, &'a [u8]>) -> Result<gimli::Dwarf<Reader<'a>>> {
    gimli::Dwarf::load(|id| {
        let data = sections.get(id.name()).copied().unwrap_or_default();
        Ok(Reader::new(data, gimli::LittleEndian))
    })
}

/// The offset in `.debug_info` of an entry of `unit`.
fn offset_in_section(unit: Unit<'_, '_>, entry: gimli::UnitOffset) -> usize {
    unit.header.offset().0.saturating_add(entry.0)
}

/// The offset in `.debug_info` of the entry that an attribute refers to.
fn referent(unit: Unit<'_, '_>, value: gimli::AttributeValue<Reader<'_>>) -> Option<usize> {
    match value {
        gimli::AttributeValue::UnitRef(entry) => Some(offset_in_section(unit, entry)),
        gimli::AttributeValue::DebugInfoRef(entry) => Some(entry.0),
        _ => None,
    }
}
