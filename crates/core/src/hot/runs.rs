//! Sets each block's frequency, `runs`, from a profile or from a static estimate.

use crate::analysis::Heat;
use crate::ir::{Body, Note, Op};
use crate::profile::FuncCounts;

pub fn estimate_runs(body: &mut Body, branch_factor: f64) {
    let heat = Heat::new(body, branch_factor);
    for (block, data) in body.blocks.iter_mut() {
        data.runs = heat.frequency(block) as f32;
    }
}

/// `body` must be newly lifted.
pub fn record_runs(body: &mut Body, counts: &FuncCounts) {
    for block in body.blocks.keys() {
        let first = body[block].insts[0];
        body[block].runs = (counts.runs(body[first].loc) as f64 / counts.entries() as f64) as f32;
        let last = body.terminator(block);
        if let (Op::Branch, Some((taken, skipped))) = (body[last].op, counts.branch(body[last].loc))
        {
            body[last].note.bias = Note::bias_of(taken, skipped);
        }
    }
}
