//! Debug info must say of the output what it said of the input, or nothing.

mod backtrace;
mod builds;
mod debugger;
mod generated;
mod merging;
mod names;
mod real;
mod symbols;
mod synthetic;
mod unreadable;

use wasmparser::{Parser, Payload};

/// Where the code section's contents are.
fn code_range(wasm: &[u8]) -> std::ops::Range<usize> {
    let mut payloads = Parser::new(0).parse_all(wasm).map(Result::unwrap);
    let range = payloads.find_map(|payload| match payload {
        Payload::CodeSectionStart { range, .. } => Some(range),
        _ => None,
    });
    range.unwrap_or_default()
}

fn code(wasm: &[u8]) -> &[u8] {
    &wasm[code_range(wasm)]
}

fn custom_sections(wasm: &[u8]) -> impl Iterator<Item = wasmparser::CustomSectionReader<'_>> {
    let payloads = Parser::new(0).parse_all(wasm).map(Result::unwrap);
    payloads.filter_map(|payload| match payload {
        Payload::CustomSection(section) => Some(section),
        _ => None,
    })
}

fn has_dwarf(wasm: &[u8]) -> bool {
    custom_sections(wasm).any(|section| section.name().starts_with(".debug_"))
}
