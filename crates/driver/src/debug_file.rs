//! Ties a shipped module to its debug file: the same module, with its names and DWARF.

use inline_opt_core::Error;
use inline_opt_edit::map_modules;
use sha2::{Digest, Sha256};

use crate::sections::{self, DWARF_SECTION, MAP_URL_SECTION, NAME_SECTION};
use crate::{Failure, Input, Output};

/// As the WebAssembly tool conventions define it: a length, then that many bytes.
const BUILD_ID_SECTION: &str = "build_id";

/// As long as a UUID, which crash reporters expect.
pub(crate) const BUILD_ID_BYTES: usize = 16;

/// In each module of a debug file: where that module starts in the shipped file, as 8 bytes in
/// little-endian order. Stripping a component moves its modules.
const START_SECTION: &str = "inline-opt.debug";

/// Gives both the same `build_id`: a hash of all that was written, so that it changes with the
/// source's lines even where the code does not.
pub(crate) fn pair(
    shipped: &mut Vec<u8>,
    debug: &mut Vec<u8>,
    source_map: Option<&str>,
) -> Result<(), Error> {
    let mut hash = Sha256::new();
    for wasm in [&mut *shipped, &mut *debug] {
        sections::remove(wasm, |name| name == START_SECTION);
        hash.update(wasm);
    }
    hash.update(source_map.unwrap_or_default());
    let id = [&[BUILD_ID_BYTES as u8], &hash.finalize()[..BUILD_ID_BYTES]].concat();
    let with_id = |module: &[u8]| {
        let mut module = module.to_vec();
        sections::append(&mut module, BUILD_ID_SECTION, &id);
        module
    };
    *shipped = map_modules::<Error>(shipped, |module| Ok(with_id(module)))?;
    let mut ranges = sections::module_ranges(shipped)?.into_iter();
    *debug = map_modules::<Error>(debug, |module| {
        let start = ranges.next().expect("both have the same modules").start as u64;
        let mut module = with_id(module);
        sections::append(&mut module, START_SECTION, &start.to_le_bytes());
        Ok(module)
    })?;
    Ok(())
}

/// Refuses to replace `file` with the debug file of a stripped input, as a second run in place would.
pub(crate) fn check_replaceable(file: &Output, input: &Input) -> Result<(), Failure> {
    let (is_bare, id) = (contents(&input.wasm).is_none(), build_id(&input.wasm));
    let Some(earlier) = (is_bare || id.is_some()).then(|| file.earlier()).flatten() else {
        return Ok(());
    };
    let is_lost = |name| sections::has(&earlier, name) && !sections::has(&input.wasm, name);
    // The module that was shipped with it may have kept its names, and lost the rest.
    let is_its_module = id.is_some() && id == build_id(&earlier);
    let loses_any = [NAME_SECTION, DWARF_SECTION, MAP_URL_SECTION]
        .into_iter()
        .any(is_lost);
    if (is_bare && contents(&earlier).is_some()) || (is_its_module && loses_any) {
        return Err(Failure::WrongCall(format!(
            "{} has debug information that {} lacks, so nothing was written; optimize the unstripped module, or delete the debug file first",
            file.name(),
            input.name
        )));
    }
    Ok(())
}

/// In hexadecimal.
pub(crate) fn build_id(wasm: &[u8]) -> Option<String> {
    let mut reader = wasmparser::BinaryReader::new(sections::find(wasm, BUILD_ID_SECTION)?, 0);
    let length = reader.read_var_u32().ok()?;
    let id = reader.read_bytes(length as usize).ok()?;
    Some(id.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// `None` unless `module` is from a debug file.
pub(crate) fn shipped_start(module: &[u8]) -> Option<u64> {
    let bytes = sections::find(module, START_SECTION)?;
    Some(u64::from_le_bytes(bytes.try_into().ok()?))
}

pub fn is_debug_file(wasm: &[u8]) -> bool {
    sections::has(wasm, START_SECTION)
}

/// What `wasm` has to read a trace with, in words. `None` if it has nothing.
pub(crate) fn contents(wasm: &[u8]) -> Option<&'static str> {
    match [NAME_SECTION, DWARF_SECTION].map(|it| sections::has(wasm, it)) {
        [true, true] => Some("names and DWARF"),
        [true, false] => Some("names, but no DWARF"),
        [false, true] => Some("DWARF, but no names"),
        [false, false] => None,
    }
}
