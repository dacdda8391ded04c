//! The playground's viewer, with one run's data, in one file.
//!
//! All that comes from the module is compressed and in base64, so no name can end up as markup.
//! `integrations/web/viewer/report.ts` reads it.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use inline_opt_core::{FunctionSizes, Optimized};
use inline_opt_report::{list_functions, view};

use crate::{Failure, Input};

/// Built from `integrations/web` by `cargo xtask web viewer`, so that installing needs no Node.
const VIEWER: &str = include_str!("viewer.html");
const DATA_MARK: &str = "<!--data-->";
/// To show a function, the viewer unpacks about this much text.
const CHUNK_BYTES: usize = 1 << 20;

pub fn render(input: &Input, optimized: &Optimized) -> Result<String, Failure> {
    let (head, tail) = VIEWER.split_once(DATA_MARK).expect("the build leaves it");
    let mut page = head.to_owned();
    let view = view::render(&input.name, input.wasm.len(), optimized);
    add_block(&mut page, "id=\"view\"", &view);

    let functions = &optimized.report.functions;
    let names = |index: fn(&FunctionSizes) -> _| view::names_by_index(functions, index);
    for (side, wasm, names) in [
        ("before", &input.wasm, names(|it| it.input_index)),
        ("after", &optimized.wasm, names(|it| it.output_index)),
    ] {
        add_texts(&mut page, side, wasm, &names).map_err(|problem| Failure::Module {
            name: input.name.clone(),
            error: inline_opt_core::Error::Internal(problem),
        })?;
    }
    Ok(page + tail)
}

/// Each block has the functions from `data-first` on, each followed by a NUL.
fn add_texts(page: &mut String, side: &str, wasm: &[u8], names: &[&str]) -> Result<(), String> {
    let (mut chunk, mut first) = (String::new(), 0);
    list_functions(wasm, names, None, |index, text| {
        if chunk.is_empty() {
            first = index;
        }
        chunk.extend([text, "\0"]);
        if chunk.len() >= CHUNK_BYTES || index as usize + 1 == names.len() {
            let attributes = format!("data-side=\"{side}\" data-first=\"{first}\"");
            add_block(page, &attributes, &chunk);
            chunk.clear();
        }
    })
}

fn add_block(page: &mut String, attributes: &str, text: &str) {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = (encoder.write_all(text.as_bytes())).and_then(|()| encoder.finish());
    page.extend(["<script type=\"application/gzip\" ", attributes, ">"]);
    BASE64_STANDARD.encode_string(packed.expect("a Vec accepts every write"), page);
    page.push_str("</script>\n");
}
