//! Finds and removes custom sections, without parsing the rest of a module. For a component, this
//! applies to its core modules.

use std::ops::Range;

use inline_opt_edit::{Error, map_modules, remove_custom_sections, sections};
use wasm_encoder::{CustomSection, Section};

/// What the linker strips besides names and debug information.
pub(crate) const TOOL_SECTIONS: &[&str] = &["producers", "target_features"];

pub const NAME_SECTION: &str = "name";

/// All DWARF has this section.
pub const DWARF_SECTION: &str = ".debug_info";

pub const MAP_URL_SECTION: &str = "sourceMappingURL";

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

/// The contents of the first section of this name.
pub(crate) fn find<'a>(wasm: &'a [u8], wanted: &str) -> Option<&'a [u8]> {
    let modules = module_ranges(wasm).ok()?.into_iter();
    let all = modules.flat_map(|module| sections(&wasm[module]).flatten());
    let found = all
        .filter_map(|it| it.custom())
        .find(|it| it.name() == wanted);
    found.map(|it| it.data())
}

/// Where each core module is in the file.
pub(crate) fn module_ranges(wasm: &[u8]) -> Result<Vec<Range<usize>>, Error> {
    let mut ranges = Vec::new();
    map_modules::<Error>(wasm, |module| {
        let start = module.as_ptr().addr() - wasm.as_ptr().addr();
        ranges.push(start..start + module.len());
        Ok(Vec::new())
    })?;
    Ok(ranges)
}

pub(crate) fn append(module: &mut Vec<u8>, name: &str, data: &[u8]) {
    let (name, data) = (name.into(), data.into());
    CustomSection { name, data }.append_to(module);
}

/// Leaves a malformed input as it is, for the core to report.
pub fn remove(wasm: &mut Vec<u8>, goes: impl Fn(&str) -> bool) {
    if let Ok(edited) = remove_custom_sections(wasm, &goes) {
        *wasm = edited;
    }
}
