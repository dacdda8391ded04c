//! Promotes a frame cell (the byte range of an access) to a register on hot paths, even though cold
//! paths need it in memory.
//!
//! This pass only adds accesses that change nothing: a load and a store of the cell before each
//! cold use, and a load after each use that may write. Forwarding and dead store elimination then
//! remove the hot accesses.
//!
//! A dead hot store would be kept if it overwrote data that a cold use left in memory, since it
//! might be wiping a secret (see `wipes.rs`). So after such a use, the cell is zeroed and its value
//! stored again.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::events::{Action, Events, access_of};
use super::pieces::Pieces;
use crate::ir::{Access, Block, Body, Op, Value, Values};

/// The removed accesses must run this many times as often as the added ones.
const MIN_GAIN: f32 = 3.0;
/// How many more accesses may be added than are removed.
const MAX_ADDED: usize = 3;

#[derive(Clone, Default)]
struct Tally {
    runs: f32,
    insts: Vec<Value>,
}

impl Tally {
    fn add(&mut self, inst: Value, runs: f32) {
        if self.insts.last() != Some(&inst) {
            self.insts.push(inst);
            self.runs += runs;
        }
    }

    fn is_worth_trading_for(&self, body: &Body, others: &Self) -> bool {
        self.runs >= body.hot_runs
            && self.runs > MIN_GAIN * others.runs
            && others.insts.len() <= self.insts.len() + MAX_ADDED
    }
}

#[derive(Clone, Default)]
struct Traffic {
    loads: Tally,
    stores: Tally,
    /// The other instructions that may access the cell. `writers` are those that may write it.
    uses: Tally,
    writers: Tally,
    /// It may be accessed through an escaped or uncertain address, at a point where the frame may
    /// not be live.
    is_exposed: bool,
}

/// Adds the accesses around cold uses. Returns whether it added any.
pub fn bracket_cold_uses(body: &mut Body, events: &Events<'_>) -> bool {
    let mut before: FxHashMap<Value, Vec<(Value, Access)>> = FxHashMap::default();
    let (mut after, mut cleared) = (before.clone(), before.clone());
    let earliest = earliest_reachable(body);
    let blocks = body.defining_blocks();
    for (cell, traffic) in events.cells.iter().zip(traffic(body, events)) {
        let Some(&example) = traffic
            .loads
            .insts
            .iter()
            .chain(&traffic.stores.insts)
            .next()
        else {
            continue;
        };
        if traffic.is_exposed
            || !traffic.loads.is_worth_trading_for(body, &traffic.writers)
                && !traffic.loads.insts.is_empty()
        {
            continue;
        }
        let load = Access::load(access_of(body, example).ty(), cell.bytes, cell.offset);
        let entry = (events.frames[cell.frame], load);
        let stores_back = traffic.stores.is_worth_trading_for(body, &traffic.uses);
        if stores_back {
            (traffic.uses.insts.iter())
                .for_each(|&inst| before.entry(inst).or_default().push(entry));
            let last_store = traffic.stores.insts.last().map(|&it| blocks[it]);
            let leads_to_store = |&&inst: &&Value| {
                let block = blocks[inst];
                body.terminator_op(block) != Op::Unreachable && Some(earliest[block]) <= last_store
            };
            (traffic.uses.insts.iter().filter(leads_to_store))
                .for_each(|&inst| cleared.entry(inst).or_default().push(entry));
        }
        if stores_back || !traffic.loads.insts.is_empty() {
            (traffic.writers.insts.iter())
                .for_each(|&inst| after.entry(inst).or_default().push(entry));
        }
    }
    if before.is_empty() && after.is_empty() {
        return false;
    }
    for block in body.blocks.keys() {
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            let mut out = Pieces {
                body,
                insts: &mut insts,
                origin: inst,
            };
            for &(frame, load) in before.get(&inst).into_iter().flatten() {
                let value = out.load(load, frame, true);
                out.store(load.as_store(), frame, value, true);
            }
            out.insts.push(inst);
            for &(frame, load) in after.get(&inst).into_iter().flatten() {
                out.load(load, frame, true);
            }
            for &(frame, load) in cleared.get(&inst).into_iter().flatten() {
                let (value, zero) = (out.load(load, frame, true), out.body.zero(load.ty()));
                out.store(load.as_store(), frame, zero, true);
                out.store(load.as_store(), frame, value, true);
            }
        }
        body[block].insts = insts;
    }
    true
}

/// For each block, approximately the lowest-numbered block reachable from it.
fn earliest_reachable(body: &Body) -> PrimaryMap<Block, Block> {
    let mut earliest: PrimaryMap<Block, Block> = body.blocks.keys().collect();
    for (block, data) in body.blocks.iter().rev() {
        let reached = data.edges.iter().map(|edge| earliest[edge.target]);
        earliest[block] = reached.fold(block, Block::min);
    }
    earliest
}

fn traffic(body: &Body, events: &Events<'_>) -> Vec<Traffic> {
    let mut all = vec![Traffic::default(); events.cells.len()];
    for (block, listed) in events.of.iter() {
        let runs = body[block].runs;
        // A block that ends in a trap needs no reload afterwards.
        let is_last = body.terminator_op(block) == Op::Unreachable;
        for event in listed {
            let note_use = |traffic: &mut Traffic, writes: bool| {
                traffic.uses.add(event.inst, runs);
                if writes && !is_last {
                    traffic.writers.add(event.inst, runs);
                }
            };
            match event.action {
                Action::Begin(_) => {}
                Action::Load(cell) | Action::Store(cell) => {
                    let is_store = matches!(event.action, Action::Store(_));
                    let own = &mut all[cell];
                    if is_store {
                        &mut own.stores
                    } else {
                        &mut own.loads
                    }
                    .add(event.inst, runs);
                    for other in events.overlapping(cell).filter(|&other| other != cell) {
                        if !(is_store && events.cells[cell].covers(events.cells[other])) {
                            note_use(&mut all[other], is_store);
                        }
                    }
                }
                Action::Use {
                    ref cells,
                    writes,
                    is_direct,
                } => {
                    for traffic in &mut all[cells.clone()] {
                        let is_covered = traffic.uses.insts.last() == Some(&event.inst);
                        traffic.is_exposed |= !(is_direct || is_covered && is_last)
                            || matches!(body[event.inst].op, Op::TailCall(_) | Op::Return);
                        note_use(traffic, writes);
                    }
                }
            }
        }
    }
    all
}
