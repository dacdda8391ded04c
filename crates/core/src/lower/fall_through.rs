//! Decides which side of a hot branch should run on without a jump in the engine's machine code.
//!
//! Optimizing compilers such as Cranelift order blocks by a depth-first search, and not as the
//! module does. The side on which the condition is zero ends up next to the branch, and the other
//! after everything that it does not lead to. So the usual side belongs in an `else`, or after a
//! `br_if`. That also keeps a loop's exit from landing in the middle of the loop.

use crate::ir::{Block, Body, Op, Preds};

/// In the units of `Note::bias`: about 3 to 2.
const MIN_BIAS: u8 = 2;
/// About 5 to 2, where it costs bytes.
const MIN_DETOUR_BIAS: u8 = 5;

/// The usual target of a hot branch, and the other.
pub fn usual_and_rare(body: &Body, block: Block) -> Option<(Block, Block)> {
    let branch = &body[body.terminator(block)];
    let bias = branch.note.bias;
    (branch.op == Op::Branch && body.grows_for_speed(block) && bias.unsigned_abs() >= MIN_BIAS)
        .then(|| {
            let target = |edge: bool| body[block].edges[usize::from(edge)].target;
            (target(bias < 0), target(bias > 0))
        })
}

/// Whether `block` should branch to `target` with a `br_if`, since an `if` would hold the usual
/// side. That does no harm if the usual side leads to `target`, and so must come first anyway.
pub fn shuns_if(body: &Body, preds: &Preds, block: Block, target: Block) -> bool {
    usual_and_rare(body, block).is_some_and(|(_, rare)| rare == target)
        && (preds.of(target).get(1)).is_none_or(|pred| pred.block >= target)
}

/// If a `br_if` at the end of `block` would lead forward to the usual side, that side. It is better
/// reached from an `else`.
pub fn detour(body: &Body, block: Block) -> Option<Block> {
    const MAX_JUMPS: usize = 4;
    let (usual, rare) = usual_and_rare(body, block)?;
    let jump = |&from: &Block| match &body[from].edges[..] {
        [edge] => Some(edge.target),
        _ => None,
    };
    let mut onward = std::iter::successors(Some(rare), jump).take(MAX_JUMPS + 1);
    let bias = body[body.terminator(block)].note.bias;
    // Engines move a block that traps out of the way by themselves.
    (bias.unsigned_abs() >= MIN_DETOUR_BIAS
        && rare.0 == block.0 + 1
        && usual > rare
        && body.terminator_op(rare) != Op::Unreachable
        && !onward.any(|it| it == usual))
    .then_some(usual)
}
