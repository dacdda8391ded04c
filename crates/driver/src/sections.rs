//! Finds and removes custom sections, without parsing the rest of a module. For a component, this
//! applies to its core modules.

use std::iter;
use std::ops::Range;

use inline_opt_core::map_modules;
use wasmparser::BinaryReader;

/// What the linker strips besides names and debug information.
pub(crate) const TOOL_SECTIONS: &[&str] = &["producers", "target_features"];

pub const NAME_SECTION: &str = "name";

pub(crate) const MAP_URL_SECTION: &str = "sourceMappingURL";

const HEADER_SIZE: usize = 8;
const CUSTOM_ID: u8 = 0;

pub fn has(wasm: &[u8], wanted: &str) -> bool {
    size(wasm, |name| name == wanted) > 0
}

pub(crate) fn size(wasm: &[u8], counts: impl Fn(&str) -> bool) -> usize {
    let mut size = 0;
    // The core will report a malformed component.
    let _ = map_modules(wasm, |module| {
        let counted = custom_sections(module).filter(|(name, _)| counts(name));
        size += counted.map(|(_, range)| range.len()).sum::<usize>();
        Ok(Vec::new())
    });
    size
}

pub(crate) fn remove(wasm: &mut Vec<u8>, goes: impl Fn(&str) -> bool) {
    let edited = map_modules(wasm, |module| {
        let mut kept = Vec::with_capacity(module.len());
        let mut start = 0;
        for (_, range) in custom_sections(module).filter(|(name, _)| goes(name)) {
            kept.extend_from_slice(&module[start..range.start]);
            start = range.end;
        }
        kept.extend_from_slice(&module[start..]);
        Ok(kept)
    });
    if let Ok(edited) = edited {
        *wasm = edited;
    }
}

/// Each custom section's name and byte range, header included. Stops at a malformed section, which
/// the core will report.
fn custom_sections(wasm: &[u8]) -> impl Iterator<Item = (&str, Range<usize>)> {
    let body = wasm
        .get(HEADER_SIZE..)
        .filter(|_| wasm.starts_with(b"\0asm"));
    let mut reader = BinaryReader::new(body.unwrap_or_default(), HEADER_SIZE);
    let sections = iter::from_fn(move || {
        let start = reader.original_position();
        let id = reader.read_u8().ok()?;
        let mut contents = reader.read_reader().ok()?;
        let name = match id {
            CUSTOM_ID => Some(contents.read_unlimited_string().ok()?),
            _ => None,
        };
        Some(name.map(|name| (name, start..reader.original_position())))
    });
    sections.flatten()
}
