//! Custom sections: each is rewritten, dropped or copied. None that describes the old code is
//! copied.

use std::borrow::Cow;

use inline_opt_config::{Names, Settings};
use wasm_encoder::CustomSection;
use wasmparser::{CustomSectionReader, KnownCustom, Linking};

use super::annotations::{Annotations, Kind};
use super::indices::Indices;
use super::names::NameSection;
use super::producers::{self, Producer};
use super::target_features;
use crate::debug::{self, DebugInfo, LocalNames, Written};
use crate::ir::Env;
use crate::program::Program;
use crate::{Error, Options};

/// Holds the module as it was linked, in one that another tool has rewritten since.
pub const LINKED_SECTION: &str = "inline-opt.linked";

/// Whether a custom section holds the linker's symbols or relocations.
pub fn holds_relocations(name: &str) -> bool {
    name == "linking" || name.starts_with("reloc.") || name == LINKED_SECTION
}

#[derive(Default)]
pub struct Customs<'a> {
    pub annotations: Annotations<'a>,
    /// The name of the first `linking` or `reloc.*` section.
    pub(super) linker_section: Option<&'a str>,
    pub(super) has_symbols: bool,
    /// The contents of [`LINKED_SECTION`].
    linked: Option<&'a [u8]>,
    pub(super) names: Option<NameSection<'a>>,
    /// The sections that must come before all others.
    leading: Vec<CustomSection<'a>>,
    /// `None` marks the place of the name section.
    trailing: Vec<Option<CustomSection<'a>>>,
    pub(super) debug_sections: debug::Sections<'a>,
    /// Empty until [`Self::read_debug_info`].
    pub debug: DebugInfo<'a>,
    /// See [`Options::debug_copy`].
    pub(super) writes_debug_copy: bool,
    has_build_id: bool,
    warnings: Vec<String>,
}

impl<'a> Customs<'a> {
    pub(super) fn add(&mut self, section: CustomSectionReader<'a>) -> Result<(), Error> {
        let name = section.name();
        let unchanged = CustomSection {
            name: Cow::Borrowed(name),
            data: Cow::Borrowed(section.data()),
        };
        let mut dropped = |why: &str| {
            self.warnings
                .push(format!("dropped the `{name}` section: {why}"))
        };
        match name {
            LINKED_SECTION => self.linked = Some(section.data()),
            _ if holds_relocations(name) => {
                self.linker_section.get_or_insert(name);
                if let KnownCustom::Linking(parts) = section.as_known() {
                    let mut parts = parts.into_iter().map_while(Result::ok);
                    self.has_symbols |= parts.any(|it| matches!(it, Linking::SymbolTable(_)));
                }
            }
            "__wasm_bindgen_unstable" => return Err(Error::NeedsWasmBindgen),
            "dylink" | "dylink.0" => self.leading.push(unchanged),
            "name" if self.names.is_some() => dropped("the module has two"),
            "name" => match NameSection::parse(&section) {
                Ok(names) => {
                    self.names = Some(names);
                    self.trailing.push(None);
                }
                Err(error) => dropped(&format!("it is malformed: {error}")),
            },
            _ if let Some(kind) = Kind::of_section(name) => {
                if let Err(error) = self.annotations.read(kind, &section) {
                    dropped(&format!("it is malformed: {error}"));
                }
            }
            _ if name.starts_with("metadata.code.") || name.starts_with("binaryen.") => {
                dropped("it points into the code, which has changed");
            }
            _ if self.debug_sections.add(name, section.data()) => {}
            "build_id" => self.has_build_id = true,
            _ => self.trailing.push(Some(unchanged)),
        }
        Ok(())
    }

    /// The module whose relocations describe `wasm`, the input, if there is one.
    pub fn linked_module(&self, wasm: &'a [u8]) -> Option<&'a [u8]> {
        self.linked.or(self.has_symbols.then_some(wasm))
    }

    pub fn read_debug_info(&mut self, settings: &Settings, options: &Options<'_>, env: &Env) {
        self.writes_debug_copy = options.debug_copy;
        // Whoever asks for a debug copy gives the pair a new id.
        if self.has_build_id && !options.debug_copy {
            let warning =
                "dropped the `build_id` section: it identifies the module before optimizing";
            self.warnings.push(warning.to_owned());
        }
        let keeps_names = settings.names == Names::Keep || options.debug_copy;
        let names = self.names.as_ref().filter(|_| keeps_names);
        let locals = names.map_or_else(LocalNames::default, |names| names.locals_to_follow(env));
        let sections = std::mem::take(&mut self.debug_sections);
        self.debug = sections.read(settings, options, locals, &mut self.warnings);
    }

    /// Empty if a `producers` section can't be read, since that one may name anything.
    pub fn producers(&self) -> Vec<Producer<'_>> {
        let sections = (self.trailing.iter().flatten()).filter(|it| it.name == "producers");
        let lists: Result<Vec<_>, _> = sections.map(|it| producers::read(&it.data)).collect();
        lists.unwrap_or_default().concat()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().cloned()
    }

    pub fn restrict_features(&mut self, allowed: Option<wasmparser::WasmFeatures>) {
        for section in self.trailing.iter_mut().flatten() {
            if let Some(allowed) = allowed.filter(|_| section.name == target_features::SECTION)
                && let Ok(data) = target_features::restrict(&section.data, allowed)
            {
                section.data = data.into();
            }
        }
    }

    pub(super) fn write_leading(&self, module: &mut wasm_encoder::Module) {
        self.leading
            .iter()
            .for_each(|section| _ = module.section(section));
    }

    /// Returns the size of the name section.
    pub(super) fn write_trailing(
        &self,
        module: &mut wasm_encoder::Module,
        program: &Program,
        indices: &Indices,
        traced: &[Written<'_>],
        names: Names,
    ) -> usize {
        let mut name_bytes = 0;
        for section in &self.trailing {
            match (
                section,
                self.names.as_ref().filter(|_| names == Names::Keep),
            ) {
                (Some(section), _) => _ = module.section(section),
                (None, Some(names)) => {
                    let before = module.as_slice().len();
                    let locals =
                        |it: &Written<'_>| (it.func, it.local_names(&self.debug.local_names));
                    names.write(
                        module,
                        program,
                        indices,
                        traced.iter().map(locals).collect(),
                    );
                    name_bytes = module.as_slice().len() - before;
                }
                (None, None) => {}
            }
        }
        name_bytes
    }
}
