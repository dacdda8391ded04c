//! Out-of-SSA translation: places the copies from edge arguments to block parameters.
//!
//! In order of preference: coalesce the argument with the parameter; rely on the local's initial
//! zero; share one copy among several edges; hoist the copy above the branch; keep a block on the
//! edge for it.

use std::ops::Range;

use cranelift_entity::PrimaryMap;

use super::Blocks;
use super::liveness::Liveness;
use super::ranges::Ranges;
use super::token::Token;
use crate::ir::{Block, Body, Dominators, Op, Value, table};

/// The work budget for placing copies, per block of the function.
const SEARCH_STEPS_PER_BLOCK: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Copy {
    class: usize,
    source: Value,
    block: Block,
    param: Value,
}

/// Fills in each block's copies. Returns the values that must be written to their locals even if no
/// `Get` names them, because the local is also read under another value's name.
pub fn place(
    body: &Body,
    blocks: &mut Blocks,
    try_vars: &[Value],
    live: &mut Liveness,
) -> PrimaryMap<Value, bool> {
    let mut pinned = table(body.insts.len(), false);
    try_vars.iter().for_each(|&try_var| pinned[try_var] = true);
    let mut pairs = Vec::new();
    for (block, data) in body.blocks.iter() {
        for edge in &data.edges {
            let args = body[edge.target].params.iter().zip(&edge.args);
            pairs.extend(args.map(|(&param, &arg)| (edge.target > block, block, param, arg)));
        }
    }
    // Coalesce back edges first: their copies would run most often.
    pairs.sort_by_key(|&(forward, ..)| forward);
    pairs.retain(|&(_, _, param, arg)| {
        let shared = live.try_merge(param, arg);
        pinned[param] = true;
        pinned[arg] |= shared;
        !shared
    });
    let mut copies: Vec<Copy> = (pairs.into_iter())
        .map(|(_, block, param, source)| Copy {
            class: live.class(param).expect("a parameter's class"),
            source,
            block,
            param,
        })
        .collect();
    if copies.is_empty() {
        return pinned;
    }
    copies.sort_unstable();

    let mut placer = Placer {
        dominators: Dominators::new(body, live.preds),
        steps: body.blocks.len() * SEARCH_STEPS_PER_BLOCK,
        live,
    };
    for group in copies.chunk_by(|a, b| (a.class, a.source) == (b.class, b.source)) {
        let mut group = group.to_vec();
        if matches!(body[group[0].source].op, Op::Const(0) | Op::Zero) {
            placer.use_initial_zero(&mut group);
        }
        placer.share(&group, blocks);
    }
    for block in body.blocks.keys() {
        hoist_from_edges(body, blocks, live, block);
    }
    pinned
}

struct Placer<'a, 'cfg> {
    live: &'a mut Liveness<'cfg>,
    dominators: Dominators,
    steps: usize,
}

impl Placer<'_, '_> {
    /// The live range that a write at `from` needs to reach all of `copies`, or `None` if the local
    /// is in use somewhere in it.
    fn free_way(&mut self, from: (Block, u32), copies: &[Copy]) -> Option<Vec<Range<u32>>> {
        let class = copies[0].class;
        let taken = std::mem::take(&mut self.live.classes[class].ranges);
        let untouched = std::mem::take(&mut self.live.classes[class].untouched);
        let reads: Vec<_> = copies
            .iter()
            .map(|copy| (copy.block, self.live.span(copy.block).end))
            .collect();
        let mut way = Vec::new();
        let is_free = self.live.walk_up(from, reads.into_iter(), |range| {
            self.steps = self.steps.saturating_sub(1);
            way.push(range.clone());
            self.steps > 0 && !taken.touches(range.clone()) && !untouched.touches(range)
        });
        (
            self.live.classes[class].ranges,
            self.live.classes[class].untouched,
        ) = (taken, untouched);
        way.sort_unstable_by_key(|range| range.start);
        is_free.then_some(way)
    }

    /// Drops the copies of zero into a local that still holds its initial zero.
    fn use_initial_zero(&mut self, copies: &mut Vec<Copy>) {
        let class = copies[0].class;
        let mut kept = Ranges::default();
        copies.retain(|&copy| {
            let way = self.free_way((Block::ENTRY, 0), &[copy]);
            way.map(|way| way.into_iter().for_each(|range| kept.add(range)))
                .is_none()
        });
        self.live.classes[class].untouched.add_all(&kept);
    }

    /// Tries to replace `copies` with one in their common dominator. Returns how many it replaces,
    /// its block, and the live range that it needs.
    fn serve(&mut self, copies: &[Copy]) -> Option<(usize, Block, Vec<Range<u32>>)> {
        let above = copies
            .iter()
            .map(|copy| copy.block)
            .reduce(|a, b| self.dominators.common(a, b))?;
        let written = self.live.span(above).end - 1;
        Some((
            copies.len(),
            above,
            self.free_way((above, written), copies)?,
        ))
    }

    /// Places copies that have the same source and destination, merging consecutive ones into one
    /// in their common dominator where possible.
    fn share(&mut self, mut copies: &[Copy], blocks: &mut Blocks) {
        while let Some(&first) = copies.first() {
            // Try all of them first, so that the common case takes one walk.
            let all = (copies.len() > 1).then(|| self.serve(copies)).flatten();
            let longest = all.or_else(|| {
                (2..copies.len())
                    .map_while(|count| self.serve(&copies[..count]))
                    .last()
            });
            let (count, block, way) = longest.unwrap_or((1, first.block, Vec::new()));
            way.into_iter()
                .for_each(|range| self.live.classes[first.class].ranges.add(range));
            blocks[block].copies.push((first.param, first.source));
            copies = &copies[count..];
            if self.steps == 0 {
                return copies
                    .iter()
                    .for_each(|it| blocks[it.block].copies.push((it.param, it.source)));
            }
        }
    }
}

/// Hoists the copies of a split edge above the branch, if their destinations are dead on the other
/// edges.
fn hoist_from_edges(body: &Body, blocks: &mut Blocks, live: &mut Liveness, block: Block) {
    /// Bounds the quadratic check of each edge against the others.
    const MAX_EDGES: usize = 32;
    let edges = &body[block].edges;
    if !matches!(body.terminator_op(block), Op::Branch | Op::Switch(_)) || edges.len() > MAX_EDGES {
        return;
    }
    let only_copies = |blocks: &Blocks, live: &Liveness, side: Block| {
        blocks[side].tokens.is_empty()
            && live.preds.of(side).len() == 1
            && body.terminator_op(side) == Op::Jump
    };
    if edges.iter().all(|it| blocks[it.target].copies.is_empty()) {
        return;
    }
    let mut sides: Vec<Block> = edges.iter().map(|edge| edge.target).collect();
    // A loop's back edge gains most from being a plain `br_if`.
    sides.sort_by_key(|&side| {
        body[side]
            .edges
            .first()
            .is_none_or(|edge| edge.target > side)
    });
    for &side in &sides {
        if blocks[side].copies.is_empty() || !only_copies(blocks, live, side) {
            continue;
        }
        // If the other edge is already a plain `br_if`, this one falls through, so hoisting saves
        // nothing.
        let is_plain = |other: Block| {
            live.preds.of(other).len() > 1
                || (only_copies(blocks, live, other) && blocks[other].copies.is_empty())
        };
        if matches!(sides[..], [a, b] if is_plain(if a == side { b } else { a }) && body[side].edges[0].target > side)
        {
            continue;
        }
        let classes: Vec<usize> = blocks[side]
            .copies
            .iter()
            .filter_map(|&(param, _)| live.class(param))
            .collect();
        let disturbs = |other: Block| {
            let start = live.span(other).start;
            classes
                .iter()
                .any(|&class| live.classes[class].is_live_in(start..start + 1))
        };
        if sides.iter().any(|&other| other != side && disturbs(other)) {
            continue;
        }
        let (end, span) = (live.span(block).end, live.span(side));
        for class in classes {
            live.classes[class].ranges.add(end - 1..end);
            live.classes[class].ranges.add(span.clone());
        }
        let copies = std::mem::take(&mut blocks[side].copies);
        blocks[block].copies.extend(copies);
    }
}

/// Sequentializes a parallel copy, given as (destination, source) pairs, into `out`.
pub fn sequence(
    body: &Body,
    copies: &[(Value, Value)],
    local: impl Fn(Value) -> Option<u32>,
    out: &mut Vec<Token>,
) {
    if copies.is_empty() {
        return;
    }
    let push = |source: Value| {
        if body[source].op.is_constant() {
            Token::Op(source)
        } else {
            Token::Get(source)
        }
    };
    let needed: Vec<_> = copies
        .iter()
        .filter(|&&(param, source)| local(param) != local(source))
        .collect();
    let mut read: Vec<_> = needed.iter().map(|&&(_, source)| local(source)).collect();
    read.sort_unstable();
    // A local that another copy reads is written last; its new value waits on the stack.
    let mut waiting = Vec::new();
    for &&(param, source) in &needed {
        out.push(push(source));
        match read.binary_search(&local(param)) {
            Ok(_) => waiting.push(Token::Set(param)),
            Err(_) => out.push(Token::Set(param)),
        }
    }
    out.extend(waiting.into_iter().rev());
}
