//! Alias analysis for shadow-stack frames: lists, block by block, every instruction that may access
//! them, and which cells it touches.
//!
//! A cell is the exact byte range of some load or store. Cells may overlap.

use std::ops::Range;

use cranelift_entity::PrimaryMap;

use crate::analysis::Addresses;
use crate::ir::{Access, Block, Body, Effects, Env, Frame, IntOp, Op, Preds, Span, Value, table};
use crate::support::members;

/// The limit on blocks times cells, which is the size of one dataflow analysis in bits.
const MAX_BITS: usize = 1 << 27;
const MAX_ACCESS_BYTES: i32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub frame: usize,
    pub offset: u32,
    pub bytes: u32,
}

impl Cell {
    pub fn end(self) -> u32 {
        self.offset + self.bytes
    }

    pub fn covers(self, other: Self) -> bool {
        self.offset <= other.offset && other.end() <= self.end()
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    /// The frame begins, with unspecified contents.
    Begin(Range<usize>),
    Load(usize),
    Store(usize),
    /// Anything else that may read or write these cells.
    Use {
        cells: Range<usize>,
        writes: bool,
        /// The frame is live, and the instruction's operands definitely point into it. False for an
        /// access through an escaped address, or through one that may be from several frames.
        is_direct: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Event {
    pub inst: Value,
    pub action: Action,
}

pub struct Events<'a> {
    pub frames: &'a [Value],
    /// Sorted.
    pub cells: Vec<Cell>,
    pub of: PrimaryMap<Block, Vec<Event>>,
    pub preds: Preds,
    addresses: Addresses,
    /// For each frame of the body, a bit for each entry of `frames` that is its `Op::Frame`.
    roots_of: PrimaryMap<Frame, u64>,
}

impl<'a> Events<'a> {
    /// `None` if there is nothing to gain, or the body is too large.
    pub fn new(env: &Env, body: &Body, frames: &'a [Value]) -> Option<Self> {
        let mut events = Self {
            frames,
            cells: Vec::new(),
            of: table(body.blocks.len(), Vec::new()),
            preds: Preds::new(body),
            addresses: Addresses::new(body, frames)?,
            roots_of: table(body.frames.len(), 0),
        };
        for (index, &begin) in frames.iter().enumerate() {
            events.roots_of[body.frame_begun_by(begin)?] |= 1 << index;
        }
        let named = (body.all_insts()).filter_map(|(_, inst)| events.cell_of(body, inst));
        let mut cells: Vec<Cell> = named.collect();
        cells.sort_unstable();
        cells.dedup();
        if cells.is_empty() || cells.len() * body.blocks.len() > MAX_BITS {
            return None;
        }
        events.cells = cells;
        let captured = events.captured_on_entry(env, body);
        for block in body.blocks.keys() {
            events.of[block] = events.list(env, body, block, captured[block]);
        }
        Some(events)
    }

    /// The cell of a load or store that is certain to be within one frame.
    pub fn cell_of(&self, body: &Body, inst: Value) -> Option<Cell> {
        let (Op::Load(access) | Op::Store(access)) = body[inst].op else {
            return None;
        };
        let (frame, base) = self.addresses[body.args(inst)[0]].exact()?;
        let offset = u32::try_from(base).ok()?.checked_add(access.offset)?;
        let room = body.frame_bytes(self.frames[frame])?.checked_sub(offset)?;
        (access.bytes() <= room).then_some(Cell {
            frame,
            offset,
            bytes: access.bytes(),
        })
    }

    /// A range of cells that includes all those overlapping `span`, and perhaps some others.
    pub fn cells_near(&self, frame: usize, span: Span) -> Range<usize> {
        let first_from = |offset: i32| {
            let place = (frame, offset.max(0) as u32);
            (self.cells).partition_point(|cell| (cell.frame, cell.offset) < place)
        };
        let mut range =
            first_from(span.start.saturating_sub(MAX_ACCESS_BYTES))..first_from(span.end);
        while !range.is_empty() && self.cells[range.start].end() as i32 <= span.start {
            range.start += 1;
        }
        range
    }

    /// The cells that share a byte with this one, itself included.
    pub fn overlapping(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = self.cells[index];
        let is_near = move |&other: &usize| {
            let other = self.cells[other];
            other.frame == own.frame && other.offset + MAX_ACCESS_BYTES as u32 > own.offset
        };
        let first = (0..index).rev().take_while(is_near).last().unwrap_or(index);
        let before_end = move |&other: &usize| {
            (self.cells[other].frame, self.cells[other].offset) < (own.frame, own.end())
        };
        ((first..self.cells.len()).take_while(before_end))
            .filter(move |&other| self.cells[other].end() > own.offset)
    }

    /// The cells that lie within this one, itself included.
    pub fn covered(&self, index: usize) -> impl Iterator<Item = usize> {
        let own = self.cells[index];
        (self.overlapping(index)).filter(move |&other| own.covers(self.cells[other]))
    }

    fn begun_by(&self, body: &Body, inst: Value) -> u64 {
        match body[inst].op {
            Op::Frame(_) => self.addresses[inst].roots,
            _ => 0,
        }
    }

    fn captured_by(&self, env: &Env, body: &Body, inst: Value) -> u64 {
        let operands = body.args(inst).iter().enumerate();
        operands.fold(0, |frames, (index, &arg)| match self.addresses[arg].roots {
            0 => frames,
            roots if body.reach(env, inst, index).captures => frames | roots,
            _ => frames,
        })
    }

    /// For each block, a bit for each frame whose address may have escaped before the block starts.
    fn captured_on_entry(&self, env: &Env, body: &Body) -> PrimaryMap<Block, u64> {
        let changes: PrimaryMap<Block, (u64, u64)> = (body.blocks.values())
            .map(|data| {
                data.insts.iter().fold((0, 0), |(begun, captured), &inst| {
                    let new = self.begun_by(body, inst);
                    (
                        begun | new,
                        captured & !new | self.captured_by(env, body, inst),
                    )
                })
            })
            .collect();
        let mut on_entry = table(body.blocks.len(), 0);
        let mut work: Vec<Block> = body.blocks.keys().rev().collect();
        while let Some(block) = work.pop() {
            let (begun, captured) = changes[block];
            let on_exit = on_entry[block] & !begun | captured;
            for edge in &body[block].edges {
                if on_exit & !on_entry[edge.target] != 0 {
                    on_entry[edge.target] |= on_exit;
                    work.push(edge.target);
                }
            }
        }
        on_entry
    }

    fn list(&self, env: &Env, body: &Body, block: Block, mut captured: u64) -> Vec<Event> {
        let mut events = Vec::new();
        // The frames whose latest events already read, or write, all cells: repeating them adds
        // nothing.
        let (mut all_read, mut all_written) = (0, 0);
        for &inst in &body[block].insts {
            let mut add = |action| events.push(Event { inst, action });
            let begun = self.begun_by(body, inst);
            captured = captured & !begun | self.captured_by(env, body, inst);
            if begun != 0 {
                let frame = begun.trailing_zeros() as usize;
                add(Action::Begin(self.cells_near(frame, Span::ALL)));
                (all_read, all_written) = (all_read & !begun, all_written & !begun);
                continue;
            }
            if let Some(cell) = self.cell_of(body, inst) {
                let index = self.cells.binary_search(&cell).expect("listed");
                add(match body[inst].op {
                    Op::Load(_) => Action::Load(index),
                    _ => Action::Store(index),
                });
                let others = !(1 << cell.frame);
                (all_read, all_written) = (all_read & others, all_written & others);
                continue;
            }
            self.addresses
                .for_each_reach(env, body, inst, |frame, reach| {
                    let (reads, writes) = match reach.captures {
                        true => (Span::ALL, Span::ALL),
                        false => (reach.reads, reach.writes),
                    };
                    let is_store = matches!(body[inst].op, Op::Store(_));
                    // Storing an address makes it escape, but does not access the bytes behind it.
                    if reach.captures
                        && (is_store
                            || body[inst].op.callee().is_none()
                                && !body.effects(env, inst).touches_memory())
                    {
                        return;
                    }
                    for (span, writes) in [(reads, false), (writes, true)] {
                        if !span.is_empty() {
                            add(Action::Use {
                                cells: self.cells_near(frame, span),
                                writes,
                                is_direct: self.is_given(body, inst, frame),
                            });
                        }
                    }
                });
            if captured == 0 {
                continue;
            }
            let effects = body.effects(env, inst);
            let found = captured & self.findable_by(body, inst, effects);
            let kinds = [
                (Effects::READS_MEMORY, &mut all_read, false),
                (Effects::WRITES_MEMORY, &mut all_written, true),
            ];
            for (effect, done, writes) in kinds {
                let roots = if effects.contains(effect) {
                    found & !*done
                } else {
                    0
                };
                *done |= roots;
                for frame in members(roots) {
                    let cells = self.cells_near(frame, Span::ALL);
                    add(Action::Use {
                        cells,
                        writes,
                        is_direct: false,
                    });
                }
            }
        }
        events
    }

    /// Whether `frame` is live at `inst`, and each operand that may point into it definitely does.
    fn is_given(&self, body: &Body, inst: Value, frame: usize) -> bool {
        let is_exact = |&value: &Value| {
            self.addresses[value]
                .exact()
                .is_some_and(|it| it.0 == frame)
        };
        let is_certain = |arg: &Value| {
            let is_indexed = matches!(body[*arg].op, Op::Int(IntOp::Add, _))
                && body.args(*arg).iter().any(is_exact);
            self.addresses[*arg].roots & 1 << frame == 0 || is_exact(arg) || is_indexed
        };
        let is_live = match body[inst].op {
            Op::Call(_, innermost) if innermost != Frame::ANY => {
                (body.frames_round(innermost)).any(|it| self.roots_of[it] & 1 << frame != 0)
            }
            _ => true,
        };
        is_live && body.args(inst).iter().all(is_certain)
    }

    /// A bit for each frame that `inst` could access through an escaped address.
    fn findable_by(&self, body: &Body, inst: Value, effects: Effects) -> u64 {
        match body[inst].op {
            _ if !effects.touches_memory() => 0,
            Op::Load(_) | Op::Store(_) => {
                let mut base = body.args(inst)[0];
                if let (Op::Int(IntOp::Add, _), &[inner, added]) = (body[base].op, body.args(base))
                    && body.bits(added).is_some()
                {
                    base = inner;
                }
                let is_elsewhere = matches!(body[base].op, Op::Const(_) | Op::Frame(_))
                    || body.params().contains(&base);
                if is_elsewhere { 0 } else { u64::MAX }
            }
            // A call can access only the frames that are live during it.
            Op::Call(_, innermost) if innermost != Frame::ANY => {
                let live = body.frames_round(innermost);
                live.fold(0, |roots, frame| roots | self.roots_of[frame])
            }
            Op::TailCall(_) => 0,
            _ => u64::MAX,
        }
    }
}

/// The access of a [`Action::Load`] or [`Action::Store`].
pub fn access_of(body: &Body, inst: Value) -> Access {
    match body[inst].op {
        Op::Load(access) | Op::Store(access) => access,
        op => unreachable!("{op:?} has no cell"),
    }
}
