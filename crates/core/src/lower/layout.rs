//! Chooses the order of the blocks.
//!
//! Any preorder of the dominator tree with siblings in topological order can be expressed in
//! structured control flow. A try region must be contiguous, so a block outside it whose immediate
//! dominator is inside becomes a child of the block that opens the try.

use cranelift_entity::PrimaryMap;

use super::edges::is_plain_exit;
use super::fall_through::usual_and_rare;
use crate::ir::{Block, Body, Dominators, Env, Op, Preds, Region, Value, table};

/// The block order, without unreachable blocks. Blocks that are just a bare `return` come last.
pub fn order(env: &Env, body: &Body, uses: &PrimaryMap<Value, u32>) -> Vec<Block> {
    if body.blocks.len() == 1 {
        return vec![Block::ENTRY];
    }
    let preds = Preds::new(body);
    let (exits, placed): (Vec<Block>, Vec<Block>) = (body.blocks.keys().skip(1))
        .filter(|&block| !preds.of(block).is_empty())
        .partition(|&block| is_plain_exit(body, &preds, block));
    let parents = parents(body, &preds, &placed);
    let next_merge = next_merges(body, &preds, &parents, &placed);
    let weights = (env.goal.is_compressed()).then(|| subtree_sizes(body, &parents, &placed));
    // Each block's children, as linked lists in ascending order.
    let mut first_child: PrimaryMap<Block, Option<Block>> = table(body.blocks.len(), None);
    let mut next_sibling: PrimaryMap<Block, Option<Block>> = table(body.blocks.len(), None);
    for &block in placed.iter().rev() {
        next_sibling[block] = first_child[parents[block]].replace(block);
    }

    let mut order = Vec::with_capacity(body.blocks.len());
    let mut work = vec![Block::ENTRY];
    while let Some(block) = work.pop() {
        order.push(block);
        let own = std::iter::successors(first_child[block], |&it| next_sibling[it]);
        let targets = body[block].edges.iter().map(|edge| edge.target);
        // The children that must, or had best, come straight after this block.
        let mut leading: smallvec::SmallVec<[Block; 2]> = match body.terminator_op(block) {
            Op::Try => targets
                .filter(|&it| body[it].region != body[block].region)
                .collect(),
            Op::Branch => {
                let is_private = |it: Block| {
                    preds
                        .of(it)
                        .iter()
                        .filter(|pred| pred.block < it)
                        .take(2)
                        .count()
                        == 1
                };
                targets
                    .filter(|&it| {
                        it > block && own.clone().any(|child| child == it) && is_private(it)
                    })
                    .collect()
            }
            _ => Default::default(),
        };
        if let (Op::Branch, &[then, otherwise]) = (body.terminator_op(block), &leading[..]) {
            let condition = body.args(body.terminator(block))[0];
            let inverts_freely = body[condition].op.negated().is_some() && uses[condition] == 1;
            // The arm that flows into the nearer merge block goes second, where it falls through.
            let cost = |first: Block, second: Block| match next_merge[first] < next_merge[second] {
                true if next_merge[first] == RETURNS => 1,
                true => 3,
                false => 0,
            };
            let swapped = cost(otherwise, then) + if inverts_freely { 0 } else { 2 };
            let is_shorter_swapped = match &weights {
                // One rule for every branch compresses better, even where it costs an `eqz`: first the
                // arm that leaves farthest, and else the smaller one.
                Some(weights) => {
                    (next_merge[then], weights[otherwise]) < (next_merge[otherwise], weights[then])
                }
                None => (swapped, otherwise) < (cost(then, otherwise), then),
            };
            let rare = usual_and_rare(body, block).map(|it| it.1);
            if rare.map_or(is_shorter_swapped, |it| it == otherwise) {
                leading.swap(0, 1);
            }
        }
        let first_pushed = work.len();
        work.extend(
            leading
                .iter()
                .copied()
                .chain(own.filter(|child| !leading.contains(child))),
        );
        work[first_pushed..].reverse();
    }
    order.extend(exits);
    order
}

fn parents(body: &Body, preds: &Preds, placed: &[Block]) -> PrimaryMap<Block, Block> {
    let dominators = Dominators::new(body, preds);
    let mut heads: PrimaryMap<Region, Block> = table(body.regions.len(), Block::ENTRY);
    let mut parents = table(body.blocks.len(), Block::ENTRY);
    for &block in placed {
        let (region, mut parent) = (body[block].region, dominators.parent(block));
        if preds.is_entry(body, block) && region != body[parent].region {
            heads[region] = parent;
        } else {
            while body[parent].region != region {
                parent = heads[body[parent].region];
            }
        }
        parents[block] = parent;
    }
    parents
}

/// The number of instructions in each block's subtree.
fn subtree_sizes(
    body: &Body,
    parents: &PrimaryMap<Block, Block>,
    placed: &[Block],
) -> PrimaryMap<Block, usize> {
    let mut sizes = table(body.blocks.len(), 0);
    for &block in placed.iter().rev() {
        sizes[block] += body[block].insts.len();
        sizes[parents[block]] += sizes[block];
    }
    sizes
}

const RETURNS: u32 = u32::MAX - 1;
const NEVER_LEAVES: u32 = u32::MAX;

/// For each dominator subtree, the first block outside it that it jumps forward to; failing that,
/// `RETURNS` or `NEVER_LEAVES`.
fn next_merges(
    body: &Body,
    preds: &Preds,
    parents: &PrimaryMap<Block, Block>,
    placed: &[Block],
) -> PrimaryMap<Block, u32> {
    let mut next = table(body.blocks.len(), NEVER_LEAVES);
    // Union-find: leads to the nearest ancestor whose entry in `next` is still unset.
    let mut open: PrimaryMap<Block, Block> = body.blocks.keys().collect();
    let merges = placed.iter().flat_map(|&merge| {
        let forward = preds
            .of(merge)
            .iter()
            .filter(move |pred| pred.block < merge);
        forward.map(move |pred| (pred.block, parents[merge], merge.0))
    });
    let returns = placed
        .iter()
        .filter(|&&block| body.terminator_op(block) == Op::Return);
    for (mut block, below, answer) in
        merges.chain(returns.map(|&block| (block, Block::ENTRY, RETURNS)))
    {
        while block > below {
            if open[block] == block {
                next[block] = answer;
                open[block] = parents[block];
            }
            open[block] = open[open[block]];
            block = open[block];
        }
    }
    next
}
