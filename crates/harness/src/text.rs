//! Turns the text of a fixture or a generated module into a binary.

use anyhow::Result;
use inline_opt_edit::remove_custom_sections;

/// The directive that leaves out the name section, which `$names` in the text would make.
pub(crate) const NAMELESS: &str = ";;! nameless";

pub fn assemble(text: &str) -> Result<Vec<u8>> {
    let wasm = wat::parse_str(text)?;
    if !text.lines().any(|line| line.trim() == NAMELESS) {
        return Ok(wasm);
    }
    Ok(remove_custom_sections(&wasm, &|name| name == "name")?)
}
