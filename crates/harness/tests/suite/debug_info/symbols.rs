//! Reads DWARF as a debugger does: the frames at an address, and their variables.

use std::collections::BTreeMap;

use gimli::{AttributeValue, constants as dw};

use super::{code_range, custom_sections};

pub type Reader<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Unit<'u, 'a> = gimli::UnitRef<'u, Reader<'a>>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: String,
    pub line: u64,
    pub column: u64,
}

#[derive(Default)]
pub struct Frame {
    pub position: Position,
    /// Those of a base type that have a location here.
    pub variables: Vec<Variable>,
    pub frame_base: Option<Vec<u8>>,
}

pub struct Variable {
    /// With its line and the depth of its block, since names repeat.
    pub name: String,
    pub bytes: u64,
    pub location: Vec<u8>,
}

pub struct Symbols<'a> {
    dwarf: gimli::Dwarf<Reader<'a>>,
    units: Vec<gimli::Unit<Reader<'a>>>,
    code_start: u64,
    rows: BTreeMap<u64, Position>,
    /// By first address: the end, the unit and the entry.
    functions: BTreeMap<u64, (u64, usize, gimli::UnitOffset)>,
}

impl<'a> Symbols<'a> {
    pub fn new(wasm: &'a [u8]) -> Self {
        let load = |id: gimli::SectionId| {
            let section = custom_sections(wasm).find(|it| it.name() == id.name());
            let data = section.map_or(&[][..], |it| it.data());
            Ok::<_, ()>(Reader::new(data, gimli::LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(load).unwrap();
        let units = dwarf.units().map(|it| dwarf.unit(it.unwrap()).unwrap());
        let units: Vec<_> = units.collect();
        let (mut rows, mut functions) = (BTreeMap::new(), BTreeMap::new());
        for (index, unit) in units.iter().enumerate() {
            let unit = unit.unit_ref(&dwarf);
            let mut program = unit.line_program.clone().map(|it| it.rows());
            while let Some((_, row)) = program.as_mut().and_then(|it| it.next_row().unwrap()) {
                let column = match row.column() {
                    gimli::ColumnType::Column(column) => column.get(),
                    gimli::ColumnType::LeftEdge => 0,
                };
                let line = row.line().map_or(0, |it| it.get());
                match row.end_sequence() {
                    true => _ = rows.entry(row.address()).or_default(),
                    false => {
                        _ = rows.insert(
                            row.address(),
                            position(unit, [row.file_index(), line, column]),
                        )
                    }
                }
            }
            let mut entries = unit.entries();
            while let Some(entry) = entries.next_dfs().unwrap() {
                if entry.tag() == dw::DW_TAG_subprogram
                    && let Some(range) = ranges(unit, entry).first()
                {
                    functions.insert(range.begin, (range.end, index, entry.offset()));
                }
            }
        }
        Self {
            code_start: code_range(wasm).start as u64,
            dwarf,
            units,
            rows,
            functions,
        }
    }

    /// From the innermost. `offset` is in the module.
    pub fn frames(&self, offset: u32) -> Vec<Frame> {
        let address = u64::from(offset) - self.code_start;
        let mut frames = vec![Frame::default()];
        let function = self.functions.range(..=address).next_back();
        if let Some((_, &(_, unit, entry))) = function.filter(|(_, it)| address < it.0) {
            let unit = self.units[unit].unit_ref(&self.dwarf);
            let mut tree = unit.entries_tree(Some(entry)).unwrap();
            let root = tree.root().unwrap();
            let frame_base = location(unit, root.entry(), dw::DW_AT_frame_base, address);
            self.descend(unit, root, address, 0, &mut frames);
            frames
                .iter_mut()
                .for_each(|it| it.frame_base = frame_base.clone());
        }
        frames.reverse();
        let row = self.rows.range(..=address).next_back();
        frames[0].position = row.map(|it| it.1.clone()).unwrap_or_default();
        frames
    }

    fn descend(
        &self,
        unit: Unit<'_, 'a>,
        node: gimli::EntriesTreeNode<'_, '_, Reader<'a>>,
        address: u64,
        depth: u32,
        frames: &mut Vec<Frame>,
    ) {
        let own = frames.len() - 1;
        let mut children = node.children();
        while let Some(child) = children.next().unwrap() {
            let entry = child.entry();
            let is_here =
                (ranges(unit, entry).iter()).any(|it| (it.begin..it.end).contains(&address));
            match entry.tag() {
                dw::DW_TAG_lexical_block if is_here => {
                    self.descend(unit, child, address, depth + 1, frames)
                }
                dw::DW_TAG_inlined_subroutine if is_here => {
                    let call = [
                        dw::DW_AT_call_file,
                        dw::DW_AT_call_line,
                        dw::DW_AT_call_column,
                    ];
                    let call =
                        call.map(|name| entry.attr(name).map_or(0, |it| it.udata_value().unwrap()));
                    frames[own].position = position(unit, call);
                    frames.push(Frame::default());
                    self.descend(unit, child, address, 0, frames);
                }
                dw::DW_TAG_variable | dw::DW_TAG_formal_parameter => {
                    (frames[own].variables).extend(self.variable(unit, entry, address, depth));
                }
                _ => {}
            }
        }
    }

    fn variable(
        &self,
        unit: Unit<'_, 'a>,
        entry: &Entry<'a>,
        address: u64,
        depth: u32,
    ) -> Option<Variable> {
        let location = location(unit, entry, dw::DW_AT_location, address)?;
        let origin = self.follow(unit, entry, dw::DW_AT_abstract_origin);
        let (unit, entry) = origin.unwrap_or((unit, entry.clone()));
        let name = unit.attr_string(entry.attr_value(dw::DW_AT_name)?).unwrap();
        let line = entry
            .attr(dw::DW_AT_decl_line)
            .and_then(|it| it.udata_value());
        // Pointers may differ, where frames have moved.
        let (_, ty) = self.follow(unit, &entry, dw::DW_AT_type)?;
        let bytes = ty.attr(dw::DW_AT_byte_size)?.udata_value()?;
        (ty.tag() == dw::DW_TAG_base_type && (1..=8).contains(&bytes)).then(|| Variable {
            name: format!("{}:{}:{depth}", name.to_string_lossy(), line.unwrap_or(0)),
            bytes,
            location,
        })
    }

    fn follow<'s>(
        &'s self,
        unit: Unit<'s, 'a>,
        entry: &Entry<'a>,
        name: gimli::DwAt,
    ) -> Option<(Unit<'s, 'a>, Entry<'a>)> {
        let (unit, offset) = match entry.attr_value(name)? {
            AttributeValue::UnitRef(offset) => (unit, offset),
            AttributeValue::DebugInfoRef(offset) => (self.units.iter())
                .find_map(|it| Some((it.unit_ref(&self.dwarf), offset.to_unit_offset(&it.header)?)))
                .unwrap(),
            other => panic!("{other:?} is no reference"),
        };
        Some((unit, unit.entry(offset).unwrap()))
    }
}

fn position(unit: Unit<'_, '_>, [file, line, column]: [u64; 3]) -> Position {
    if line == 0 {
        return Position::default();
    }
    let header = unit.line_program.as_ref().unwrap().header();
    let name = unit.attr_string(header.file(file).unwrap().path_name());
    let path = name.unwrap().to_string_lossy();
    let file = path.rsplit('/').next().unwrap().to_owned();
    Position { file, line, column }
}

/// None for code that the linker has removed.
fn ranges<'a>(unit: Unit<'_, 'a>, entry: &Entry<'a>) -> Vec<gimli::Range> {
    let ranges = unit.die_ranges(entry).into_iter();
    let ranges = ranges.flat_map(|mut it| std::iter::from_fn(move || it.next().unwrap()));
    ranges.collect()
}

fn location<'a>(
    unit: Unit<'_, 'a>,
    entry: &Entry<'a>,
    name: gimli::DwAt,
    address: u64,
) -> Option<Vec<u8>> {
    let value = entry.attr_value(name)?;
    let expression = value.exprloc_value().or_else(|| {
        let mut list = unit.attr_locations(value).unwrap()?;
        let mut items = std::iter::from_fn(|| list.next().unwrap());
        Some(
            items
                .find(|it| (it.range.begin..it.range.end).contains(&address))?
                .data,
        )
    });
    Some(expression?.0.to_vec())
}
