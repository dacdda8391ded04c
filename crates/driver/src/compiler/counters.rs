//! Reads the counters that LLVM puts in a module under `-Cprofile-generate`.
//!
//! The layout is that of LLVM's `InstrProfData.inc`. It changes between releases, and has a version.

use std::collections::HashMap;
use std::ops::Range;

use wasmparser::{BinaryReader, ConstExpr, DataKind, Operator, Parser, Payload, TypeRef};

use super::indexed::name_hash;
use super::training::Function;

/// The exported global that holds the address of the runtime's list of sections.
pub const DIRECTORY: &str = "__inline_opt_counters";
/// The first word that the runtime gives.
const MAGIC: [u8; 8] = *b"\0ioplprf";

/// The layout of LLVM 19 to 22.
const VERSION: u32 = 10;
/// Above the version: the counters are on LLVM's IR, and no other variant is in use.
const VARIANT: u32 = 1 << 24;
const RECORD_BYTES: usize = 48;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "rustc's counters have layout {0}, and this inline-opt reads layout {VERSION}, that of Rust 1.82 to 1.96"
    )]
    Version(u32),
    #[error("the counting build has no counters in a form that this inline-opt reads")]
    Form,
}

/// Every function that LLVM counts in one module, and its counts so far.
pub struct Counters {
    functions: Vec<(String, u64, Range<usize>)>,
    counts: Vec<u64>,
}

impl Counters {
    pub fn read(wasm: &[u8]) -> Result<Self, Unreadable> {
        let (memory, directory) = Memory::read(wasm).ok_or(Unreadable::Form)?;
        let directory = memory.words(directory).ok_or(Unreadable::Form)?;
        match memory.words(directory[0]) {
            Some([VERSION, VARIANT]) => Self::of(&memory, directory).ok_or(Unreadable::Form),
            Some([version, _]) if version != VERSION => Err(Unreadable::Version(version)),
            _ => Err(Unreadable::Form),
        }
    }

    fn of(memory: &Memory<'_>, directory: [u32; 7]) -> Option<Self> {
        let [_, data, data_end, names, names_end, counts, counts_end] = directory;
        let names = read_names(memory.bytes(names..names_end)?)?;
        let length = counts_end.checked_sub(counts)? as usize / 8;
        let mut functions = Vec::new();
        for address in (data..data_end).step_by(RECORD_BYTES) {
            let record: [u32; RECORD_BYTES / 4] = memory.words(address)?;
            let wide = |at: usize| u64::from(record[at + 1]) << 32 | u64::from(record[at]);
            // The pointer to the counters is relative to the record.
            let first = address.wrapping_add(record[4]).checked_sub(counts)? as usize / 8;
            let own = first..first + record[8] as usize;
            let name = names.get(&wide(0)).filter(|_| own.end <= length)?;
            functions.push((name.clone(), wide(2), own));
        }
        Some(Self {
            functions,
            counts: vec![0; length],
        })
    }

    /// Adds the words that an instance gave. False if it was not an instance of this module.
    pub fn add(&mut self, bytes: &[u8]) -> bool {
        let [MAGIC, _, words @ ..] = bytes.as_chunks().0 else {
            return false;
        };
        if words.len() != self.counts.len() {
            return false;
        }
        for (sum, &word) in self.counts.iter_mut().zip(words) {
            *sum = sum.saturating_add(u64::from_le_bytes(word));
        }
        true
    }

    pub fn functions(&self) -> Vec<Function> {
        let function = |(name, hash, own): &(String, u64, Range<usize>)| Function {
            name: name.clone(),
            hash: *hash,
            counts: self.counts[own.clone()].to_vec(),
        };
        self.functions.iter().map(function).collect()
    }
}

/// Each object file adds a chunk: its length, its compressed length or 0, and the names.
fn read_names(bytes: &[u8]) -> Option<HashMap<u64, String>> {
    let (mut reader, mut names) = (BinaryReader::new(bytes, 0), HashMap::new());
    while !reader.eof() {
        let length = reader.read_var_u32().ok()?;
        reader.read_var_u32().ok().filter(|&it| it == 0)?;
        let chunk = str::from_utf8(reader.read_bytes(length as usize).ok()?).ok()?;
        names.extend(chunk.split('\x01').map(|it| (name_hash(it), it.to_owned())));
    }
    Some(names)
}

/// A module's active data segments, each with its address.
struct Memory<'a>(Vec<(u32, &'a [u8])>);

impl<'a> Memory<'a> {
    /// With the value of [`DIRECTORY`].
    fn read(wasm: &'a [u8]) -> Option<(Self, u32)> {
        let (mut segments, mut globals, mut directory) = (Vec::new(), Vec::new(), None);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload.ok()? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let is_global = matches!(import.ok()?.ty, TypeRef::Global(_));
                        globals.extend(is_global.then_some(None));
                    }
                }
                Payload::GlobalSection(section) => {
                    for global in section {
                        globals.push(constant(&global.ok()?.init_expr));
                    }
                }
                Payload::ExportSection(section) => {
                    let mut exports = section.into_iter().map_while(Result::ok);
                    directory =
                        *globals.get(exports.find(|it| it.name == DIRECTORY)?.index as usize)?;
                }
                Payload::DataSection(section) => {
                    for segment in section {
                        let segment = segment.ok()?;
                        let DataKind::Active { offset_expr, .. } = segment.kind else {
                            return None;
                        };
                        segments.push((constant(&offset_expr)?, segment.data));
                    }
                }
                _ => {}
            }
        }
        Some((Self(segments), directory?))
    }

    /// `None` unless one segment has them all.
    fn bytes(&self, range: Range<u32>) -> Option<&'a [u8]> {
        self.0.iter().find_map(|&(start, bytes)| {
            bytes.get(
                range.start.checked_sub(start)? as usize..range.end.checked_sub(start)? as usize,
            )
        })
    }

    fn words<const N: usize>(&self, address: u32) -> Option<[u32; N]> {
        let (words, _) = (self.bytes(address..address.checked_add(4 * N as u32)?)?).as_chunks();
        Some(std::array::from_fn(|at| u32::from_le_bytes(words[at])))
    }
}

fn constant(expression: &ConstExpr<'_>) -> Option<u32> {
    match expression.get_operators_reader().read().ok()? {
        Operator::I32Const { value } => Some(value as u32),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One function, `f`, with the hash 7 and two counters.
    fn module(version: u32, variant: u32) -> Vec<u8> {
        let name = name_hash("f");
        let directory = [28, 36, 84, 84, 87, 96, 112, version, variant];
        let record = [
            name as u32,
            (name >> 32) as u32,
            7,
            0,
            60,
            0,
            0,
            0,
            2,
            0,
            0,
            0,
        ];
        let words = directory
            .into_iter()
            .chain(record)
            .flat_map(u32::to_le_bytes);
        let data: String = words
            .chain(*b"\x01\0f")
            .map(|it| format!("\\{it:02x}"))
            .collect();
        let global = format!("(global (export {DIRECTORY:?}) i32 (i32.const 0))");
        wat::parse_str(format!(
            "(module (memory 1) {global} (data (i32.const 0) \"{data}\"))"
        ))
        .unwrap()
    }

    #[test]
    fn the_counts_of_instances_add_up() {
        let mut counters = Counters::read(&module(VERSION, VARIANT)).unwrap();
        let instance = [
            MAGIC,
            4u64.to_le_bytes(),
            5u64.to_le_bytes(),
            6u64.to_le_bytes(),
        ]
        .concat();
        assert!(counters.add(&instance) && counters.add(&instance));
        assert!(!counters.add(&instance[..24]));
        let Function { name, hash, counts } = counters.functions().remove(0);
        assert_eq!((&*name, hash, counts), ("f", 7, vec![10, 12]));
    }

    #[test]
    fn an_unknown_layout_is_refused() {
        let error = |wasm: &[u8]| Counters::read(wasm).err();
        assert_eq!(error(&module(11, VARIANT)), Some(Unreadable::Version(11)));
        assert_eq!(
            error(&module(VERSION, VARIANT | 1 << 28)),
            Some(Unreadable::Form)
        );
        assert_eq!(error(b"\0asm\x01\0\0\0"), Some(Unreadable::Form));
    }
}
