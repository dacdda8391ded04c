//! Full loop unrolling: replaces a loop of known trip count with one copy of its blocks per
//! iteration.

use super::duplicate::{Copies, Duplicator};
use super::trips::{CountedLoop, Known, Trip, taken_edge};
use crate::ir::{Block, Body, IntOp, Op, Value, Width};

/// `loops` must be in block order. Renumbers the blocks.
pub fn unroll(body: &mut Body, loops: &[CountedLoop]) {
    let mut duplicator = Duplicator::default();
    // Backwards, since a loop's entry edge may be the exit edge of an earlier loop.
    for counted in loops.iter().rev() {
        body[counted.entry].target = Block(body.blocks.len() as u32);
        for (index, trip) in counted.trips.iter().enumerate() {
            let is_last = index + 1 == counted.trips.len();
            copy_trip(body, counted, trip, is_last, &mut duplicator);
        }
    }
    duplicator.finish(body);
}

/// Appends the blocks of one iteration. Its back edge goes to the block that will be added next.
fn copy_trip(
    body: &mut Body,
    counted: &CountedLoop,
    trip: &Trip,
    is_last: bool,
    duplicator: &mut Duplicator,
) {
    let first = body.blocks.len();
    let target_of = |old: Block| match counted.blocks.binary_search(&old) {
        // The last iteration's back edge is unreachable.
        Ok(0) if is_last => old,
        Ok(0) => Block((first + counted.blocks.len()) as u32),
        Ok(place) => Block((first + place) as u32),
        Err(_) => old,
    };
    let mut copies = Copies::default();
    for &old in &counted.blocks {
        let block = duplicator.begin(body, old, &mut copies);
        body[block].runs = body[old].runs / counted.trips.len() as f32;
        for param in body[old].params.clone() {
            copies.extend(spell(body, block, param, trip).map(|sum| (param, sum)));
        }
        duplicator.fill(body, old, block, &mut copies);
        for edge in &mut body[block].edges {
            edge.target = target_of(edge.target);
        }
        if let Some(taken) = taken_edge(body, trip, old) {
            body.replace_with_jump(block, body[block].edges[taken].clone());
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
