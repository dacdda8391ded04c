//! wasm-opt's source map flags, which name the files regardless of the module's own URL.

use std::path::{Path, PathBuf};

use inline_opt_core::Optimized;

use crate::files::resolve;
use crate::sections::{self, MAP_URL_SECTION};
use crate::{Failure, Files, Input, Role, SourceMap};

#[derive(Default)]
pub(super) struct MapFlags {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// The map's URL to record in the output. Without it, the output records none.
    pub url: Option<String>,
}

impl MapFlags {
    /// The map to rewrite, if one is to be written. `module` is the path of the input.
    pub fn open(&self, module: &Path, files: &mut Files) -> Result<SourceMap, Failure> {
        let Some(output) = &self.output else {
            return Ok(SourceMap::default());
        };
        let Some(input) = &self.input else {
            return Err(Failure::WrongCall(format!(
                "`--output-source-map` needs the map of {}; give it with `--input-source-map`",
                module.display()
            )));
        };
        // As a module may be replaced by its output, so may its map.
        if resolve(input) != resolve(output) {
            files.add(Role::InputMap, input)?;
        }
        files.add(Role::OutputMap, output)?;
        SourceMap::between(input, output, self.url.clone().unwrap_or_default())
    }
}

/// Appends a section that names a map by an empty URL: the core rewrites a map only if one is named.
pub(super) fn name_a_map(wasm: &mut Vec<u8>) {
    sections::append(wasm, MAP_URL_SECTION, &[0]);
}

/// The core only warns of a map that it can't read, but here a flag has asked for one.
pub(super) fn require_map(input: &Input, optimized: &Optimized) -> Result<(), Failure> {
    if optimized.source_map.is_some() {
        return Ok(());
    }
    let warnings = optimized.report.warnings.join("; ");
    Err(Failure::Job(format!(
        "{}: cannot write a source map: {warnings}",
        input.name
    )))
}
