//! Takes the playground's exports out of the engine, so that the optimizer drops their code from the
//! npm package. A cargo feature would do the same at the price of a second build with fat LTO.

use anyhow::{Result, ensure};
use wasm_encoder::{ExportSection, Module, RawSection};
use wasmparser::{Parser, Payload};

/// They bring in a TOML editor and a printer of WebAssembly text.
const PLAYGROUND_EXPORTS: [&str; 4] = ["functionText", "inspectSettings", "run_view", "steer"];

pub fn without_playground(engine: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(engine) {
        let payload = payload?;
        if let Payload::ExportSection(all) = payload {
            let mut kept = ExportSection::new();
            for export in all.clone() {
                let export = export?;
                if !PLAYGROUND_EXPORTS.contains(&export.name) {
                    kept.export(export.name, export.kind.into(), export.index);
                }
            }
            ensure!(
                (all.count() - kept.len()) as usize == PLAYGROUND_EXPORTS.len(),
                "the engine no longer exports each of {PLAYGROUND_EXPORTS:?}"
            );
            module.section(&kept);
        } else if let Some((id, range)) = payload.as_section() {
            let data = &engine[range];
            module.section(&RawSection { id, data });
        }
    }
    Ok(module.finish())
}
