//! Turns a profile's counts into branch hints.

use crate::ir::{Block, Body, Dominators, Loops, Op, Preds, table};
use crate::profile::FuncCounts;

/// A branch gets a hint if one side is taken this many times as often as the other.
const HINT_ODDS: u64 = 32;
/// Fewer executions are too small a sample for a hint.
const MIN_HINTED_RUNS: u64 = 100;
/// Bounds the search from an edge that leaves many loops.
const MAX_LOOPS_LEFT: usize = 64;

/// `body` must be newly lifted. Branch hints from the input are kept.
///
/// Engines treat all that lies behind an unlikely edge as cold. So a loop's usual exit gets no hint,
/// however many trips come before it.
pub fn add_hints(body: &mut Body, counts: &FuncCounts) {
    let preds = Preds::new(body);
    let (loops, dominators) = (Loops::new(body, &preds), Dominators::new(body, &preds));
    // For each block, the nearest dominator that is in fewer loops.
    let mut outer = table(body.blocks.len(), Block::ENTRY);
    for block in body.blocks.keys().skip(1) {
        let mut above = dominators.parent(block);
        while loops.depth(above) >= loops.depth(block) && loops.depth(above) > 0 {
            above = outer[above];
        }
        outer[block] = above;
    }
    let outside_loop = |block: Block, depth: u32| {
        let outward = std::iter::successors(Some(block), |&it| Some(outer[it]));
        outward
            .take(MAX_LOOPS_LEFT)
            .find(|&it| loops.depth(it) <= depth)
    };
    for block in body.blocks.keys() {
        let branch = body.terminator(block);
        let (Op::Branch, Some((taken, skipped))) =
            (body[branch].op, counts.branch(body[branch].loc))
        else {
            continue;
        };
        let (usual, rare) = (taken.max(skipped), taken.min(skipped));
        if usual < MIN_HINTED_RUNS || usual / HINT_ODDS < rare {
            continue;
        }
        let target = body[block].edges[usize::from(taken > skipped)].target;
        let depth = loops.depth(target) - u32::from(target > block && preds.is_loop_header(target));
        let arrivals =
            outside_loop(block, depth).map_or(0, |it| counts.runs(body[body.terminator(it)].loc));
        if arrivals / HINT_ODDS >= rare {
            body[branch].note.hint.get_or_insert(taken > skipped);
        }
    }
}
