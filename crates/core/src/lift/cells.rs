//! For debug info: tracks the SSA values of variables in a function's shadow-stack frame, so that a
//! debugger can still find them after they are promoted out of memory.
//!
//! A cell is the byte range that one store writes. It holds the value last stored to it or loaded
//! from it, until its variable's address escapes.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::ir::trace::{Bound, Cell};
use crate::ir::{Access, Block, Body, IntOp, Op, Value, loop_ends};

/// The frame of one function of the input.
pub struct StackFrame {
    /// The local that holds its address.
    pub base: u32,
    /// The byte ranges in the frame of the variables to track.
    pub variables: Vec<Range<u32>>,
    /// Set when the function is lifted.
    layout: OnceLock<Layout>,
}

/// Both lists are sorted.
struct Layout {
    cells: Vec<Cell>,
    escapes: Vec<Escape>,
}

/// A use of a frame address other than a load or store at a known offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Escape {
    offset: u32,
    block: Block,
    loc: u32,
}

/// What one instruction reveals about a cell's contents.
pub struct Touch {
    pub block: Block,
    /// The input offset from which the cell holds `holds`.
    pub from: u32,
    pub cell: Cell,
    pub holds: Bound,
    /// Whether the instruction is a load, which reveals the contents without changing them.
    pub is_reading: bool,
}

impl Layout {
    fn cells_of(&self, variable: &Range<u32>) -> impl Iterator<Item = Cell> + use<'_> {
        let Range { start, end } = *variable;
        self.cells_from(start, end)
            .filter(move |it| it.end() <= end)
    }

    fn escapes_of(&self, variable: &Range<u32>) -> &[Escape] {
        let from = |offset: u32| self.escapes.partition_point(|it| it.offset < offset);
        &self.escapes[from(variable.start)..from(variable.end)]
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

    /// The variable's cells, in order; they may overlap. `None` if the frame can't be tracked.
    pub fn cells_of(&self, variable: &Range<u32>) -> Option<impl Iterator<Item = Cell> + use<'_>> {
        Some(self.layout.get()?.cells_of(variable))
    }

    /// Whether the variable may be written in a way that no cell records.
    pub fn escapes(&self, variable: &Range<u32>) -> bool {
        (self.layout.get()).is_none_or(|it| !it.escapes_of(variable).is_empty())
    }

    /// Finds what each cell holds over time. `written` lists the values that `body` assigns to the
    /// local `base`.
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
        let followed = self.variables.iter().flat_map(|it| layout.cells_of(it));
        layout.cells = sorted(followed.collect());

        let (mut touches, exposed) = self.expose(body, &layout);
        for (block, inst, own) in accesses {
            let (loc, is_reading) = (body[inst].loc, !is_store(inst));
            let near = layout.cells_from(own.offset.saturating_sub(Cell::MAX_BYTES), own.end());
            for cell in near.filter(|it| it.end() > own.offset) {
                let is_exposed = exposed.get(&cell).is_some_and(|&it| it <= (block, loc));
                let holds = match (is_reading, cell == own) {
                    (true, true) if !is_exposed => Bound::Value(inst),
                    (true, _) => continue,
                    (false, _) if is_exposed => Bound::Lost,
                    (false, true) => Bound::of(body, body.args(inst)[1]),
                    (false, false) => Bound::Gone,
                };
                touches.push(Touch {
                    block,
                    from: loc + 1,
                    cell,
                    holds,
                    is_reading,
                });
            }
        }
        self.layout.get_or_init(|| layout);
        touches
    }

    /// Marks each cell's value as lost where its variable's address escapes. Also returns, for each
    /// cell, the point from which an escaped pointer may exist: the first escape, or the start of
    /// the outermost loop that contains it.
    fn expose(&self, body: &Body, layout: &Layout) -> (Vec<Touch>, FxHashMap<Cell, (Block, u32)>) {
        let mut outermost: Vec<Range<u32>> = Vec::new();
        for (header, &end) in loop_ends(body)
            .iter()
            .filter(|(block, end)| **end > block.0)
        {
            match outermost.last_mut() {
                Some(last) if header.0 < last.end => last.end = last.end.max(end),
                _ => outermost.push(header.0..end),
            }
        }
        let (mut touches, mut exposed) = (Vec::new(), FxHashMap::default());
        let mut variables = self.variables.clone();
        variables.sort_by_key(|it| (it.start, it.end));
        variables.dedup();
        for variable in &variables {
            for &Escape { block, loc, .. } in layout.escapes_of(variable) {
                let since = match outermost.get(outermost.partition_point(|it| it.end <= block.0)) {
                    Some(round) if round.start <= block.0 => (Block(round.start), 0),
                    _ => (block, loc),
                };
                for cell in layout.cells_of(variable) {
                    let first = exposed.entry(cell).or_insert(since);
                    *first = since.min(*first);
                    touches.push(Touch {
                        block,
                        from: loc,
                        cell,
                        holds: Bound::Lost,
                        is_reading: false,
                    });
                }
            }
        }
        (touches, exposed)
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// The global's index, if `value` is a global plus or minus a constant.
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
    escapes: Vec<Escape>,
}

#[derive(Clone, Copy)]
struct Address {
    offset: u32,
    /// The address also includes a variable index.
    is_indexed: bool,
}

/// Finds the accesses and escapes of the frame at `base`. `None` if a use can't be analysed.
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
                        found.add(body, block, inst, address, access);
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
                    // A handler, or a vector or atomic access, may add offsets that we can't see.
                    Op::TryVarSet(_) if *arg == base => return None,
                    Op::Rare(_) if wasm[body[inst].loc as usize] != BULK_PREFIX => return None,
                    _ => found.escape(body, block, inst, address.offset),
                }
            }
        }
        let passed = data.edges.iter().flat_map(|edge| &edge.args);
        for address in passed.filter_map(|arg| addresses.get(arg)) {
            found.escape(body, block, body.terminator(block), address.offset);
        }
    }
    Some(found)
}

impl Uses {
    fn escape(&mut self, body: &Body, block: Block, inst: Value, offset: u32) {
        let loc = body[inst].loc;
        self.escapes.push(Escape { offset, block, loc });
    }

    fn add(&mut self, body: &Body, block: Block, inst: Value, address: Address, access: Access) {
        let (offset, bytes) = (
            address.offset.wrapping_add(access.offset),
            access.bytes() as u8,
        );
        match address.is_indexed {
            true => self.escape(body, block, inst, offset),
            false => self.accesses.push((block, inst, Cell { offset, bytes })),
        }
    }
}
