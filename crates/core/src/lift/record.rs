//! Records, during lifting, which SSA value each variable location of the input's debug info holds:
//! locals, operand-stack entries and frame cells.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::StackFrame;
use crate::ir::trace::{Bound, Kind, Node, Place, Positions, Storage, Trace};
use crate::ir::{Block, Body, Dominators, Op, Preds, Resolved, Value, loop_ends, table};

/// Every enclosing construct rebinds what an inner one writes, which can be quadratic. Past this
/// much work per instruction, the function's variables are dropped from the debug info.
const STEPS_PER_INST: usize = 200;

/// The storage locations of one function that hold source variables.
#[derive(Default)]
pub struct Watched {
    pub locals: FxHashSet<u32>,
    /// Operand-stack indices, each with the range of input offsets where it holds a variable.
    /// Sorted.
    pub stack: Vec<(Range<u32>, u32)>,
    pub frame: Option<StackFrame>,
}

pub struct Recorder<'a> {
    positions: Arc<dyn Positions>,
    start: u32,
    watched: Option<&'a Watched>,
    /// The watched stack entries whose range has not started. `active` has the current ones, as
    /// (end offset, stack index).
    waiting: &'a [(Range<u32>, u32)],
    active: Vec<(u32, u32)>,
    on_stack: FxHashMap<u32, (Block, Option<Value>)>,
    /// In the order of blocks and offsets.
    writes: Vec<Write>,
}

#[derive(Clone, Copy)]
struct Write {
    block: Block,
    /// The first offset at which the storage location holds the value.
    from: u32,
    storage: Storage,
    holds: Bound,
    /// Whether this is a load, which reveals the contents without changing them.
    is_reading: bool,
}

impl<'a> Recorder<'a> {
    /// `body` has only its parameters so far. `start` is the function's offset in the input.
    pub fn new(
        positions: Arc<dyn Positions>,
        watched: Option<&'a Watched>,
        start: u32,
        body: &Body,
    ) -> Self {
        let mut recorder = Self {
            positions,
            start,
            watched,
            waiting: watched.map_or(&[], |it| &it.stack),
            active: Vec::new(),
            on_stack: FxHashMap::default(),
            writes: Vec::new(),
        };
        for (local, &param) in (0..).zip(body.params()) {
            recorder.set_local(Block::ENTRY, recorder.start, local, param);
        }
        recorder
    }

    pub fn set_local(&mut self, block: Block, loc: u32, local: u32, value: Value) {
        if self.watched.is_some_and(|it| it.locals.contains(&local)) {
            self.writes.push(Write {
                block,
                from: loc + 1,
                storage: Storage::Local(local),
                holds: Bound::Value(value),
                is_reading: false,
            });
        }
    }

    /// `stack` is the operand stack before the operator at `loc`.
    pub fn see_stack(&mut self, block: Block, loc: u32, stack: &[Value]) {
        while let [(range, index), rest @ ..] = self.waiting
            && range.start <= loc
        {
            self.active.push((range.end, *index));
            self.waiting = rest;
        }
        self.active.retain(|&(end, _)| loc < end);
        for &(_, index) in &self.active {
            let value = stack.get(index as usize).copied();
            if self.on_stack.insert(index, (block, value)) != Some((block, value)) {
                self.writes.push(Write {
                    block,
                    from: loc,
                    storage: Storage::Stack(index),
                    holds: value.map_or(Bound::Gone, Bound::Value),
                    is_reading: false,
                });
            }
        }
    }

    /// Attaches the trace to `body`, after SSA construction.
    pub fn finish(mut self, body: &mut Body, wasm: &[u8], mut resolved: Resolved) {
        for write in &mut self.writes {
            if let Bound::Value(value) = write.holds {
                write.holds = Bound::of(body, resolved.value(value));
            }
        }
        self.add_cells(body, wasm);
        let bound = (!self.writes.is_empty()).then(|| self.bind(body, &resolved));
        let trace = bound.flatten().unwrap_or_else(|| {
            let mut trace = Trace::new(&self.positions);
            let node = Node::ROOT;
            trace.places = (body.insts.values().map(|it| Place { loc: it.loc, node })).collect();
            trace
        });
        body.trace = Some(Box::new(trace));
    }

    fn add_cells(&mut self, body: &Body, wasm: &[u8]) {
        let Some(frame) = self.watched.and_then(|it| it.frame.as_ref()) else {
            return;
        };
        let of_base = (self.writes.iter()).filter(|it| it.storage == Storage::Local(frame.base));
        let written = of_base.filter_map(|it| match it.holds {
            Bound::Value(value) => Some(value),
            _ => None,
        });
        let touches = frame.follow(body, wasm, written);
        self.writes.extend(touches.into_iter().map(|touch| Write {
            block: touch.block,
            from: touch.from,
            storage: Storage::Cell(touch.cell),
            holds: touch.holds,
            is_reading: touch.is_reading,
        }));
        self.writes.sort_by_key(|write| (write.block, write.from));
    }

    fn bind(&self, body: &Body, resolved: &Resolved) -> Option<Trace> {
        let preds = Preds::new(body);
        let dominators = Dominators::new(body, &preds);
        let loop_end = loop_ends(body);
        let params: FxHashMap<(u32, Block), Value> = (resolved.merges.iter())
            .map(|&(local, block, param)| ((local, block), param))
            .collect();
        let mut trace = Trace::new(&self.positions);
        let mut on_exit: PrimaryMap<Block, Node> = table(body.blocks.len(), Node::ROOT);
        let mut steps = body.insts.len() * STEPS_PER_INST;
        let mut writes = self.writes.iter().peekable();
        let mut readings = FxHashSet::default();
        for (block, data) in body.blocks.iter() {
            let mut node = on_exit[dominators.parent(block)];
            let (mut changed, mut seen) = (Vec::new(), FxHashSet::default());
            // The blocks whose writes reach this one without a forward edge: the body of its loop,
            // or of the try that it handles.
            let mut unseen = block.0..loop_end[block];
            let mut unmerged = Bound::Gone;
            for pred in preds.of(block).iter().filter(|pred| pred.block < block) {
                if pred.edge > 0 && body.terminator_op(pred.block) == Op::Try {
                    (unseen, unmerged) = (pred.block.0 + 1..block.0, Bound::Lost);
                }
                let mut below = on_exit[pred.block];
                while below != node && seen.insert(below) {
                    if let Kind::Bind { storage, .. } = trace.nodes[below].kind
                        && !readings.contains(&below)
                    {
                        changed.push(storage);
                    }
                    below = trace.nodes[below].parent;
                }
            }
            let unseen = self.writes_in(unseen);
            steps = steps.checked_sub(seen.len() + unseen.len())?;
            changed.extend(
                unseen
                    .iter()
                    .filter(|it| !it.is_reading)
                    .map(|it| it.storage),
            );
            changed.sort_unstable();
            changed.dedup();
            for storage in changed {
                let to = match storage {
                    Storage::Local(local) => {
                        let param = params.get(&(local, block));
                        param.map_or(unmerged, |&param| Bound::Value(param))
                    }
                    // Unknown until the next load of the cell.
                    Storage::Cell(_) => Bound::Lost,
                    // Each block binds its stack entries anew.
                    Storage::Stack(_) => continue,
                };
                let loc = self.start;
                node = trace.add(node, Kind::Bind { storage, to, loc });
            }
            for &inst in &data.insts {
                let loc = body[inst].loc;
                while let Some(write) = writes.next_if(|it| (it.block, it.from) <= (block, loc)) {
                    let (storage, to, loc) = (write.storage, write.holds, self.start);
                    node = trace.add(node, Kind::Bind { storage, to, loc });
                    readings.extend(write.is_reading.then_some(node));
                }
                trace.set_place(inst, Place { loc, node });
            }
            on_exit[block] = node;
        }
        Some(trace)
    }

    fn writes_in(&self, blocks: Range<u32>) -> &[Write] {
        let from = |block: u32| self.writes.partition_point(|it| it.block.0 < block);
        &self.writes[from(blocks.start)..from(blocks.end.max(blocks.start))]
    }
}
