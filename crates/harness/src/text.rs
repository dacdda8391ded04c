//! Turns the text of a fixture or a generated module into a binary.

use anyhow::Result;
use wasmparser::{Parser, Payload};

/// The directive that leaves out the name section, which `$names` in the text would make.
pub(crate) const NAMELESS: &str = ";;! nameless";

pub fn assemble(text: &str) -> Result<Vec<u8>> {
    let wasm = wat::parse_str(text)?;
    if !text.lines().any(|line| line.trim() == NAMELESS) {
        return Ok(wasm);
    }
    let (mut kept, mut start) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(&wasm) {
        let payload = payload?;
        let end = match (&payload, payload.as_section()) {
            (Payload::Version { range, .. }, _) => range.end,
            (_, Some((_, range))) => range.end,
            _ => continue,
        };
        if !matches!(&payload, Payload::CustomSection(section) if section.name() == "name") {
            kept.extend(&wasm[start..end]);
        }
        start = end;
    }
    Ok(kept)
}
