//! Tail merging: blocks that end in the same instructions share one copy of them.
//!
//! ```text
//! b1: ...; store p, x; jump b3        b1: ...; jump b4(x)
//! b2: ...; store p, y; jump b3   =>   b2: ...; jump b4(y)
//!                                     b4(v): store p, v; jump b3
//! ```
//!
//! A tail never contains a conditional branch, so branch hints never have to be merged.

use inline_opt_config::Goal;

use crate::ir::{Block, Body, Edge, Env, Op, Preds, Steer, Value, Values, size, trace};
use crate::support::equal_sets;

/// Longer tails are merged over several passes.
const MAX_LENGTH: usize = 32;

pub fn merge(env: &Env, body: &mut Body, preds: &Preds) -> bool {
    // Brotli encodes a second copy in fewer bits than the branches that would lead to the first.
    if env.goal == Goal::Brotli {
        return false;
    }
    let mut candidates = Vec::new();
    for (block, data) in body.blocks.iter().filter(|(_, data)| data.insts.len() > 1) {
        let op = body.terminator_op(block);
        if matches!(op, Op::Jump | Op::Return | Op::Unreachable) && !body.is_hot(block) {
            // Merging a back edge with an edge that enters the loop would give the loop a second
            // header.
            let target = data
                .edges
                .first()
                .map(|edge| (edge.target, edge.target <= block));
            candidates.push(((data.region, op, target), block));
        }
    }
    let groups = equal_sets(candidates);
    if groups.is_empty() {
        return false;
    }
    let search = Search { env, body, preds };
    let mut tails = Vec::new();
    for group in groups {
        let (exact, loose) = (
            search.best_tails(&group, 1, true),
            search.best_tails(&group, 1, false),
        );
        tails.extend(if exact.0 >= loose.0 { exact.1 } else { loose.1 });
    }
    tails.iter().for_each(|tail| share(body, tail));
    !tails.is_empty()
}

/// The last `length` instructions of each block, terminator included.
struct Tail {
    blocks: Vec<Block>,
    length: usize,
}

impl Tail {
    fn insts<'a>(&self, body: &'a Body, block: Block) -> &'a [Value] {
        let insts = &body[block].insts;
        &insts[insts.len() - self.length..]
    }

    /// Each block's operands and then its edge arguments, in the same order for all.
    fn uses(&self, body: &Body) -> Vec<Values> {
        let of = |&block: &Block| {
            let operands = self
                .insts(body, block)
                .iter()
                .flat_map(|&inst| body.args(inst));
            operands
                .chain(body[block].edges.iter().flat_map(|edge| &edge.args))
                .copied()
                .collect()
        };
        self.blocks.iter().map(of).collect()
    }

    /// The index within `block`'s tail of the instruction that defines `value`, if any.
    fn place(&self, body: &Body, block: Block, value: Value) -> Option<usize> {
        self.insts(body, block)
            .iter()
            .position(|&inst| inst == value)
    }
}

struct Search<'a> {
    env: &'a Env,
    body: &'a Body,
    preds: &'a Preds,
}

impl Search<'_> {
    /// The estimated bytes saved by the best merges among `blocks`, and those merges. The last
    /// `matched` instructions are known to match. With `same_constants`, constant operands must be
    /// equal too.
    fn best_tails(
        &self,
        blocks: &[Block],
        matched: usize,
        same_constants: bool,
    ) -> (i64, Vec<Tail>) {
        let body = self.body;
        let key = |&block: &Block| {
            let insts = &body[block].insts;
            let inst = insts[insts
                .len()
                .checked_sub(matched + 1)
                .filter(|_| matched < MAX_LENGTH)?];
            let data = &body[inst];
            let is_plain = body.results(inst).len() <= 1
                && !matches!(data.op, Op::TryVarGet(_) | Op::TryVarSet(_) | Op::Frame(_));
            let constants: Values = body
                .args(inst)
                .iter()
                .copied()
                .filter(|&arg| same_constants && body[arg].op.is_constant())
                .collect();
            is_plain.then_some((
                (data.op, data.ty, data.note.steer == Steer::Never, constants),
                block,
            ))
        };
        let (mut saved, mut tails) = (0, Vec::new());
        if blocks.len() > 1 {
            for set in equal_sets(blocks.iter().filter_map(key)) {
                let (more, mut found) = self.best_tails(&set, matched + 1, same_constants);
                saved += more;
                tails.append(&mut found);
            }
        }
        let own = (matched > 1).then(|| Tail {
            blocks: blocks.to_vec(),
            length: matched,
        });
        match own.and_then(|own| Some((self.saving(&own)?, own))) {
            Some((saving, own)) if saving > saved => (saving, vec![own]),
            _ => (saved, tails),
        }
    }

    /// Estimated bytes saved by merging; `None` if the tails' operands can't be unified.
    fn saving(&self, tail: &Tail) -> Option<i64> {
        let body = self.body;
        let (first, count) = (tail.blocks[0], tail.blocks.len() as i64);
        let mut shared: i64 = tail
            .insts(body, first)
            .iter()
            .map(|&inst| i64::from(size::operator(self.env, body[inst].op)))
            .sum();
        let mut cost = match body[first].edges.first() {
            Some(edge) if self.preds.of(edge.target).len() == tail.blocks.len() => 0,
            Some(_) => 3,
            // Costs a `block`, plus about one `br` for each predecessor.
            None => 3 + 2 * count,
        };
        let uses = tail.uses(body);
        let operands = uses[0].len() - body[first].edges.first().map_or(0, |edge| edge.args.len());
        let mut params = 0;
        for (index, &value) in uses[0].iter().enumerate() {
            let place = tail.place(body, first, value);
            let column = || {
                tail.blocks
                    .iter()
                    .zip(&uses)
                    .map(|(&block, uses)| (block, uses[index]))
            };
            if column().any(|(block, other)| tail.place(body, block, other) != place) {
                return None;
            }
            if place.is_some() || index >= operands {
                continue;
            }
            if column().all(|(_, other)| other == value) {
                shared += i64::from(size::operand(body, value));
            } else if matches!(body.ty(value), crate::ir::Type::Ref(_)) {
                // References may have no common type for the new block parameter.
                return None;
            } else if column().any(|(_, other)| body.is_frame_address(other)) {
                // A frame address passed as a block parameter would hide which slot is accessed.
                return None;
            } else {
                // The first parameter can be passed on the operand stack; the others need locals.
                cost += if params == 0 {
                    1
                } else {
                    i64::from(size::LOCAL_ACCESS) * (count + 1)
                };
                params += 1;
            }
        }
        Some(shared * (count - 1) - cost)
    }
}

/// Moves the first block's tail into a new block, and makes all the blocks jump there.
fn share(body: &mut Body, tail: &Tail) {
    let first = tail.blocks[0];
    let uses = tail.uses(body);
    let insts = Values::from_slice(tail.insts(body, first));
    for &block in &tail.blocks[1..] {
        for (&kept, gone) in insts
            .iter()
            .zip(Values::from_slice(tail.insts(body, block)))
        {
            body[kept].note = body[kept].note.merged(body[gone].note);
            trace::merge_tails(body, kept, gone);
        }
    }

    let shared = body.add_block(body[first].region);
    body[shared].runs = tail.blocks.iter().map(|&block| body[block].runs).sum();
    let targets = body[first]
        .edges
        .first()
        .map(|edge| body[edge.target].params.clone())
        .unwrap_or_default();
    let operands = uses[0].len() - targets.len();
    let mut columns = Vec::new();
    let mut rewired = Vec::new();
    for (index, &value) in uses[0].iter().enumerate() {
        if insts.contains(&value) || uses.iter().all(|other| other[index] == value) {
            rewired.push(value);
        } else {
            let ty = body.ty(index
                .checked_sub(operands)
                .map_or(value, |arg| targets[arg]));
            rewired.push(body.add_param(shared, ty));
            columns.push(index);
        }
    }
    body[shared].insts = insts;
    body[shared].edges = body[first].edges.clone();
    let mut rewired = rewired.into_iter();
    body.map_uses(shared, |old| rewired.next().unwrap_or(old));
    for (&block, uses) in tail.blocks.iter().zip(&uses) {
        let kept = body[block].insts.len() - tail.length;
        body[block].insts.truncate(kept);
        body.append_jump(
            block,
            Edge {
                target: shared,
                args: columns.iter().map(|&index| uses[index]).collect(),
            },
        );
    }
}
