//! Gives each frame its place on the stack, and moves the stack pointer round the calls that need it.
//!
//! A frame lies just below those that came through fewer inlinings. Frames of one depth are never
//! live together, so they share their space. A call sees only the frames of its own depth and less,
//! so one that runs outside an inlined copy need take no more stack than it did.

use rustc_hash::FxHashMap;

use super::frames;
use crate::analysis::{Dominators, Preds};
use crate::ir::{Block, Body, Edge, Effects, Env, IntOp, Op, Region, Type, Value, Values, Width};

/// About what it takes to move the stack pointer and put it back once.
pub const PROLOGUE_BYTES: u32 = 17;
/// A function that is not recursive may hold this many bytes of inlined frames throughout.
const MAX_SWELLING: u32 = 1024;

/// Replaces every [`Op::Frame`] with arithmetic on the stack pointer.
pub fn place(env: &Env, body: &mut Body) {
    let Some(pointer) = env.stack_pointer.filter(|_| body.has_frames) else {
        return;
    };
    body.has_frames = false;
    let layout = Layout::new(body);
    if layout.frames.is_empty() {
        return;
    }
    let calls = calls_over_frames(env, body, &layout);
    let held = bytes_to_hold(body, &layout, &calls);
    let home = if held > 0 {
        Block::ENTRY
    } else {
        first_need(body, &layout, &calls)
    };

    let mut placer = Placer::new(body, pointer, layout.total);
    let mut prologue = Values::from_slice(&[placer.top, placer.base]);
    if held > 0 {
        placer.hold(held, &mut prologue);
        placer.release_on_exit();
    }
    placer.bracket(&calls, held);
    placer.body[home].insts.insert_from_slice(0, &prologue);
    let base = placer.base;
    rebase(body, &layout, base);
    body.moves_stack_pointer = true;
    body.debug_verify(env, "placing frames");
}

struct Layout {
    /// Each frame's offset from the lowest address.
    frames: FxHashMap<Value, u32>,
    /// For each depth in use, ascending, the bytes of it and those before it.
    levels: Vec<(u8, u32)>,
    total: u32,
}

impl Layout {
    fn new(body: &Body) -> Self {
        let mut sorted: Vec<Value> = frames(body).collect();
        sorted.sort_by_key(|&frame| body[frame].note.depth);
        let (mut levels, mut below_top, mut total) = (Vec::new(), Vec::new(), 0u32);
        // The depth stops counting at its greatest value.
        let shares = |&a: &Value, &b: &Value| {
            body[a].note.depth == body[b].note.depth && body[a].note.depth < u8::MAX
        };
        for level in sorted.chunk_by(shares) {
            let sizes = level.iter().filter_map(|&it| body[it].op.frame_bytes());
            total = total.wrapping_add(sizes.max().unwrap_or(0));
            levels.push((body[level[0]].note.depth, total));
            below_top.extend(level.iter().map(|&frame| (frame, total)));
        }
        let offset = |(frame, below): (Value, u32)| (frame, total.wrapping_sub(below));
        Self {
            frames: below_top.into_iter().map(offset).collect(),
            levels,
            total,
        }
    }

    /// The bytes that may be in use round an instruction of this depth.
    fn live_at(&self, depth: u8) -> u32 {
        let visible = self.levels.iter().take_while(|level| level.0 <= depth);
        visible.last().map_or(0, |level| level.1)
    }
}

/// A call whose callee may use the stack, made while frames may be live.
struct Call {
    block: Block,
    inst: Value,
    live: u32,
    returns: bool,
}

fn calls_over_frames(env: &Env, body: &Body, layout: &Layout) -> Vec<Call> {
    // The depths of the frames that may have begun, as the least of them.
    let mut begun = crate::ir::table(body.blocks.len(), None::<u8>);
    let least = |a: Option<u8>, b: Option<u8>| a.into_iter().chain(b).min();
    let mut calls = Vec::new();
    for (block, data) in body.blocks.iter() {
        let mut since = begun[block];
        for &inst in &data.insts {
            let depth = body[inst].note.depth;
            match body[inst].op {
                Op::Frame(_) => since = least(since, Some(depth)),
                Op::Call(callee)
                    if since.is_some_and(|since| since <= depth)
                        && body.effects(env, inst).contains(Effects::READS_GLOBAL) =>
                {
                    calls.push(Call {
                        block,
                        inst,
                        live: layout.live_at(depth),
                        returns: env.summary(callee).returns,
                    });
                }
                _ => {}
            }
        }
        for edge in &data.edges {
            begun[edge.target] = least(begun[edge.target], since);
        }
    }
    calls
}

/// How far the prologue moves the stack pointer. A call that needs more moves it for itself.
fn bytes_to_hold(body: &Body, layout: &Layout, calls: &[Call]) -> u32 {
    if body.moves_stack_pointer {
        return layout.total;
    }
    let own = layout.live_at(0);
    let needed = calls.iter().map(|call| call.live).max().unwrap_or(0);
    let most = own + if body.is_recursive { 0 } else { MAX_SWELLING };
    // A move counts once for its bytes, and again for its time where that matters.
    let weight = |block: Block| match body.is_hot(block) {
        true => 1.0 + 16.0 * body[block].runs,
        false => 1.0,
    };
    let returns = body.blocks.keys().any(|block| exits(body, block));
    let cost = |&held: &u32| {
        let moves = |returns: bool| 1.0 + f32::from(u8::from(returns));
        let bracketed = calls.iter().filter(|call| call.live > held);
        let own_moves = if held > 0 { moves(returns) } else { 0.0 };
        let others: f32 = bracketed
            .map(|call| weight(call.block) * moves(call.returns))
            .sum();
        weight(Block::ENTRY) * own_moves + others
    };
    let choices = [0, own, needed].into_iter().filter(|&held| held <= most);
    (choices.min_by(|a, b| cost(a).total_cmp(&cost(b)))).unwrap_or(0)
}

fn exits(body: &Body, block: Block) -> bool {
    matches!(body.terminator_op(block), Op::Return | Op::TailCall(_))
}

/// The last block that every way to a use of a frame passes, and that a loop does not begin with.
fn first_need(body: &Body, layout: &Layout, calls: &[Call]) -> Block {
    let preds = Preds::new(body);
    let dominators = Dominators::new(body, &preds);
    let users = body.blocks.keys().filter(|&block| {
        let mut uses_frame = false;
        body.for_each_use(block, |value| {
            uses_frame |=
                matches!(body[value].op, Op::Frame(_)) && layout.frames.contains_key(&value)
        });
        uses_frame
    });
    let needs = users.chain(calls.iter().map(|call| call.block));
    let mut home = (needs.reduce(|a, b| dominators.common(a, b))).unwrap_or(Block::ENTRY);
    while home != Block::ENTRY && preds.is_loop_header(home) {
        home = dominators.parent(home);
    }
    home
}

struct Placer<'a> {
    body: &'a mut Body,
    pointer: u32,
    total: u32,
    top: Value,
    base: Value,
}

impl<'a> Placer<'a> {
    fn new(body: &'a mut Body, pointer: u32, total: u32) -> Self {
        let top = body.make(Op::GlobalGet(pointer), &[], &[Type::I32]);
        let base = add(body, top, total.wrapping_neg());
        Self {
            body,
            pointer,
            total,
            top,
            base,
        }
    }

    /// Appends what moves the stack pointer to `bytes` below its value on entry.
    fn hold(&mut self, bytes: u32, insts: &mut Values) {
        let mut value = self.base;
        if bytes != self.total {
            value = add(self.body, self.base, self.total.wrapping_sub(bytes));
            insts.push(value);
        }
        insts.push(self.body.make(Op::GlobalSet(self.pointer), &[value], &[]));
    }

    fn release_on_exit(&mut self) {
        share_return(self.body);
        for block in self.body.blocks.keys() {
            if exits(self.body, block) {
                let mut epilogue = Values::new();
                self.hold(0, &mut epilogue);
                let insts = &mut self.body[block].insts;
                insts.insert_from_slice(insts.len() - 1, &epilogue);
            }
        }
    }

    fn bracket(&mut self, calls: &[Call], held: u32) {
        for calls in calls.chunk_by(|a, b| a.block == b.block) {
            let block = calls[0].block;
            let mut calls = calls.iter().filter(|call| call.live > held).peekable();
            let mut insts = Values::new();
            for inst in std::mem::take(&mut self.body[block].insts) {
                let call = calls.next_if(|call| call.inst == inst);
                call.inspect(|call| self.hold(call.live, &mut insts));
                insts.push(inst);
                if call.is_some_and(|call| call.returns) {
                    self.hold(held, &mut insts);
                }
            }
            self.body[block].insts = insts;
        }
    }
}

fn add(body: &mut Body, value: Value, added: u32) -> Value {
    let added = body.int(Width::W32, added.into());
    body.make(
        Op::Int(IntOp::Add, Width::W32),
        &[value, added],
        &[Type::I32],
    )
}

/// Sends all returns to one block, so that there is one epilogue.
fn share_return(body: &mut Body) {
    let returning: Vec<Block> = (body.blocks.keys())
        .filter(|&block| body.terminator_op(block) == Op::Return)
        .collect();
    let results_of =
        |body: &Body, block: Block| Values::from_slice(body.args(body.terminator(block)));
    let &[first, _, ..] = &returning[..] else {
        return;
    };
    let first_results = results_of(body, first);
    // References may have no common type but the function's own.
    if first_results
        .iter()
        .any(|&it| matches!(body.ty(it), Type::Ref(_)))
    {
        return;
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
    for block in returning {
        let own = results_of(body, block).into_iter().zip(&differs);
        let args: Values = own
            .filter_map(|(value, &differs)| differs.then_some(value))
            .collect();
        body.replace_with_jump(block, Edge::new(exit, &args));
    }
}

/// Makes every use of a frame count from `base`, in the user's own constant where it has one.
fn rebase(body: &mut Body, layout: &Layout, base: Value) {
    let offset_of = |body: &Body, value: Value| {
        matches!(body[value].op, Op::Frame(_)).then(|| layout.frames[&value])
    };
    for block in body.blocks.keys() {
        let mut insts = Values::new();
        for inst in std::mem::take(&mut body[block].insts) {
            let args = Values::from_slice(body.args(inst));
            let offset = args.first().and_then(|&first| offset_of(body, first));
            match (&mut body[inst].op, offset) {
                (Op::Frame(_), _) => continue,
                (Op::Load(access) | Op::Store(access), Some(offset))
                    if let Some(sum) = access.offset.checked_add(offset) =>
                {
                    access.offset = sum;
                    body.args_mut(inst)[0] = base;
                }
                (Op::Int(IntOp::Add, _), Some(offset)) => {
                    if let Some(added) = body.bits(args[1]) {
                        let sum = body.int(Width::W32, added + u64::from(offset));
                        body.set_args(inst, &[base, sum]);
                    }
                }
                _ => {}
            }
            let mut address = |body: &mut Body, value: Value| match offset_of(body, value) {
                None => value,
                Some(0) => base,
                Some(offset) => {
                    insts.push(add(body, base, offset));
                    insts[insts.len() - 1]
                }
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
