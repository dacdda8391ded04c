//! Finds and removes custom sections, without parsing the rest of a module. For a component, this
//! applies to its core modules.

use inline_opt_edit::{Error, map_modules, remove_custom_sections, sections};

/// What the linker strips besides names and debug information.
pub(crate) const TOOL_SECTIONS: &[&str] = &["producers", "target_features"];

pub const NAME_SECTION: &str = "name";

pub(crate) const MAP_URL_SECTION: &str = "sourceMappingURL";

pub fn has(wasm: &[u8], wanted: &str) -> bool {
    size(wasm, |name| name == wanted) > 0
}

pub(crate) fn size(wasm: &[u8], counts: impl Fn(&str) -> bool) -> usize {
    let mut size = 0;
    // The core will report a malformed component.
    let _ = map_modules::<Error>(wasm, |module| {
        let counted = (sections(module).flatten()).filter(|it| it.name().is_some_and(&counts));
        size += counted.map(|it| it.bytes.len()).sum::<usize>();
        Ok(Vec::new())
    });
    size
}

/// Leaves a malformed input as it is, for the core to report.
pub(crate) fn remove(wasm: &mut Vec<u8>, goes: impl Fn(&str) -> bool) {
    if let Ok(edited) = remove_custom_sections(wasm, &goes) {
        *wasm = edited;
    }
}
