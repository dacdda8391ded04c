//! Static block frequency estimation, from the shape of the CFG and from branch hints.

use cranelift_entity::PrimaryMap;

use crate::ir::{Block, Body, Dominators, Loops, Op, Preds, table};

/// The assumed trip count of a loop.
const LOOP_FACTOR: f64 = 8.0;
/// Loops nested deeper than this add no further factor.
const MAX_LOOP_DEPTH: u32 = 3;
/// For a path that a hint calls unlikely.
const UNLIKELY: f64 = 1.0 / 32.0;
/// For a path that can only end in a trap or a throw.
const DOOMED: f64 = 1.0 / 1024.0;

pub struct Heat {
    pub loops: Loops,
    /// For each block, the product of the probabilities of the branches that guard it.
    reach: PrimaryMap<Block, f64>,
    /// How many branches guard each block.
    branches: PrimaryMap<Block, u32>,
    doomed: PrimaryMap<Block, bool>,
}

impl Heat {
    pub fn new(body: &Body, branch_factor: f64) -> Self {
        let preds = Preds::new(body);
        let dominators = Dominators::new(body, &preds);
        let mut doomed = table(body.blocks.len(), false);
        for (block, data) in body.blocks.iter().rev() {
            doomed[block] = !matches!(body.terminator_op(block), Op::Return | Op::TailCall(_))
                && data
                    .edges
                    .iter()
                    .all(|edge| edge.target > block && doomed[edge.target]);
        }
        let mut reach = table(body.blocks.len(), 1.0);
        let mut branches = table(body.blocks.len(), 0);
        for block in body.blocks.keys().skip(1) {
            // Start from the immediate dominator, so that a merge block has the frequency from
            // before the branch.
            let parent = dominators.parent(block);
            (reach[block], branches[block]) = (reach[parent], branches[parent]);
            let mut forward = preds.of(block).iter().filter(|pred| pred.block < block);
            let (Some(pred), None) = (forward.next(), forward.next()) else {
                continue;
            };
            let terminator = &body[body.terminator(parent)];
            let mut others = body[parent]
                .edges
                .iter()
                .filter(|edge| edge.target != block);
            match (terminator.op, terminator.note.hint) {
                (Op::Try, _) if pred.edge > 0 => reach[block] *= DOOMED,
                (_, Some(first_is_likely)) if first_is_likely != (pred.edge == 0) => {
                    reach[block] *= UNLIKELY
                }
                (Op::Branch | Op::Switch(_), None)
                    if others.any(|edge| edge.target > parent && !doomed[edge.target]) =>
                {
                    reach[block] /= 1.0 + branch_factor;
                }
                _ => continue,
            }
            branches[block] += 1;
        }
        Self {
            loops: Loops::new(body, &preds),
            reach,
            branches,
            doomed,
        }
    }

    pub fn frequency(&self, block: Block) -> f64 {
        let turns: f64 = (0..self.loops.depth(block).min(MAX_LOOP_DEPTH))
            .map(|_| LOOP_FACTOR)
            .product();
        self.reach[block] * turns * if self.doomed[block] { DOOMED } else { 1.0 }
    }

    /// Whether the block is outside every branch and loop.
    pub fn is_unconditional(&self, block: Block) -> bool {
        self.branches[block] == 0 && self.loops.depth(block) == 0
    }
}
