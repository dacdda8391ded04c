//! What each relocation refers to, and which of a function's constants are such references.

use std::hash::Hasher;
use std::ops::Range;

use fnv::FnvHasher;
use wasmparser::{
    BinaryReader, FunctionBody, Operator, RelocationEntry, RelocationType, SymbolFlags, SymbolInfo,
};

use super::linked::Linked;
use crate::ir::opcode;
use crate::module::demangle;

/// How the linker's own symbols start, if no object is reached through them: they mark the stack,
/// the heap or the ends of the data, or bound a custom segment, which is kept whole anyway.
const BOUNDS: [&str; 10] = [
    "__heap_",
    "__stack_",
    "__start_",
    "__stop_",
    "__data_end",
    "__global_base",
    "__dso_handle",
    "__memory_base",
    "__table_base",
    "__wasm_first_page_end",
];

/// What a reference keeps alive.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Target {
    Data(Range<u32>),
    /// A table entry, by its index.
    Entry(u32),
}

const NOTHING: Target = Target::Data(0..0);

/// The references in a function's code.
#[derive(Default)]
pub struct References {
    /// Each `i32.const` with its operator's number, and each plain access's offset without; then the value.
    pub constants: Vec<(Option<usize>, u32, Target)>,
    /// The rest, such as offsets of SIMD accesses, and addresses that the linker put in globals.
    pub others: Vec<Target>,
}

/// Identifies a function across wasm-bindgen, which renumbers functions, types and locals: a hash
/// of the opcodes and the `i32` constants. `visit` gets each operator's number, place and opcode.
pub fn fingerprint(
    body: &FunctionBody<'_>,
    mut visit: impl FnMut(usize, Range<usize>, u8) -> Option<()>,
) -> Option<u64> {
    let (mut operators, mut hasher) = (body.get_operators_reader().ok()?, FnvHasher::default());
    let mut number = 0;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset().ok()?;
        let code = body.as_bytes()[start - body.range().start];
        match operator {
            // wasm-bindgen drops these.
            Operator::Nop => continue,
            Operator::I32Const { value } => hasher.write(&value.to_le_bytes()),
            _ => {}
        }
        hasher.write(&[code]);
        visit(number, start..operators.original_position(), code)?;
        number += 1;
    }
    Some(hasher.finish())
}

impl Linked<'_> {
    /// Adds those of `body` to `found`, and returns its fingerprint. `None` if the relocations don't
    /// describe it.
    pub fn references(&self, body: &FunctionBody<'_>, found: &mut References) -> Option<u64> {
        const I32_CONST: u8 = 0x41;
        let mut relocations = self.relocations_in(body.range()).iter().peekable();
        fingerprint(body, |number, bytes, code| {
            while let Some((place, entry)) = relocations.next_if(|it| it.0 < bytes.end) {
                let (value, target) = self.resolve(*place, entry)?;
                match code {
                    _ if target == NOTHING => {}
                    I32_CONST => found.constants.push((Some(number), value, target)),
                    opcode::FIRST_LOAD..=opcode::LAST_STORE => {
                        found.constants.push((None, value, target))
                    }
                    _ => found.others.push(target),
                }
            }
            Some(())
        })
    }

    /// The value at `place`, and what it refers to. `None` for an unsupported type, such as the 64-bit
    /// ones, and if the value doesn't match the relocation, as when a tool has rewritten the module.
    pub fn resolve(&self, place: usize, entry: &RelocationEntry) -> Option<(u32, Target)> {
        use RelocationType::*;
        let mut reader = BinaryReader::new(self.wasm.get(place..)?, place);
        let value = match entry.ty {
            TypeIndexLeb | TableNumberLeb | EventIndexLeb => return Some((0, NOTHING)),
            FunctionIndexLeb | GlobalIndexLeb | MemoryAddrLeb => reader.read_var_u32().ok()?,
            TableIndexSleb | TableIndexRelSleb | MemoryAddrSleb | MemoryAddrRelSleb => {
                reader.read_var_i32().ok()? as u32
            }
            TableIndexI32 | MemoryAddrI32 => reader.read_u32().ok()?,
            _ => return None,
        };
        let (first, functions) = &self.table;
        let entry_at = |index: u32, function: u32| {
            let found = functions.get(index.checked_sub(*first)? as usize)?;
            (*found == function).then_some(Target::Entry(index))
        };
        let symbol = self.symbols.get(entry.index as usize)?;
        let target = match (entry.ty, *symbol) {
            (FunctionIndexLeb, SymbolInfo::Func { index, .. })
            | (GlobalIndexLeb, SymbolInfo::Global { index, .. }) => {
                (value == index).then_some(NOTHING)?
            }
            // An undefined weak function has the address 0.
            (TableIndexSleb | TableIndexI32, SymbolInfo::Func { .. }) if value == 0 => NOTHING,
            (TableIndexSleb | TableIndexI32, SymbolInfo::Func { index, .. }) => {
                entry_at(value, index)?
            }
            (TableIndexRelSleb, SymbolInfo::Func { index, .. }) => {
                entry_at(value.wrapping_add(*first), index)?
            }
            // Position-independent code reads addresses from globals.
            (GlobalIndexLeb, SymbolInfo::Func { index, .. }) => {
                let place = functions.iter().position(|&it| it == index);
                place.map_or(NOTHING, |it| Target::Entry(first.wrapping_add(it as u32)))
            }
            (GlobalIndexLeb, SymbolInfo::Data { .. }) => self.target_of(symbol),
            // In a module that imports no globals, `__memory_base` is 0. The addend may lead
            // anywhere, as in `&table[-1]` or a pointer one past the end: only the symbol counts.
            (
                MemoryAddrLeb | MemoryAddrSleb | MemoryAddrRelSleb | MemoryAddrI32,
                SymbolInfo::Data { .. },
            ) => {
                let extent = self.extent(symbol).filter(|it| !it.is_empty());
                let fits = |it: Range<u32>| value == it.start.wrapping_add(entry.addend as u32);
                extent.is_none_or(fits).then(|| self.target_of(symbol))?
            }
            _ => return None,
        };
        Some((value, target))
    }

    /// The addresses of a data symbol that lies in a segment.
    pub fn extent(&self, symbol: &SymbolInfo<'_>) -> Option<Range<u32>> {
        let SymbolInfo::Data { flags, symbol, .. } = *symbol else {
            return None;
        };
        let place = symbol.filter(|_| !flags.contains(SymbolFlags::ABSOLUTE))?;
        let segment = &self.segments.get(place.index as usize)?.addresses;
        let start = segment.start.checked_add(place.offset)?;
        let end = start.checked_add(place.size)?;
        (end <= segment.end).then_some(start..end)
    }

    /// What a reference to a data symbol keeps alive.
    pub fn target_of(&self, symbol: &SymbolInfo<'_>) -> Target {
        let SymbolInfo::Data {
            name,
            symbol: Some(_),
            ..
        } = *symbol
        else {
            return NOTHING;
        };
        let is_compilers = || name.starts_with(".L") || demangle(name).is_some();
        match self.extent(symbol) {
            Some(extent) if !extent.is_empty() || is_compilers() => Target::Data(extent),
            _ if BOUNDS.iter().any(|it| name.starts_with(it)) => NOTHING,
            // A label from assembly, or one such as `__rodata_start`: nothing says where it ends.
            _ => Target::Data(0..u32::MAX),
        }
    }
}
