//! Tail duplication: finds the short blocks that are worth a copy for some of their predecessors.
//!
//! - Where an edge decides the block's branch, the copy loses that branch. This is jump threading
//!   through blocks that have effects.
//! - A copy of a loop's header for the way in leaves the original as the latch. This is loop
//!   rotation, and saves a jump in each trip.

use super::duplicate::Duplicator;
use crate::ir::{Block, Body, Dominators, Op, Pred, Preds, Value, table};
use crate::simplify::decided_edge;

const MAX_INSTS: usize = 16;

pub struct Tail {
    /// They go to one block, and get a copy of it.
    edges: Vec<Pred>,
    /// How often the copy will run.
    runs: f32,
    /// How many branches or jumps less will run.
    pub saved: f32,
    pub insts: usize,
}

/// No two are of neighbouring blocks, so they can be copied together.
pub fn tails(body: &Body, pays: impl Fn(&Tail) -> bool) -> Vec<Tail> {
    if body.regions.len() > 1 {
        return Vec::new();
    }
    let preds = Preds::new(body);
    let dominators = Dominators::new(body, &preds);
    let mut is_touched = table(body.blocks.len(), false);
    let mut found = Vec::new();
    for block in body.blocks.keys().filter(|&it| is_copyable(body, it)) {
        let tail = match preds.is_loop_header(block) {
            true => rotation(body, &preds, &dominators, block),
            false => threading(body, &preds, block),
        };
        let sources = preds.of(block).iter().map(|it| it.block);
        let targets = body[block].edges.iter().map(|it| it.target);
        if let Some(tail) = tail.filter(|it| !is_touched[block] && pays(it)) {
            sources.chain(targets).for_each(|it| is_touched[it] = true);
            found.push(tail);
        }
    }
    found
}

/// Renumbers the blocks.
pub fn duplicate_tails(body: &mut Body, tails: &[Tail]) {
    let mut duplicator = Duplicator::default();
    for tail in tails {
        duplicator.split_off(body, &tail.edges, tail.runs);
    }
    duplicator.finish(body);
}

/// A call may yet be inlined, which would then cost twice.
fn is_copyable(body: &Body, block: Block) -> bool {
    let is_plain = |&inst: &Value| !matches!(body[inst].op, Op::Call(..) | Op::Frame(_));
    body.is_hot(block)
        && body.terminator_op(block) == Op::Branch
        && body[block].insts.len() <= MAX_INSTS
        && body[block].insts.iter().all(is_plain)
}

fn threading(body: &Body, preds: &Preds, block: Block) -> Option<Tail> {
    let edges = preds.of(block).iter().copied();
    let decided = edges.filter(|&it| preds.of(block).len() > 1 && decided_edge(body, it).is_some());
    let edge = decided.max_by(|&a, &b| body.edge_runs(a).total_cmp(&body.edge_runs(b)))?;
    let runs = body.edge_runs(edge);
    Some(Tail {
        edges: vec![edge],
        runs,
        saved: 2.0 * runs,
        insts: body[block].insts.len() - 1,
    })
}

/// One arm of the header must be the only way to the back edges: it becomes the new header.
fn rotation(body: &Body, preds: &Preds, dominators: &Dominators, header: Block) -> Option<Tail> {
    let (entries, back): (Vec<Pred>, Vec<Pred>) =
        preds.of(header).iter().partition(|it| it.block < header);
    let mut arms = body[header].edges.iter().map(|it| it.target);
    arms.find(|&arm| {
        preds.of(arm).len() == 1 && back.iter().all(|it| dominators.dominates(arm, it.block))
    })?;
    let runs = |edges: &[Pred]| edges.iter().map(|&it| body.edge_runs(it)).sum::<f32>();
    let jumps = back
        .into_iter()
        .filter(|it| body.terminator_op(it.block) == Op::Jump);
    Some(Tail {
        runs: runs(&entries),
        saved: runs(&Vec::from_iter(jumps)),
        insts: body[header].insts.len() + 1,
        edges: entries,
    })
    .filter(|it| it.saved > it.runs)
}
