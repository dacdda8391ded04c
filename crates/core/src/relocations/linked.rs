//! Reads the symbols and relocations of a linked module. Offsets are from the start of the file.

use std::ops::Range;

use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FunctionBody, KnownCustom,
    Linking, LinkingSectionReader, Operator, Payload, RelocationEntry, SymbolInfo, TypeRef,
};

use crate::module;

/// The custom sections that are read.
pub const SECTIONS: [&str; 3] = ["linking", "reloc.CODE", "reloc.DATA"];

#[derive(Default)]
pub struct Linked<'a> {
    pub wasm: &'a [u8],
    pub symbols: Vec<SymbolInfo<'a>>,
    /// The code and data relocations with their file offsets, sorted.
    pub relocations: Vec<(usize, RelocationEntry)>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub segments: Vec<Segment<'a>>,
    /// The first filled table index, and the functions from there on.
    pub table: (u32, Vec<u32>),
    /// The name and value of each exported constant, which is how an address is exported.
    pub exported_constants: Vec<(&'a str, u32)>,
    constants: Vec<Option<u32>>,
    code_start: usize,
    data_start: usize,
}

pub struct Segment<'a> {
    pub name: &'a str,
    pub addresses: Range<u32>,
    /// Where its bytes start in the file.
    pub offset: usize,
}

impl<'a> Linked<'a> {
    /// `None` if the module is malformed, or has something that the relocations do not describe:
    /// passive segments, as with threads, or imported globals, as with dynamic linking.
    pub fn read(wasm: &'a [u8]) -> Option<Self> {
        let mut linked = Self {
            wasm,
            ..Self::default()
        };
        for payload in module::parser().parse_all(wasm) {
            linked.add(payload.ok()?)?;
        }
        linked.relocations.sort_by_key(|&(place, _)| place);
        let are_apart = |[a, b]: &[Segment<'_>; 2]| a.addresses.end <= b.addresses.start;
        (linked.segments.array_windows().all(are_apart)).then_some(linked)
    }

    fn add(&mut self, payload: Payload<'a>) -> Option<()> {
        match payload {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    if let TypeRef::Global(_) = import.ok()?.ty {
                        return None;
                    }
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    let global = global.ok()?;
                    let value = constant(&global.init_expr).filter(|_| !global.ty.mutable);
                    self.constants.push(value);
                }
            }
            Payload::ExportSection(section) => {
                for export in section {
                    let export = export.ok()?;
                    if export.kind == ExternalKind::Global
                        && let Some(value) = *self.constants.get(export.index as usize)?
                    {
                        self.exported_constants.push((export.name, value));
                    }
                }
            }
            Payload::ElementSection(section) if section.count() > 1 => return None,
            Payload::ElementSection(section) => {
                for element in section {
                    let element = element.ok()?;
                    let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(items)) =
                        (element.kind, element.items)
                    else {
                        return None;
                    };
                    let functions = items.into_iter().collect::<Result<_, _>>().ok()?;
                    self.table = (constant(&offset_expr)?, functions);
                }
            }
            Payload::CodeSectionStart { range, .. } => self.code_start = range.start,
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(section) => {
                self.data_start = section.range().start;
                for data in section {
                    let data = data.ok()?;
                    let DataKind::Active {
                        memory_index: 0,
                        offset_expr,
                    } = data.kind
                    else {
                        return None;
                    };
                    let address = constant(&offset_expr)?;
                    self.segments.push(Segment {
                        name: "",
                        addresses: address..address.checked_add(data.data.len() as u32)?,
                        offset: data.range.end - data.data.len(),
                    });
                }
            }
            Payload::CustomSection(section) if SECTIONS.contains(&section.name()) => {
                match section.as_known() {
                    KnownCustom::Linking(linking) => self.add_symbols(linking)?,
                    KnownCustom::Reloc(relocations) => {
                        let start = match section.name() {
                            "reloc.CODE" => self.code_start,
                            _ => self.data_start,
                        };
                        for entry in relocations.entries() {
                            let entry = entry.ok()?;
                            let place = start.checked_add(entry.offset as usize)?;
                            self.relocations.push((place, entry));
                        }
                    }
                    _ => return None,
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_symbols(&mut self, linking: LinkingSectionReader<'a>) -> Option<()> {
        for subsection in linking {
            match subsection.ok()? {
                Linking::SymbolTable(symbols) => {
                    self.symbols = symbols.into_iter().collect::<Result<_, _>>().ok()?
                }
                // A tool such as Wizer has replaced the segments.
                Linking::SegmentInfo(info) if info.count() as usize != self.segments.len() => {
                    return None;
                }
                Linking::SegmentInfo(info) => {
                    for (segment, info) in self.segments.iter_mut().zip(info) {
                        segment.name = info.ok()?.name;
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    pub fn relocations_in(&self, bytes: Range<usize>) -> &[(usize, RelocationEntry)] {
        let from = |offset: usize| {
            self.relocations
                .partition_point(|&(place, _)| place < offset)
        };
        &self.relocations[from(bytes.start)..from(bytes.end)]
    }
}

impl Segment<'_> {
    /// Whether it is the linker's segment called `kind`, or an unmerged part of that.
    pub fn is(&self, kind: &str) -> bool {
        (self.name.strip_prefix(kind)).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    }

    /// Its bytes in the file.
    pub fn place(&self) -> Range<usize> {
        self.offset..self.offset + self.addresses.len()
    }
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    let mut operators = expression.get_operators_reader();
    match (operators.read(), operators.read()) {
        (Ok(Operator::I32Const { value }), Ok(Operator::End)) => Some(value as u32),
        _ => None,
    }
}
