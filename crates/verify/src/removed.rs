//! The static data and the table entries that the optimized module lacks.
//!
//! A made-up argument can serve as an address or a table index, and so reach what the program
//! itself can't. So only plain calls are compared with the module as it was linked: one call on a
//! fresh instance, with small arguments. For all other calls, the same is removed on both sides.

use std::collections::HashSet;
use std::ops::Range;

use inline_opt_edit::Editor;
use wasm_encoder::{Encode, SectionId};
use wasmparser::{
    ConstExpr, DataKind, Element, ElementItems, ElementKind, Operator, Parser, Payload, Result,
};

pub struct Removed {
    addresses: HashSet<usize>,
    entries: HashSet<u32>,
    /// The module before optimizing, without them.
    pub reference: Vec<u8>,
}

/// What a module's first memory and table start with.
#[derive(Default)]
pub struct Contents<'a> {
    has_memory: bool,
    /// Each segment's address, offset in the file, and bytes. Segments of zeroes are left out.
    data: Vec<(usize, usize, &'a [u8])>,
    active_segments: usize,
    /// Table indices and their functions.
    entries: Vec<(u32, u32)>,
}

impl<'a> Contents<'a> {
    pub fn read(wasm: &'a [u8]) -> Result<Self> {
        let mut contents = Self::default();
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::MemorySection(_) => contents.has_memory = true,
                Payload::DataSection(section) => {
                    contents.has_memory = true;
                    for data in section {
                        let data = data?;
                        if let DataKind::Active {
                            memory_index: 0,
                            offset_expr,
                        } = &data.kind
                            && let Some(address) = constant(offset_expr)
                            && data.data.iter().any(|&it| it != 0)
                        {
                            let offset = data.range.end - data.data.len();
                            (contents.data).push((address as usize, offset, data.data));
                        }
                    }
                }
                Payload::ElementSection(section) => {
                    for element in section {
                        let element = element?;
                        contents.active_segments += usize::from(is_active(&element));
                        if let ElementKind::Active {
                            table_index: None | Some(0),
                            offset_expr,
                        } = &element.kind
                            && let Some(first) = constant(offset_expr)
                            && let ElementItems::Functions(funcs) = element.items
                        {
                            let entries = (first..=u32::MAX).zip(funcs.into_iter().flatten());
                            contents.entries.extend(entries);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(contents)
    }

    /// From the first byte of data to the last.
    pub fn data_span(&self) -> Option<Range<usize>> {
        let start = self.data.iter().map(|it| it.0).min()?;
        Some(start..self.data.iter().map(|it| it.0 + it.2.len()).max()?)
    }

    /// Each byte that is not zero: its address, and its offset in the file.
    fn bytes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.data.iter().flat_map(|&(address, offset, bytes)| {
            let set = bytes.iter().enumerate().filter(|(_, byte)| **byte != 0);
            set.map(move |(index, _)| (address + index, offset + index))
        })
    }
}

impl Removed {
    /// `None` if `after` lacks nothing.
    pub fn between(before: &[u8], after: &[u8]) -> anyhow::Result<Option<Self>> {
        let (old, new) = (Contents::read(before)?, Contents::read(after)?);
        let mut removed = Self {
            addresses: HashSet::new(),
            entries: HashSet::new(),
            reference: before.to_vec(),
        };
        // A memory or a table goes as a whole once every use of it is folded.
        if new.has_memory {
            let kept: HashSet<usize> = new.bytes().map(|(address, _)| address).collect();
            for (address, offset) in old.bytes().filter(|it| !kept.contains(&it.0)) {
                removed.addresses.insert(address);
                removed.reference[offset] = 0;
            }
        }
        if old.active_segments == 1 && new.active_segments > 0 {
            let kept: HashSet<u32> = new.entries.iter().map(|it| it.0).collect();
            let indices = old.entries.iter().map(|it| it.0);
            removed.entries = indices.filter(|it| !kept.contains(it)).collect();
        }
        if !removed.entries.is_empty() {
            removed.reference = removed.without_entries(&old.entries)?;
        }
        Ok((!(removed.addresses.is_empty() && removed.entries.is_empty())).then_some(removed))
    }

    fn without_entries(&self, entries: &[(u32, u32)]) -> anyhow::Result<Vec<u8>> {
        const ACTIVE_IN_FIRST_TABLE: u8 = 0;
        let mut editor = Editor::new(&self.reference)?;
        let elements: Vec<Element<'_>> = editor.entries(SectionId::Element)?;
        let others = elements.iter().filter(|it| !is_active(it));
        let others = Vec::from_iter(others.map(|it| &self.reference[it.range.clone()]));
        editor.set_entries(SectionId::Element, &others);
        for &(index, func) in entries.iter().filter(|it| !self.entries.contains(&it.0)) {
            let segment = editor.append(SectionId::Element);
            segment.push(ACTIVE_IN_FIRST_TABLE);
            wasm_encoder::ConstExpr::i32_const(index as i32).encode(segment);
            [func].encode(segment);
        }
        Ok(editor.finish())
    }

    pub fn has_address(&self, address: usize) -> bool {
        self.addresses.contains(&address)
    }

    pub fn has_entry(&self, index: u32) -> bool {
        self.entries.contains(&index)
    }
}

fn is_active(element: &Element<'_>) -> bool {
    matches!(element.kind, ElementKind::Active { .. })
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    let mut operators = expression.get_operators_reader();
    match (operators.read(), operators.read()) {
        (Ok(Operator::I32Const { value }), Ok(Operator::End)) => Some(value as u32),
        _ => None,
    }
}
