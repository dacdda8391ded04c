//! How large a module is.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use inline_opt_edit::Editor;
use wasm_encoder::SectionId;

/// In bytes. Custom sections count in none of them.
#[derive(Clone, Copy)]
pub struct Sizes {
    /// The code section's contents.
    pub code: usize,
    pub whole: usize,
    pub gzip: usize,
}

impl Sizes {
    pub fn of_file(path: &Path) -> Result<Self> {
        let measure = || Self::of(&std::fs::read(path)?);
        measure().with_context(|| format!("could not measure {}", path.display()))
    }

    fn of(wasm: &[u8]) -> Result<Self> {
        let bare = keep_custom_sections(wasm, &[])?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        gzip.write_all(&bare)?;
        Ok(Self {
            code: code_size(&bare)?,
            whole: bare.len(),
            gzip: gzip.finish()?.len(),
        })
    }
}

/// The same bytes as [`Sizes::whole`], at quality 11. That is slow, so it is no part of [`Sizes`].
pub fn brotli_size(path: &Path) -> Result<usize> {
    let bare = keep_custom_sections(&std::fs::read(path)?, &[])?;
    let params = brotli::enc::BrotliEncoderParams::default();
    Ok(brotli::BrotliCompress(
        &mut &bare[..],
        &mut std::io::sink(),
        &params,
    )?)
}

pub fn code_size(wasm: &[u8]) -> Result<usize> {
    let code = Editor::new(wasm)?.get(SectionId::Code);
    Ok(code.map_or(0, |code| code.data.len()))
}

/// The module with no custom sections but the named ones.
pub fn keep_custom_sections(wasm: &[u8], names: &[&str]) -> Result<Vec<u8>> {
    let mut editor = Editor::new(wasm)?;
    editor.remove_customs(&|name| !names.contains(&name));
    editor.unpad_sizes();
    Ok(editor.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn custom_sections_do_not_count() {
        let bare = wat::parse_str("(module (func nop))").unwrap();
        let named = wat::parse_str(r#"(module (func $f nop) (@custom "x" "y"))"#).unwrap();
        let sizes = Sizes::of(&named).unwrap();
        // The count of bodies, the body's length, its count of locals, `nop` and `end`.
        assert_eq!(sizes.code, 5);
        assert_eq!(sizes.whole, bare.len());
        assert_eq!(sizes.gzip, Sizes::of(&bare).unwrap().gzip);
    }
}
