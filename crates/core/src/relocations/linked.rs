//! Reads the symbols and relocations of a linked module. Offsets are from the start of the file.

use std::ops::Range;

use inline_opt_edit::{Section, sections};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom,
    Linking, Operator, Parser, Payload, RelocationEntry, SymbolInfo, TypeRef, Validator,
};

use crate::module::{self, FEATURES};

/// The memory that every object file imports.
const OBJECT_MEMORY: &str = "__linear_memory";

#[derive(Default)]
pub struct Linked<'a> {
    pub symbols: Vec<SymbolInfo<'a>>,
    pub segment_names: Vec<&'a str>,
    /// The code and data relocations with their file offsets, sorted.
    pub relocations: Vec<(usize, RelocationEntry)>,
    pub imported_functions: Vec<&'a str>,
    pub bodies: Vec<FunctionBody<'a>>,
    /// Each data segment's address and bytes.
    pub segments: Vec<(u32, Range<usize>)>,
    /// The first filled table index, and the functions from there on.
    pub table: (u32, Vec<u32>),
    /// Exported functions, and the start function.
    pub roots: Vec<u32>,
    /// The initial values of globals, which no relocation describes.
    pub global_values: Vec<u32>,
    pub shares_table: bool,
    /// The module has something that the relocations may not cover, such as a passive segment.
    pub is_unusual: bool,
    has_own_memory: bool,
    code_start: usize,
    data_start: usize,
}

impl<'a> Linked<'a> {
    /// `None` unless `wasm` is a valid, linked module with a `linking` section.
    pub fn read(wasm: &'a [u8]) -> Option<Self> {
        let is_linking = |section: Section<'_>| section.name() == Some("linking");
        if Parser::is_component(wasm) || !sections(wasm).flatten().any(is_linking) {
            return None;
        }
        Validator::new_with_features(FEATURES)
            .validate_all(wasm)
            .ok()?;
        let mut linked = Self::default();
        for payload in module::parser().parse_all(wasm) {
            linked.add(payload.ok()?).ok()?;
        }
        linked.relocations.sort_by_key(|&(place, _)| place);
        (linked.has_own_memory && !linked.symbols.is_empty()).then_some(linked)
    }

    fn add(&mut self, payload: Payload<'a>) -> wasmparser::Result<()> {
        match payload {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    let import = import?;
                    match import.ty {
                        TypeRef::Func(_) => self.imported_functions.push(import.name),
                        TypeRef::Memory(_) => self.has_own_memory |= import.name != OBJECT_MEMORY,
                        TypeRef::Table(_) => self.shares_table = true,
                        _ => self.is_unusual = true,
                    }
                }
            }
            Payload::MemorySection(section) => self.has_own_memory |= section.count() > 0,
            Payload::TagSection(_) => self.is_unusual = true,
            Payload::GlobalSection(section) => {
                for global in section {
                    self.global_values.extend(constant(&global?.init_expr));
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export?;
                    self.shares_table |= export.kind == ExternalKind::Table;
                    self.roots
                        .extend((export.kind == ExternalKind::Func).then_some(export.index));
                }
            }
            Payload::StartSection { func, .. } => self.roots.push(func),
            Payload::ElementSection(section) => {
                self.is_unusual |= section.count() > 1;
                for element in section {
                    let element = element?;
                    match (element.kind, element.items) {
                        (
                            ElementKind::Active { offset_expr, .. },
                            ElementItems::Functions(items),
                        ) if let Some(first) = constant(&offset_expr) => {
                            self.table = (first, items.into_iter().collect::<Result<_, _>>()?);
                        }
                        _ => self.is_unusual = true,
                    }
                }
            }
            Payload::CodeSectionStart { range, .. } => self.code_start = range.start,
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(section) => {
                self.data_start = section.range().start;
                for data in section {
                    let data = data?;
                    let bytes = data.range.end - data.data.len()..data.range.end;
                    match data.kind {
                        DataKind::Active {
                            memory_index: 0,
                            offset_expr,
                        } if let Some(address) = constant(&offset_expr) => {
                            self.segments.push((address, bytes));
                        }
                        _ => self.is_unusual = true,
                    }
                }
            }
            Payload::CustomSection(section) if is_for_linking(section.name()) => {
                match (section.name(), section.as_known()) {
                    (_, KnownCustom::Linking(linking)) => self.add_symbols(linking)?,
                    ("reloc.CODE" | "reloc.DATA", KnownCustom::Reloc(relocations)) => {
                        let is_code = section.name() == "reloc.CODE";
                        let start = if is_code {
                            self.code_start
                        } else {
                            self.data_start
                        };
                        for entry in relocations.entries() {
                            let entry = entry?;
                            self.relocations
                                .push((start.saturating_add(entry.offset as usize), entry));
                        }
                    }
                    (_, KnownCustom::Reloc(_)) => {}
                    _ => self.is_unusual = true,
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_symbols(
        &mut self,
        linking: wasmparser::LinkingSectionReader<'a>,
    ) -> wasmparser::Result<()> {
        for subsection in linking {
            match subsection? {
                Linking::SymbolTable(symbols) => {
                    self.symbols = symbols.into_iter().collect::<Result<_, _>>()?
                }
                Linking::SegmentInfo(segments) => {
                    let names = segments.into_iter().map(|it| it.map(|it| it.name));
                    self.segment_names = names.collect::<Result<_, _>>()?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn relocations_in(&self, bytes: Range<usize>) -> &[(usize, RelocationEntry)] {
        let from = |offset: usize| {
            self.relocations
                .partition_point(|&(place, _)| place < offset)
        };
        &self.relocations[from(bytes.start)..from(bytes.end)]
    }
}

/// Whether a custom section holds the symbols or some relocations.
pub fn is_for_linking(name: &str) -> bool {
    name == "linking" || name.starts_with("reloc.")
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    let mut operators = expression.get_operators_reader();
    match (operators.read(), operators.read()) {
        (Ok(Operator::I32Const { value }), Ok(Operator::End)) => Some(value as u32),
        _ => None,
    }
}
