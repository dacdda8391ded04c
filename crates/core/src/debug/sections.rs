//! Reads the debug sections and writes their replacements, or warns that they were dropped.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use inline_opt_config::{DebugInfo as Setting, Settings};
use rustc_hash::FxHashMap;
use wasm_encoder::{CustomSection, Encode};
use wasmparser::{BinaryReader, Parser};

use super::bodies::Bodies;
use super::dwarf;
use super::function::Module;
use super::local_names::LocalNames;
use super::source_map::SourceMap;
use super::sources::Sources;
use crate::ir::{Body, Func};
use crate::lift::Recorder;
use crate::{Options, Report};

const SOURCE_MAP_URL: &str = "sourceMappingURL";
const EXTERNAL: &str = "external_debug_info";

/// The URL by which a module names its source map, to be passed in [`Options::source_map`].
pub fn source_map_url(wasm: &[u8]) -> Option<&str> {
    let mut customs = inline_opt_edit::sections(wasm).filter_map(|section| section.ok()?.custom());
    let url = customs.find(|it| it.name() == SOURCE_MAP_URL && Parser::is_core_wasm(wasm))?;
    BinaryReader::new(url.data(), 0)
        .read_unlimited_string()
        .ok()
}

/// The input's debug sections, not yet parsed.
#[derive(Default)]
pub struct Sections<'a> {
    by_name: FxHashMap<&'a str, &'a [u8]>,
    bodies: Bodies,
    /// The offset of the code section's contents, from which DWARF counts.
    pub code_start: u32,
}

#[derive(Default)]
pub struct DebugInfo<'a> {
    /// `None` if there is nothing to keep.
    sources: Option<Arc<Sources>>,
    sections: FxHashMap<&'a str, &'a [u8]>,
    map_url: String,
    pub local_names: LocalNames<'a>,
}

impl<'a> Sections<'a> {
    /// Keeps the section if it is debug info, and returns whether it is.
    pub fn add(&mut self, name: &'a str, data: &'a [u8]) -> bool {
        let is_ours = name.starts_with(".debug_") || [SOURCE_MAP_URL, EXTERNAL].contains(&name);
        if is_ours {
            self.by_name.entry(name).or_insert(data);
        }
        is_ours
    }

    pub fn add_body(&mut self, func: Func, Range { start, end }: Range<usize>) {
        self.bodies.ranges.push((func, start as u32..end as u32));
    }

    /// `local_names` are the names of the locals to track through optimization.
    pub fn read(
        mut self,
        settings: &Settings,
        options: &Options<'_>,
        local_names: LocalNames<'a>,
        warnings: &mut Vec<String>,
    ) -> DebugInfo<'a> {
        if settings.debug == Setting::Strip && !options.debug_copy {
            self.by_name.clear();
        }
        if self.by_name.remove(EXTERNAL).is_some() {
            warnings.push(format!(
                "dropped the `{EXTERNAL}` section: that file describes the code before optimizing; split the DWARF off afterwards"
            ));
        }
        let mut sources = Sources {
            bodies: self.bodies,
            ..Sources::default()
        };
        if self.by_name.remove(SOURCE_MAP_URL).is_some() {
            let json = options
                .source_map
                .map_or(Err("it was not given"), |it| it.json);
            sources.map = (json.map_err(str::to_owned).and_then(SourceMap::parse))
                .map_err(|why| warnings.push(format!("dropped the source map: {why}")))
                .ok();
        }
        if !self.by_name.is_empty() {
            match dwarf::read(&self.by_name, self.code_start, &sources.bodies) {
                Ok((index, watched)) => {
                    (sources.dwarf, sources.bodies.watched) = (Some(index), watched)
                }
                Err(error) => warnings.push(dropped_dwarf(&error)),
            }
        }
        for &(func, local) in local_names.keys() {
            let watched = sources.bodies.watched.entry(func).or_default();
            watched.locals.insert(local);
        }
        let is_needed = sources.dwarf.is_some() || sources.map.is_some() || !local_names.is_empty();
        DebugInfo {
            sources: is_needed.then(|| Arc::new(sources)),
            sections: self.by_name,
            map_url: (options.source_map).map_or(String::new(), |map| map.new_url.to_owned()),
            local_names,
        }
    }
}

impl DebugInfo<'_> {
    /// `None` if there is no debug info to keep.
    pub fn bodies(&self) -> Option<&Bodies> {
        Some(&self.sources.as_ref()?.bodies)
    }

    /// The recorder for lifting `func`, whose `body` has only its parameters so far.
    pub fn recorder(&self, func: Func, body: &Body) -> Option<Recorder<'_>> {
        let sources = self.sources.as_ref()?;
        let start = sources.bodies.start_of(func).unwrap_or(0);
        Some(Recorder::new(
            sources.clone(),
            sources.bodies.watched.get(&func),
            start,
            body,
        ))
    }

    /// Appends the sections; gives the source map.
    pub fn write(
        &self,
        module: &Module<'_>,
        out: &mut wasm_encoder::Module,
        report: &mut Report,
    ) -> Option<String> {
        let sources = self.sources.as_ref()?;
        let mut append = |name: &str, data: &[u8]| {
            let before = out.as_slice().len();
            let (name, data) = (Cow::Borrowed(name), Cow::Borrowed(data));
            out.section(&CustomSection { name, data }).as_slice().len() - before
        };
        if let Some(index) = &sources.dwarf {
            match dwarf::write(&self.sections, index, module) {
                Ok((sections, variables)) => {
                    report.debug_bytes = sections.iter().map(|it| append(it.0, &it.1)).sum();
                    report.variables = variables;
                }
                Err(error) => report.warnings.push(dropped_dwarf(&error)),
            }
        }
        let map = sources.map.as_ref()?;
        let mut url = Vec::new();
        self.map_url.encode(&mut url);
        append(SOURCE_MAP_URL, &url);
        Some(map.rewrite(module.functions, module.code_start))
    }
}

fn dropped_dwarf(error: &dwarf::Error) -> String {
    format!("dropped the DWARF debug info (`.debug_*`): {error}")
}
