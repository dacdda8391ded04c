//! Line programs, and the files that they name.

use gimli::write::{Address, ConvertUnit, FileId, FileInfo, LineProgram, LineString};
use rustc_hash::FxHashMap;

use super::{Reader, Result, Unit};
use crate::debug::bodies::Bodies;
use crate::ir::trace::Position;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Row {
    pub position: Position,
    pub unit: u32,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

/// The files of all units, since inlining takes lines from one unit to another.
#[derive(Default)]
pub struct Files {
    all: Vec<File>,
    numbers: FxHashMap<Vec<u8>, u32>,
    /// For each unit, maps its own file indices to indices into `all`.
    of_unit: Vec<Vec<Option<u32>>>,
}

struct File {
    /// Already joined to the unit's `DW_AT_comp_dir`.
    folder: Vec<u8>,
    name: Vec<u8>,
    md5: Option<[u8; 16]>,
}

/// Joins paths without `std::path`: they come from the compiling machine, which may run another OS.
fn join(folder: &[u8], path: &[u8]) -> Vec<u8> {
    match (folder, path) {
        ([], _) | (_, [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]) => path.to_vec(),
        ([.., b'/' | b'\\'], _) => [folder, path].concat(),
        _ => [folder, b"/", path].concat(),
    }
}

impl Files {
    /// To be called for each unit, in order.
    pub fn add_unit(&mut self, unit: Unit<'_, '_>) -> Result {
        let mut own = Vec::new();
        if let Some(header) = unit.line_program.as_ref().map(|it| it.header()) {
            own.extend((header.version() < 5).then_some(None));
            for entry in header.file_names() {
                let mut folder = unit.comp_dir.map_or(Vec::new(), |it| it.to_vec());
                if let Some(own) = entry
                    .directory(header)
                    .filter(|_| entry.directory_index() > 0)
                {
                    folder = join(&folder, &unit.attr_string(own)?);
                }
                let name = unit.attr_string(entry.path_name())?.to_vec();
                let is_named = !name.is_empty();
                let number = *self.numbers.entry(join(&folder, &name)).or_insert_with(|| {
                    let md5 = header.file_has_md5().then(|| *entry.md5());
                    self.all.push(File { folder, name, md5 });
                    self.all.len() as u32 - 1
                });
                own.push(
                    Some(number).filter(|_| is_named && !self.all[number as usize].name.is_empty()),
                );
            }
        }
        self.of_unit.push(own);
        Ok(())
    }

    /// `file` is a file index of the most recently added unit.
    pub fn position(&self, file: u64, line: u64, column: u64) -> Position {
        let position = || {
            Some(Position {
                file: (*self.of_unit.last()?.get(usize::try_from(file).ok()?)?)?,
                line: u32::try_from(line).ok().filter(|&line| line > 0)?,
                column: u32::try_from(column).unwrap_or(0),
            })
        };
        position().unwrap_or_default()
    }
}

/// Reads the rows of `unit`, which must be the latest added to `files`. `locate` turns a DWARF
/// address into a module offset.
pub fn read(
    unit: Unit<'_, '_>,
    files: &Files,
    bodies: &Bodies,
    locate: impl Fn(u64) -> u32,
    out: &mut Vec<(u32, Option<Row>)>,
) -> Result {
    let Some(program) = unit.line_program.clone() else {
        return Ok(());
    };
    let mut rows = program.rows();
    let mut sequence: Vec<(u32, Option<Row>)> = Vec::new();
    while let Some((_, row)) = rows.next_row()? {
        let loc = locate(row.address());
        // Of several rows at one address, the last holds.
        let covered = sequence.pop_if(|last| last.0 == loc).and_then(|it| it.1);
        if row.end_sequence() {
            sequence.push((loc, None));
            // Skip the sequences of functions that the linker removed, which start outside every
            // body.
            if bodies.at(sequence[0].0).is_some() {
                out.append(&mut sequence);
            }
            sequence.clear();
            continue;
        }
        let line = row.line().map_or(0, |line| line.get());
        let column = match row.column() {
            gimli::ColumnType::LeftEdge => 0,
            gimli::ColumnType::Column(column) => column.get(),
        };
        let row = Row {
            position: files.position(row.file_index(), line, column),
            unit: files.of_unit.len() as u32 - 1,
            is_statement: row.is_stmt(),
            ends_prologue: row.prologue_end() || covered.is_some_and(|it| it.ends_prologue),
        };
        sequence.push((loc, Some(row)));
    }
    Ok(())
}

/// Writes the line program of one unit.
pub struct Lines<'a> {
    files: &'a Files,
    ids: FxHashMap<u32, FileId>,
}

impl<'a> Lines<'a> {
    /// Gives the unit a program with its files and no rows.
    pub fn new(
        files: &'a Files,
        number: u32,
        unit: &mut ConvertUnit<'_, Reader<'_>>,
    ) -> Result<Self> {
        let encoding = gimli::LineEncoding::default();
        let converted = unit.read_line_program(None, Some(encoding))?;
        let (program, own) = match converted.map(|it| it.program()) {
            Some(converted) => converted,
            None => {
                let read = unit.read_unit;
                let [folder, name] = [read.comp_dir, read.name].map(|text| {
                    let text = text.map_or(Vec::new(), |it| it.to_vec());
                    LineString::new(text, read.encoding(), unit.line_strings)
                });
                let program = LineProgram::new(read.encoding(), encoding, folder, None, name, None);
                (program, Vec::new())
            }
        };
        let numbers = files.of_unit[number as usize].iter().zip(&own);
        let ids = numbers
            .filter_map(|(&number, &id)| Some((number?, id)))
            .collect();
        unit.set_line_program(program, own);
        Ok(Self { files, ids })
    }

    pub fn file(&mut self, number: u32, unit: &mut ConvertUnit<'_, Reader<'_>>) -> FileId {
        *self.ids.entry(number).or_insert_with(|| {
            let File { folder, name, md5 } = &self.files.all[number as usize];
            let program = &mut unit.unit.line_program;
            let encoding = program.encoding();
            let mut text = |text: &[u8]| LineString::new(text, encoding, unit.line_strings);
            let folder = match folder.is_empty() {
                true => program.default_directory(),
                false => program.add_directory(text(folder)),
            };
            // A unit has checksums for all its files, or for none.
            program.file_has_md5 &= md5.is_some();
            let info = md5.map(|md5| FileInfo {
                md5,
                ..FileInfo::default()
            });
            program.add_file(text(name), folder, info)
        })
    }

    /// The rows of one function, each with its address.
    pub fn add(&mut self, rows: &[(u32, Row)], end: u32, unit: &mut ConvertUnit<'_, Reader<'_>>) {
        // A row without a line needs a file all the same.
        let Some((_, first)) = rows.iter().find(|(_, row)| row.position.line > 0) else {
            return;
        };
        let (start, mut file) = (rows[0].0, self.file(first.position.file, unit));
        (unit.unit.line_program).begin_sequence(Some(Address::Constant(start.into())));
        for &(address, row) in rows {
            if row.position.line > 0 {
                file = self.file(row.position.file, unit);
            }
            let next = unit.unit.line_program.row();
            (next.address_offset, next.file) = ((address - start).into(), file);
            (next.line, next.column) = (row.position.line.into(), row.position.column.into());
            (next.is_statement, next.prologue_end) = (row.is_statement, row.ends_prologue);
            unit.unit.line_program.generate_row();
        }
        unit.unit.line_program.end_sequence((end - start).into());
    }
}
