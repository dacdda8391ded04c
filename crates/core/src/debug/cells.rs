//! Follows the variables in a function's shadow-stack frame by value, so that they can still be
//! found once the optimizer has taken them out of memory.
//!
//! A cell is the bytes that one store names. It holds what was last stored in it or loaded from it,
//! provided that its variable's address goes nowhere else.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::ir::{Access, Block, Body, IntOp, Op, Value};

/// The frame of one function of the input.
pub struct StackFrame {
    /// The local that holds its address.
    pub base: u32,
    /// The bytes of the variables that are to be followed.
    pub variables: Vec<Range<u32>>,
    /// Set when the function is lifted.
    layout: OnceLock<Layout>,
}

/// Both lists are sorted.
struct Layout {
    cells: Vec<Cell>,
    /// The offsets whose addresses are used for more than a load or a store.
    escapes: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cell {
    pub offset: u32,
    pub bytes: u8,
}

/// What `inst` tells of a cell.
pub struct Touch {
    pub block: Block,
    pub inst: Value,
    pub cell: Cell,
    /// `None` if a store to another cell has overwritten some of it.
    pub value: Option<Value>,
}

impl Cell {
    const MAX_BYTES: u32 = 8;

    pub fn end(self) -> u32 {
        self.offset.saturating_add(self.bytes.into())
    }
}

impl Layout {
    /// `None` if something other than a store to a cell may change `variable`.
    fn cells_of(&self, variable: &Range<u32>) -> Option<impl Iterator<Item = Cell> + use<'_>> {
        let Range { start, end } = *variable;
        let escape = (self.escapes).get(self.escapes.partition_point(|&it| it < start));
        let cells = self.cells_from(start, end);
        (escape.is_none_or(|&it| it >= end)).then(|| cells.filter(move |it| it.end() <= end))
    }

    fn cells_from(&self, start: u32, end: u32) -> impl Iterator<Item = Cell> + use<'_> {
        let cells = &self.cells[self.cells.partition_point(|it| it.offset < start)..];
        cells.iter().copied().take_while(move |it| it.offset < end)
    }
}

impl StackFrame {
    pub fn new(base: u32) -> Self {
        Self {
            base,
            variables: Vec::new(),
            layout: OnceLock::new(),
        }
    }

    /// In order; they may overlap. `None` if the variable can't be followed.
    pub fn cells_of(&self, variable: &Range<u32>) -> Option<impl Iterator<Item = Cell> + use<'_>> {
        self.layout.get()?.cells_of(variable)
    }

    /// `written` are the values that the lifted `body` gives to the local `base`.
    pub fn follow(
        &self,
        body: &Body,
        wasm: &[u8],
        written: impl Iterator<Item = Value>,
    ) -> Vec<Touch> {
        let mut bases = written.filter_map(|value| Some((value, stack_pointer(body, value)?)));
        let (Some((base, pointer)), None) = (bases.next(), bases.next()) else {
            return Vec::new();
        };
        let Some(Uses { accesses, escapes }) = uses(body, wasm, base, pointer) else {
            return Vec::new();
        };
        let is_store = |inst: Value| matches!(body[inst].op, Op::Store(_));
        let stores = accesses.iter().filter(|it| is_store(it.1));
        let mut layout = Layout {
            cells: sorted(stores.map(|it| it.2).collect()),
            escapes: sorted(escapes),
        };
        let followed = self.variables.iter().filter_map(|it| layout.cells_of(it));
        layout.cells = sorted(followed.flatten().collect());

        let mut touches = Vec::new();
        for (block, inst, own) in accesses {
            let near = layout.cells_from(own.offset.saturating_sub(Cell::MAX_BYTES), own.end());
            for cell in near.filter(|it| it.end() > own.offset) {
                let value = match (is_store(inst), cell == own) {
                    (true, true) => Some(body.args(inst)[1]),
                    (true, false) => None,
                    (false, true) => Some(inst),
                    (false, false) => continue,
                };
                touches.push(Touch {
                    block,
                    inst,
                    cell,
                    value,
                });
            }
        }
        self.layout.get_or_init(|| layout);
        touches
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The global, if `value` is a global less a constant.
fn stack_pointer(body: &Body, value: Value) -> Option<u32> {
    match (body[value].op, body.args(value)) {
        (Op::Int(IntOp::Sub | IntOp::Add, _), &[top, bytes]) if body.bits(bytes).is_some() => {
            match body[top].op {
                Op::GlobalGet(global) => Some(global),
                _ => None,
            }
        }
        _ => None,
    }
}

#[derive(Default)]
struct Uses {
    /// The loads and stores at a known offset, in order.
    accesses: Vec<(Block, Value, Cell)>,
    escapes: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Address {
    offset: u32,
    /// An unknown number was added too.
    is_indexed: bool,
}

/// `None` if the frame's address takes a way that we don't follow.
fn uses(body: &Body, wasm: &[u8], base: Value, pointer: u32) -> Option<Uses> {
    const BULK_PREFIX: u8 = 0xfc;
    let start = Address {
        offset: 0,
        is_indexed: false,
    };
    let mut addresses = FxHashMap::from_iter([(base, start)]);
    let mut found = Uses::default();
    for (block, data) in body.blocks.iter() {
        for &inst in &data.insts {
            let args = body.args(inst);
            for (index, arg) in args.iter().enumerate() {
                let Some(&address) = addresses.get(arg) else {
                    continue;
                };
                match body[inst].op {
                    Op::Load(access) | Op::Store(access) if index == 0 => {
                        found.add(block, inst, address, access);
                    }
                    Op::Int(IntOp::Add | IntOp::Or, _) => {
                        let added = body.bits(args[1 - index]);
                        let sum = Address {
                            offset: address.offset.wrapping_add(added.unwrap_or(0) as u32),
                            is_indexed: address.is_indexed || added.is_none(),
                        };
                        addresses.insert(inst, sum);
                    }
                    Op::GlobalSet(global) if global == pointer => {}
                    // A handler, or a vector or atomic access, adds offsets that are not in sight.
                    Op::SlotSet(_) if *arg == base => return None,
                    Op::Rare(_) if wasm[body[inst].loc as usize] != BULK_PREFIX => return None,
                    _ => found.escapes.push(address.offset),
                }
            }
        }
        let passed = data.edges.iter().flat_map(|edge| &edge.args);
        (found.escapes).extend(passed.filter_map(|arg| Some(addresses.get(arg)?.offset)));
    }
    Some(found)
}

impl Uses {
    fn add(&mut self, block: Block, inst: Value, address: Address, access: Access) {
        let (offset, bytes) = (
            address.offset.wrapping_add(access.offset),
            access.bytes() as u8,
        );
        match address.is_indexed {
            true => self.escapes.push(offset),
            false => self.accesses.push((block, inst, Cell { offset, bytes })),
        }
    }
}
