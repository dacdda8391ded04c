//! Marks the functions and data objects that a program reaches without panicking.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use wasmparser::{BinaryReader, RelocationEntry, RelocationType, SymbolFlags, SymbolInfo};

use super::code::Code;
use super::linked::Linked;
use crate::module::demangle;
use crate::shrink::{THROWING_IMPORTS, is_panic_entry};

/// The segments whose objects may be removed. Others may be iterated over, by way of `__start_NAME`
/// and `__stop_NAME`.
const PLAIN_SEGMENTS: [&str; 2] = [".rodata", ".data"];

/// The dead bytes, as file offsets.
pub struct Dead {
    pub data: Vec<usize>,
    /// The operators of each function.
    pub code: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Function(u32),
    /// A data object, by symbol index.
    Object(usize),
}

/// `None` if the relocations don't describe the module exactly, or if panics may unwind.
pub fn find_dead(wasm: &[u8], linked: &Linked<'_>) -> Option<Dead> {
    let graph = Graph::new(wasm, linked)?;
    // Bytes that no symbol covers are live, and so is whatever they point to.
    let mut dead = FixedBitSet::with_capacity(wasm.len());
    (graph.extents.iter()).for_each(|it| dead.insert_range(it.clone()));
    let mut work = graph.roots();
    for (_, bytes) in &linked.segments {
        let uncovered = linked
            .relocations_in(bytes.clone())
            .iter()
            .filter(|it| !dead[it.0]);
        work.extend(uncovered.filter_map(|(_, entry)| graph.target(entry)));
    }
    let mut live = FxHashSet::default();
    while let Some(node) = work.pop() {
        if !live.insert(node) {
            continue;
        }
        match node {
            Node::Function(index) => graph.follow_function(index, &mut work),
            Node::Object(symbol) => {
                let extent = &graph.extents[symbol];
                dead.remove_range(extent.clone());
                let inside = linked.relocations_in(extent.clone()).iter();
                work.extend(inside.filter_map(|(_, entry)| graph.target(entry)));
            }
        }
    }
    let is_dead =
        |index: &u32| !live.contains(&Node::Function(*index)) || graph.entries.contains(index);
    let functions = (linked.imported_functions.len() as u32..).zip(&graph.codes);
    Some(Dead {
        data: dead.ones().collect(),
        code: functions
            .filter(|(index, _)| is_dead(index))
            .map(|(_, it)| it.operators.clone())
            .collect(),
    })
}

struct Graph<'a> {
    linked: &'a Linked<'a>,
    codes: Vec<Code>,
    /// The entries to the panic machinery.
    entries: FxHashSet<u32>,
    /// By symbol: its bytes, if it is a data object that may be removed.
    extents: Vec<Range<usize>>,
}

impl<'a> Graph<'a> {
    fn new(wasm: &[u8], linked: &'a Linked<'a>) -> Option<Self> {
        let stack_pointer = linked.symbols.iter().find_map(|symbol| match *symbol {
            SymbolInfo::Global {
                index,
                name: Some("__stack_pointer"),
                ..
            } => Some(index),
            _ => None,
        });
        let codes = linked
            .bodies
            .iter()
            .map(|it| Code::read(wasm, it, stack_pointer).ok());
        let mut graph = Self {
            linked,
            codes: codes.collect::<Option<_>>()?,
            entries: FxHashSet::default(),
            extents: linked
                .symbols
                .iter()
                .map(|it| extent(linked, it))
                .collect::<Option<_>>()?,
        };
        for symbol in &linked.symbols {
            if let SymbolInfo::Func {
                index,
                name: Some(name),
                ..
            } = *symbol
                && graph.code(index).is_some_and(|it| !it.may_return)
                && is_panic_entry(demangle(name).as_deref().unwrap_or(name))
            {
                graph.entries.insert(index);
            }
        }
        let may_unwind = graph.codes.iter().any(|it| it.has_handlers)
            || (linked.imported_functions.iter()).any(|it| THROWING_IMPORTS.contains(it));
        let is_current = |(place, entry): &(usize, RelocationEntry)| {
            is_current(wasm, linked, *place, entry) == Some(true)
        };
        // Every call has a relocation, so a module with none in its code has lost them.
        let has_relocations = graph
            .codes
            .iter()
            .any(|it| !linked.relocations_in(it.operators.clone()).is_empty());
        (!linked.is_unusual
            && !may_unwind
            && has_relocations
            && linked.relocations.iter().all(is_current))
        .then_some(graph)
    }

    fn code(&self, function: u32) -> Option<&Code> {
        self.codes
            .get((function as usize).checked_sub(self.linked.imported_functions.len())?)
    }

    fn roots(&self) -> Vec<Node> {
        let linked = self.linked;
        let table = linked.table.1.iter().filter(|_| linked.shares_table);
        let mut roots: Vec<Node> = linked
            .roots
            .iter()
            .chain(table)
            .map(|&it| Node::Function(it))
            .collect();
        for (index, symbol) in linked.symbols.iter().enumerate() {
            if let SymbolInfo::Data { flags, .. } = symbol {
                let is_in_global =
                    address(linked, symbol).is_some_and(|it| linked.global_values.contains(&it));
                let is_kept = flags.intersects(SymbolFlags::EXPORTED | SymbolFlags::NO_STRIP);
                roots.extend((is_in_global || is_kept).then_some(Node::Object(index)));
            }
        }
        roots
    }

    fn target(&self, entry: &RelocationEntry) -> Option<Node> {
        match self.linked.symbols.get(entry.index as usize)? {
            // This relocation's index is a type index, not a symbol.
            _ if entry.ty == RelocationType::TypeIndexLeb => None,
            SymbolInfo::Func { index, .. } => Some(Node::Function(*index)),
            SymbolInfo::Data { .. } => Some(Node::Object(entry.index as usize)),
            _ => None,
        }
    }

    fn follow_function(&self, index: u32, work: &mut Vec<Node>) {
        let Some(code) = self.code(index).filter(|_| !self.entries.contains(&index)) else {
            return;
        };
        // The functions that the linker writes have no relocations for their calls.
        work.extend(code.calls.iter().map(|&(_, callee)| Node::Function(callee)));
        let panics = code
            .calls
            .iter()
            .filter(|(_, callee)| self.entries.contains(callee));
        let end = code.operators.end..code.operators.end;
        let mut start = code.operators.start;
        for arguments in panics.map(|(run, _)| run).chain([&end]) {
            let others = self.linked.relocations_in(start..arguments.start).iter();
            work.extend(others.filter_map(|(_, entry)| self.target(entry)));
            start = arguments.end;
        }
    }
}

/// The segment, offset and size of a data symbol that has bytes in the file.
fn placement(
    linked: &Linked<'_>,
    symbol: &SymbolInfo<'_>,
) -> Option<wasmparser::DefinedDataSymbol> {
    match *symbol {
        SymbolInfo::Data { flags, symbol, .. } if !flags.contains(SymbolFlags::ABSOLUTE) => {
            symbol.filter(|it| (it.index as usize) < linked.segments.len() && it.size > 0)
        }
        _ => None,
    }
}

fn address(linked: &Linked<'_>, symbol: &SymbolInfo<'_>) -> Option<u32> {
    let place = placement(linked, symbol)?;
    Some(
        linked.segments[place.index as usize]
            .0
            .wrapping_add(place.offset),
    )
}

/// Empty unless the symbol is an object in a plain segment. `None` if it lies outside its segment.
fn extent(linked: &Linked<'_>, symbol: &SymbolInfo<'_>) -> Option<Range<usize>> {
    let is_plain = |index: u32| {
        (linked.segment_names.get(index as usize)).is_some_and(|it| PLAIN_SEGMENTS.contains(it))
    };
    let Some(place) = placement(linked, symbol).filter(|it| is_plain(it.index)) else {
        return Some(0..0);
    };
    let segment = &linked.segments[place.index as usize].1;
    let start = segment.start.checked_add(place.offset as usize)?;
    let end = start.checked_add(place.size as usize)?;
    (end <= segment.end).then_some(start..end)
}

/// Whether the bytes at `place` match the relocation, which they don't once a tool has rewritten
/// the module. `None` for unsupported relocation types, such as the 64-bit ones.
fn is_current(
    wasm: &[u8],
    linked: &Linked<'_>,
    place: usize,
    entry: &RelocationEntry,
) -> Option<bool> {
    use RelocationType as Type;
    let mut reader = BinaryReader::new(wasm.get(place..)?, place);
    let value = match entry.ty {
        Type::TypeIndexLeb | Type::TableNumberLeb => return Some(true),
        Type::FunctionIndexLeb | Type::GlobalIndexLeb | Type::MemoryAddrLeb => {
            reader.read_var_u32().ok()?
        }
        // In a module that imports no globals, `__memory_base` is 0.
        Type::TableIndexSleb | Type::MemoryAddrSleb | Type::MemoryAddrRelSleb => {
            reader.read_var_i32().ok()? as u32
        }
        Type::TableIndexI32 | Type::MemoryAddrI32 => reader.read_u32().ok()?,
        _ => return None,
    };
    let symbol = linked.symbols.get(entry.index as usize)?;
    Some(match (entry.ty, *symbol) {
        (Type::FunctionIndexLeb, SymbolInfo::Func { index, .. })
        | (Type::GlobalIndexLeb, SymbolInfo::Global { index, .. }) => value == index,
        (Type::TableIndexSleb | Type::TableIndexI32, SymbolInfo::Func { index, .. }) => {
            let (first, functions) = &linked.table;
            // An undefined weak function has the address 0.
            value == 0 || functions.get(value.checked_sub(*first)? as usize) == Some(&index)
        }
        (
            Type::MemoryAddrLeb
            | Type::MemoryAddrSleb
            | Type::MemoryAddrRelSleb
            | Type::MemoryAddrI32,
            SymbolInfo::Data { .. },
        ) => address(linked, symbol).is_none_or(|it| value == it.wrapping_add(entry.addend as u32)),
        // The linker has put the symbol's address in a global.
        (Type::GlobalIndexLeb, SymbolInfo::Data { .. } | SymbolInfo::Func { .. }) => true,
        _ => false,
    })
}
