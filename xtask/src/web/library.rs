//! Takes the playground's exports out of the engine, so that the optimizer drops their code from the
//! npm package. A cargo feature would do the same at the price of a second build with fat LTO.

use anyhow::{Result, ensure};
use inline_opt_edit::Editor;
use wasm_encoder::SectionId;
use wasmparser::Export;

/// They bring in a TOML editor and a printer of WebAssembly text.
const PLAYGROUND_EXPORTS: [&str; 6] = [
    "readKeys",
    "writeKey",
    "functionText",
    "inspectSettings",
    "run_view",
    "steer",
];

pub fn without_playground(engine: &[u8]) -> Result<Vec<u8>> {
    let mut editor = Editor::new(engine)?;
    let exports: Vec<Export<'_>> = editor.entries(SectionId::Export)?;
    let (removed, kept): (Vec<_>, Vec<_>) =
        (exports.into_iter()).partition(|export| PLAYGROUND_EXPORTS.contains(&export.name));
    ensure!(
        removed.len() == PLAYGROUND_EXPORTS.len(),
        "the engine no longer exports each of {PLAYGROUND_EXPORTS:?}"
    );
    editor.remove(SectionId::Export);
    for export in kept {
        editor.add_export(export.name, export.kind.into(), export.index);
    }
    Ok(editor.finish())
}
