//! Turns a body's frames back into arithmetic on the stack pointer.
//!
//! Each frame lies just below its parent, so frames that are never live together share their space,
//! and no frame or call is deeper in the stack than it was in the input.

use std::collections::BTreeMap;

use super::depths::{Depth, Depths};
use super::moves::{self, Move};
use crate::ir::{
    Block, Body, Dominators, Edge, Env, Frame, IntOp, Loops, Op, Preds, Region, Type, Value,
    Values, Width,
};

/// The approximate size of a prologue, which is saved when a callee's frame joins its caller's.
pub const PROLOGUE_BYTES: u32 = 10;

/// Leaves the body with no frames. Its other instructions keep their ids.
pub fn place(env: &Env, body: &mut Body) {
    let Some(pointer) = env.stack_pointer.filter(|_| body.has_frames()) else {
        return;
    };
    let depths = Depths::new(body);
    let mut moves = moves::plan(env, body, &depths);
    share_epilogue(body, &mut moves);
    let home = first_need(env, body, &moves);

    let top = body.make(Op::GlobalGet(pointer), &[], &[Type::I32]);
    let mut prologue = Values::from_slice(&[top]);
    let bases = Bases::new(body, &depths, top, &mut prologue);
    for moves in moves.chunk_by(|a, b| a.block == b.block) {
        let block = moves[0].block;
        let mut moves = moves.iter().peekable();
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            while let Some(next) = moves.next_if(|it| it.before == inst) {
                let (base, offset) = bases.locate(next.depth);
                let value = offset_by(body, base, offset, &mut insts);
                insts.push(body.make(Op::GlobalSet(pointer), &[value], &[]));
            }
            insts.push(inst);
        }
        body[block].insts = insts;
    }
    body[home].insts.insert_from_slice(0, &prologue);
    rebase(body, &depths, &bases);
    body.frames.clear();
    body.moves_stack_pointer = true;
    body.debug_verify(env, "placing frames");
}

/// For each anchor, the address of the deepest frame below it, and the distance to that.
struct Bases(BTreeMap<Frame, (Value, u32)>);

impl Bases {
    /// Appends the instructions that compute them from `top`, the stack pointer on entry.
    fn new(body: &mut Body, depths: &Depths, top: Value, insts: &mut Values) -> Self {
        let base_below = |body: &mut Body, insts: &mut Values, anchor: Frame, address: Value| {
            let total = depths.greatest(anchor);
            (
                anchor,
                (offset_by(body, address, total.wrapping_neg(), insts), total),
            )
        };
        let mut bases = Self([base_below(body, insts, Frame::NONE, top)].into());
        for frame in body.frames.keys().filter(|&it| depths.of(it).anchor == it) {
            let data = body.frames[frame];
            let (base, offset) = bases.locate(depths.of(data.parent).lowered(data.bytes));
            let mask = body.int(Width::W32, data.align.wrapping_neg().into());
            let args = [offset_by(body, base, offset, insts), mask];
            let address = body.make(Op::Int(IntOp::And, Width::W32), &args, &[Type::I32]);
            insts.push(address);
            bases.0.extend([base_below(body, insts, frame, address)]);
        }
        bases
    }

    /// A base, and the offset from it.
    fn locate(&self, depth: Depth) -> (Value, u32) {
        let (base, total) = self.0[&depth.anchor];
        (base, total.wrapping_sub(depth.bytes))
    }
}

/// Lets the returns that restore the stack pointer do so in one place.
fn share_epilogue(body: &mut Body, moves: &mut Vec<Move>) {
    let restoring = moves.iter().filter(|it| body[it.before].op == Op::Return);
    let blocks: Vec<Block> = restoring.map(|it| it.block).collect();
    if let Some(exit) = share_return(body, &blocks) {
        moves.retain(|it| body[it.before].op != Op::Return);
        moves.push(Move {
            block: exit,
            before: body.terminator(exit),
            depth: Depth::ON_ENTRY,
        });
    }
}

/// Shrink-wrapping: picks the block in which to read the stack pointer. It is the deepest one
/// outside loops that dominates every use of a frame, every write of the pointer, and every call
/// that may leave the pointer too low.
fn first_need(env: &Env, body: &Body, moves: &[Move]) -> Block {
    let preds = Preds::new(body);
    let dominators = Dominators::new(body, &preds);
    let needs_pointer = |&block: &Block| {
        let mut uses_frame = false;
        body.for_each_use(block, |it| uses_frame |= body.frame_begun_by(it).is_some());
        let may_leak = |&inst: &Value| matches!(body[inst].op, Op::Call(callee, live) if live != Frame::NONE && env.may_leak_stack(callee));
        uses_frame || body[block].insts.iter().any(may_leak)
    };
    let needs = (body.blocks.keys().filter(needs_pointer)).chain(moves.iter().map(|it| it.block));
    let mut home = (needs.reduce(|a, b| dominators.common(a, b))).unwrap_or(Block::ENTRY);
    if home != Block::ENTRY {
        let loops = Loops::new(body, &preds);
        while loops.depth(home) > 0 {
            home = dominators.parent(home);
        }
    }
    home
}

/// Returns `value + added`, appending an instruction to `insts` unless `added` is 0.
fn offset_by(body: &mut Body, value: Value, added: u32, insts: &mut Values) -> Value {
    if added == 0 {
        return value;
    }
    let args = [value, body.int(Width::W32, added.into())];
    let sum = body.make(Op::Int(IntOp::Add, Width::W32), &args, &[Type::I32]);
    insts.push(sum);
    sum
}

/// Redirects the `returning` blocks to one new block that returns, and returns that block.
fn share_return(body: &mut Body, returning: &[Block]) -> Option<Block> {
    let results_of =
        |body: &Body, block: Block| Values::from_slice(body.args(body.terminator(block)));
    let &[first, _, ..] = returning else {
        return None;
    };
    let first_results = results_of(body, first);
    // References may have no common type but the function's own.
    if first_results
        .iter()
        .any(|&it| matches!(body.ty(it), Type::Ref(_)))
    {
        return None;
    }
    let differs: Vec<bool> = (first_results.iter().enumerate())
        .map(|(index, &own)| {
            (returning.iter()).any(|&block| body.args(body.terminator(block))[index] != own)
        })
        .collect();
    let exit = body.add_block(Region::ROOT);
    let results: Values = (first_results.iter().zip(&differs))
        .map(|(&own, &differs)| {
            if differs {
                body.add_param(exit, body.ty(own))
            } else {
                own
            }
        })
        .collect();
    body.append(exit, Op::Return, &results, &[]);
    for &block in returning {
        let own = results_of(body, block).into_iter().zip(&differs);
        let args: Values = own
            .filter_map(|(value, &differs)| differs.then_some(value))
            .collect();
        body.replace_with_jump(block, Edge::new(exit, &args));
    }
    Some(exit)
}

/// Rewrites every frame address as a base plus an offset, folded into the using instruction's
/// constant where it has one.
fn rebase(body: &mut Body, depths: &Depths, bases: &Bases) {
    let offset_of =
        |body: &Body, value: Value| Some(bases.locate(depths.of(body.frame_begun_by(value)?)));
    for block in body.blocks.keys() {
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            let args = Values::from_slice(body.args(inst));
            let offset = args.first().and_then(|&first| offset_of(body, first));
            match (&mut body[inst].op, offset) {
                (Op::Frame(_), _) => continue,
                (Op::Call(_, live), _) => *live = Frame::NONE,
                (Op::Load(access) | Op::Store(access), Some((base, offset)))
                    if let Some(sum) = access.offset.checked_add(offset) =>
                {
                    access.offset = sum;
                    body.args_mut(inst)[0] = base;
                }
                (Op::Int(IntOp::Add, _), Some((base, offset))) => {
                    if let Some(added) = body.bits(args[1]) {
                        let sum = body.int(Width::W32, added + u64::from(offset));
                        body.set_args(inst, &[base, sum]);
                    }
                }
                _ => {}
            }
            let mut address = |body: &mut Body, value: Value| match offset_of(body, value) {
                None => value,
                Some((base, offset)) => offset_by(body, base, offset, &mut insts),
            };
            for index in 0..args.len() {
                body.args_mut(inst)[index] = address(body, body.args(inst)[index]);
            }
            if body[inst].op.has_edges() {
                let mut edges = std::mem::take(&mut body[block].edges);
                for arg in edges.iter_mut().flat_map(|edge| &mut edge.args) {
                    *arg = address(body, *arg);
                }
                body[block].edges = edges;
            }
            insts.push(inst);
        }
        body[block].insts = insts;
    }
}
