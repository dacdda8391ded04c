//! Full loop unrolling: replaces a loop of known trip count with one copy of its blocks per
//! iteration.

use rustc_hash::FxHashMap;

use super::trips::{CountedLoop, Known, Trip, taken_edge};
use crate::ir::{Block, Body, Edge, IntOp, Op, Region, Value, Values, Variables, Width};

/// `loops` must be in block order. Renumbers the blocks.
pub fn unroll(body: &mut Body, loops: &[CountedLoop]) {
    let mut originals = FxHashMap::default();
    // Backwards, since a loop's entry edge may be the exit edge of an earlier loop.
    for counted in loops.iter().rev() {
        body[counted.entry].target = Block(body.blocks.len() as u32);
        for (index, trip) in counted.trips.iter().enumerate() {
            let is_last = index + 1 == counted.trips.len();
            copy_trip(body, counted, trip, is_last, &mut originals);
        }
    }
    body.restore_order();
    rejoin(body, &originals);
}

/// Appends the blocks of one iteration. Its back edge goes to the block that will be added next.
fn copy_trip(
    body: &mut Body,
    counted: &CountedLoop,
    trip: &Trip,
    is_last: bool,
    originals: &mut FxHashMap<Value, Value>,
) {
    let first = body.blocks.len();
    let target_of = |old: Block| match counted.blocks.binary_search(&old) {
        // The last iteration's back edge is unreachable.
        Ok(0) if is_last => old,
        Ok(0) => Block((first + counted.blocks.len()) as u32),
        Ok(place) => Block((first + place) as u32),
        Err(_) => old,
    };
    let mut copies: FxHashMap<Value, Value> = FxHashMap::default();
    for &old in &counted.blocks {
        let data = body[old].clone();
        let block = body.add_block(Region::ROOT);
        body[block].runs = data.runs / counted.trips.len() as f32;
        for &param in &data.params {
            let copy = body.add_param(block, body.ty(param));
            originals.insert(copy, param);
            copies.insert(param, spell(body, block, param, trip).unwrap_or(copy));
        }
        let copied = |copies: &FxHashMap<Value, Value>, values: &[Value]| -> Values {
            values
                .iter()
                .map(|it| *copies.get(it).unwrap_or(it))
                .collect()
        };
        for &inst in &data.insts {
            let (args, types) = (copied(&copies, body.args(inst)), body.result_types(inst));
            let copy = body.append(block, body[inst].op, &args, &types);
            (body[copy].note, body[copy].loc) = (body[inst].note, body[inst].loc);
            for (result, new) in body.results(inst).zip(body.results(copy)) {
                originals.insert(new, result);
                copies.insert(result, new);
            }
        }
        let edge = |old: &Edge| Edge {
            target: target_of(old.target),
            args: copied(&copies, &old.args),
        };
        match taken_edge(body, trip, old) {
            Some(taken) => body.replace_with_jump(block, edge(&data.edges[taken])),
            None => body[block].edges = data.edges.iter().map(edge).collect(),
        }
    }
}

/// Rewrites an induction variable as its base plus a constant, so that it does not depend on
/// earlier iterations.
fn spell(body: &mut Body, block: Block, param: Value, trip: &Trip) -> Option<Value> {
    let (&Known { base, bits }, width) = trip.get(&param).zip(Width::of(body.ty(param)))?;
    let args = [base?, body.int(width, bits)];
    let sum = body.append(block, Op::Int(IntOp::Add, width), &args, &[width.ty()]);
    body[sum].loc = body[base?].loc;
    Some(sum)
}

/// Repairs SSA: a use after the loop gets the value from whichever iteration exited.
fn rejoin(body: &mut Body, originals: &FxHashMap<Value, Value>) {
    let gone: rustc_hash::FxHashSet<Value> = originals.values().copied().collect();
    let mut variables = Variables::default();
    for block in body.blocks.keys() {
        let results = body[block]
            .insts
            .iter()
            .flat_map(|&inst| body.results(inst));
        for value in body[block].params.iter().copied().chain(results) {
            if let Some(original) = originals.get(&value) {
                variables.write(original.0, block, value);
            }
        }
        variables.read_uses(body, block, |value| gone.contains(&value));
    }
    variables.resolve(body, |_, _, before| before);
}
