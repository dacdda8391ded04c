//! The playground's viewer, with one run's data, in one file.
//!
//! All that comes from the module is compressed and in base64, so no name can end up as markup.
//! `integrations/web/viewer/report.ts` reads it.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use inline_opt_core::{Optimized, Settings, holds_relocations};
use inline_opt_report::{list_functions, view};

use crate::size::Table;
use crate::{Failure, Input, sections};

/// Built from `integrations/web` by `cargo xtask web viewer`, so that installing needs no Node.
const VIEWER: &str = include_str!("viewer.html");
const DATA_MARK: &str = "<!--data-->";
/// To show a function, the viewer unpacks about this much text.
const CHUNK_BYTES: usize = 1 << 20;

pub fn render(
    input: &Input,
    settings: &Settings,
    optimized: &Optimized,
) -> Result<String, Failure> {
    let (head, tail) = VIEWER.split_once(DATA_MARK).expect("the build leaves it");
    let mut page = head.to_owned();
    // A build has relocations only because we ask for them.
    let mut before = input.wasm.clone();
    sections::remove(&mut before, holds_relocations);
    let view = view::render(&input.name, &before, settings, optimized);
    add_block(&mut page, "id=\"view\"", &view);
    let table = Table::new(&optimized.wasm, &optimized.report.functions);
    let table = table.expect("an output is valid").without_functions();
    let download = serde_json::to_string(&table).expect("every key is a string");
    add_block(&mut page, "id=\"download\"", &download);

    // The viewer shows no function of a component.
    if !optimized.report.indexed_functions().is_empty() {
        for (side, wasm) in [("before", &input.wasm), ("after", &optimized.wasm)] {
            add_texts(&mut page, side, wasm).map_err(|problem| Failure::Module {
                name: input.name.clone(),
                error: inline_opt_core::Error::Internal(problem),
            })?;
        }
    }
    Ok(page + tail)
}

/// Each block has the functions from `data-first` on, each followed by a NUL.
fn add_texts(page: &mut String, side: &str, wasm: &[u8]) -> Result<(), String> {
    let mut add_chunk = |first: u32, chunk: &str| {
        let attributes = format!("data-side=\"{side}\" data-first=\"{first}\"");
        add_block(page, &attributes, chunk);
    };
    let (mut chunk, mut first) = (String::new(), 0);
    list_functions(wasm, None, |index, text| {
        if chunk.len() >= CHUNK_BYTES {
            add_chunk(first, &chunk);
            chunk.clear();
        }
        if chunk.is_empty() {
            first = index;
        }
        chunk.extend([text, "\0"]);
    })?;
    add_chunk(first, &chunk);
    Ok(())
}

fn add_block(page: &mut String, attributes: &str, text: &str) {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = (encoder.write_all(text.as_bytes())).and_then(|()| encoder.finish());
    page.extend(["<script type=\"application/gzip\" ", attributes, ">"]);
    BASE64_STANDARD.encode_string(packed.expect("a Vec accepts every write"), page);
    page.push_str("</script>\n");
}
