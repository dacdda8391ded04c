//! Finishes what `strip = true` asks for, since we told cargo to hold back.

use wasmparser::{Parser, Payload};

/// What the linker strips besides names and debug information.
pub(crate) const TOOL_SECTIONS: &[&str] = &["producers", "target_features"];

pub(crate) const NAME_SECTION: &[&str] = &["name"];

/// A copy of a valid module, less the custom sections with these names.
pub(crate) fn without_sections(wasm: &[u8], names: &[&str]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(wasm.len());
    // A section's range leaves out its header, which starts where the one before it ends.
    let mut start = 0;
    for payload in Parser::new(0).parse_all(wasm).map_while(Result::ok) {
        let end = match (&payload, payload.as_section()) {
            (Payload::Version { range, .. }, _) => range.end,
            (_, Some((_, range))) => range.end,
            (_, None) => continue,
        };
        if !matches!(&payload, Payload::CustomSection(section) if names.contains(&section.name())) {
            kept.extend_from_slice(&wasm[start..end]);
        }
        start = end;
    }
    kept
}
