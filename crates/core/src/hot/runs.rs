//! Sets each block's frequency, `runs`, from a profile or from a static estimate.

use crate::analysis::Heat;
use crate::ir::{Body, Op};
use crate::profile::FuncCounts;

/// A branch gets a hint if one side is taken this many times as often as the other.
const HINT_ODDS: u64 = 32;
/// Fewer executions are too small a sample for a hint.
const MIN_HINTED_RUNS: u64 = 100;

pub fn estimate_runs(body: &mut Body, branch_factor: f64) {
    let heat = Heat::new(body, branch_factor);
    for (block, data) in body.blocks.iter_mut() {
        data.runs = heat.frequency(block) as f32;
    }
}

/// `body` must be newly lifted. Branch hints from the input are kept.
pub fn record_runs(body: &mut Body, counts: &FuncCounts, adds_hints: bool) {
    for block in body.blocks.keys() {
        let first = body[block].insts[0];
        body[block].runs = (counts.runs(body[first].loc) as f64 / counts.entries() as f64) as f32;
        let last = body.terminator(block);
        let last = &mut body[last];
        if adds_hints
            && last.op == Op::Branch
            && let Some((taken, skipped)) = counts.branch(last.loc)
            && taken.max(skipped) >= MIN_HINTED_RUNS
            && taken.max(skipped) / HINT_ODDS >= taken.min(skipped)
        {
            last.note.hint.get_or_insert(taken > skipped);
        }
    }
}
