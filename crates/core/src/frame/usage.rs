//! Classifies how a function of the input uses the stack pointer.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::{Addresses, Derivation};
use crate::ir::{
    Block, Body, Env, Frame, FrameData, IntOp, Loops, Op, Preds, Reach, STACK_ALIGNMENT, Value,
    Width, table,
};

const MAX_FRAME_BYTES: u32 = 1 << 28;
const MAX_ALIGNMENT: u32 = 1 << 16;

/// A function's first subtraction of a frame's size from a global.
#[derive(Clone, Copy, Debug)]
pub struct Prologue {
    pub global: u32,
    pub bytes: u32,
}

/// `body` must be as it was lifted: folding loses the size of a leaf's frame.
pub fn prologue(body: &Body) -> Option<Prologue> {
    body.all_insts().find_map(|(_, inst)| {
        let (Op::Int(op, Width::W32), &[base, constant]) = (body[inst].op, body.args(inst)) else {
            return None;
        };
        let Op::GlobalGet(global) = body[base].op else {
            return None;
        };
        let bytes = match (op, body.bits(constant)? as u32) {
            (IntOp::Sub, bytes) => bytes,
            (IntOp::Add, bytes) => bytes.wrapping_neg(),
            _ => return None,
        };
        ((1..=MAX_FRAME_BYTES).contains(&bytes) && bytes % STACK_ALIGNMENT == 0)
            .then_some(Prologue { global, bytes })
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    None,
    /// One frame of a fixed size, for the whole function.
    Frame(FrameData),
    /// Some other well-behaved use, such as `alloca`: it accesses only memory below the incoming
    /// stack pointer, and restores the pointer.
    Private,
    /// It may depend on other functions' frames: it scans the stack, switches stacks, or returns
    /// with the pointer moved.
    Irregular,
}

/// The stack pointer minus its value on entry, if that is known.
type Level = Option<i32>;

pub fn usage(env: &Env, body: &Body, pointer: u32, frame: Option<u32>) -> Usage {
    let found = classify(env, body, pointer, frame);
    if found == Usage::Private
        && let Some((unaligned, align)) =
            frame.and_then(|it| without_realignment(body, pointer, it))
        && let Usage::Frame(data) = classify(env, &unaligned, pointer, frame)
    {
        return Usage::Frame(FrameData { align, ..data });
    }
    found
}

/// If the prologue is `(pointer - bytes) & -align`, returns the body without the mask, and `align`.
/// The pointer's value may have no other use than to be restored, since the mask hides how far it
/// lies from the frame.
fn without_realignment(body: &Body, pointer: u32, bytes: u32) -> Option<(Body, u32)> {
    let (sum, aligned, align) = body.all_insts().find_map(|(_, inst)| {
        let (Op::Int(IntOp::And, Width::W32), &[sum, mask]) = (body[inst].op, body.args(inst))
        else {
            return None;
        };
        let (Op::Int(IntOp::Add, _), &[read, added]) = (body[sum].op, body.args(sum)) else {
            return None;
        };
        let [lowered, align] =
            [body.bits(added)?, body.bits(mask)?].map(|it| (it as u32).wrapping_neg());
        let is_stricter =
            align.is_power_of_two() && (STACK_ALIGNMENT + 1..=MAX_ALIGNMENT).contains(&align);
        (body[read].op == Op::GlobalGet(pointer) && lowered == bytes && is_stricter)
            .then_some((sum, inst, align))
    })?;
    let (read, uses) = (body.args(sum)[0], body.use_counts());
    let restores = |&(_, inst): &(Block, Value)| {
        body[inst].op == Op::GlobalSet(pointer) && body.args(inst) == [read]
    };
    if uses[sum] > 1 || uses[read] as usize > 1 + body.all_insts().filter(restores).count() {
        return None;
    }
    let mut body = body.clone();
    body[aligned].op = Op::Int(IntOp::Add, Width::W32);
    body.args_mut(aligned)[1] = body.int(Width::W32, 0);
    Some((body, align))
}

fn classify(env: &Env, body: &Body, pointer: u32, frame: Option<u32>) -> Usage {
    let has = |op: Op| body.all_insts().any(|(_, inst)| body[inst].op == op);
    let is_written = has(Op::GlobalSet(pointer));
    let has_try = body.regions.len() > 1;
    if !is_written && !has_try && !has(Op::GlobalGet(pointer)) {
        return Usage::None;
    }
    let Some((addresses, reads)) = Addresses::from_global(body, pointer) else {
        return Usage::Irregular;
    };
    let mut walk = Walk {
        env,
        body,
        pointer,
        frame,
        is_leaf: !is_written,
        addresses,
        reads: &reads,
        read_at: FxHashMap::default(),
        is_lowered: false,
        // A read in a loop can't become an `Op::Frame`: that has unspecified contents, but the loop
        // would see what its previous iteration stored.
        is_plain: reads.len() == 1 && !has_try && !is_in_loop(body, reads[0]),
    };
    match (walk.run(), frame) {
        (None, _) => Usage::Irregular,
        (_, Some(bytes)) if walk.is_plain => Usage::Frame(FrameData {
            parent: Frame::NONE,
            bytes,
            align: STACK_ALIGNMENT,
            is_write_only: walk.is_write_only(),
        }),
        _ => Usage::Private,
    }
}

fn is_in_loop(body: &Body, inst: Value) -> bool {
    let found = body.all_insts().find(|it| it.1 == inst);
    found.is_some_and(|(block, _)| {
        block != Block::ENTRY && Loops::new(body, &Preds::new(body)).depth(block) > 0
    })
}

struct Walk<'a> {
    env: &'a Env,
    body: &'a Body,
    pointer: u32,
    frame: Option<u32>,
    is_leaf: bool,
    addresses: Addresses,
    reads: &'a [Value],
    read_at: FxHashMap<Value, Level>,
    /// A write that sets the pointer to the frame has been seen.
    is_lowered: bool,
    /// Everything so far is consistent with one frame of a fixed size.
    is_plain: bool,
}

impl Walk<'_> {
    /// `None` if the function is irregular.
    fn run(&mut self) -> Option<()> {
        let body = self.body;
        let mut on_entry: PrimaryMap<Block, Option<Level>> = table(body.blocks.len(), None);
        on_entry[Block::ENTRY] = Some(Some(0));
        for (block, data) in body.blocks.iter() {
            let mut level = on_entry[block].flatten();
            for &inst in &data.insts {
                level = self.step(inst, level)?;
            }
            for (index, edge) in data.edges.iter().enumerate() {
                // Unwinding skips epilogues.
                let is_landing = index > 0 && body.terminator_op(block) == Op::Try;
                let level = level.filter(|_| !is_landing);
                let known = on_entry[edge.target].get_or_insert(level);
                if *known != level && known.is_some() {
                    // A loop moves the pointer, so its blocks were analysed with the wrong level.
                    if edge.target <= block {
                        return None;
                    }
                    *known = None;
                }
            }
        }
        Some(())
    }

    fn level_of(&self, value: Value) -> Level {
        let (root, offset) = self.addresses[value].exact()?;
        Some(self.read_at[&self.reads[root]]?.wrapping_add(offset))
    }

    fn step(&mut self, inst: Value, level: Level) -> Option<Level> {
        let (op, args) = (self.body[inst].op, self.body.args(inst));
        let bottom = self.frame.map(|bytes| -(bytes as i32));
        match op {
            Op::GlobalGet(global) if global == self.pointer => {
                self.read_at.insert(inst, level);
                self.is_plain &= level == Some(0);
                return Some(level);
            }
            Op::GlobalSet(global) if global == self.pointer => {
                let new = self.level_of(args[0]);
                self.is_plain &= new == Some(0) || (new.is_some() && new == bottom);
                // A later write of the same value repairs the pointer after the host caught an
                // exception. A frame would do that only at its end.
                if new == bottom && self.is_plain {
                    self.is_plain = !self.is_lowered && !is_in_loop(self.body, inst);
                    self.is_lowered = true;
                }
                let is_own = self.addresses[args[0]].roots != 0 && new <= Some(0);
                return is_own.then_some(new);
            }
            Op::Return | Op::TailCall(_) if level != Some(0) => return None,
            // A call outside the frame would use more stack if the frame covered the whole
            // function.
            Op::Call(..) => self.is_plain &= level == bottom,
            // Realignment here, or a leaf's `alloca` below, accesses memory below the frame.
            Op::Int(IntOp::And, _) if self.addresses[inst].roots != 0 => {
                let keeps_low_bits = |bits: u64| bits < MAX_FRAME_BYTES.into();
                self.is_plain &= self.body.bits(args[1]).is_some_and(keeps_low_bits)
                    || args.iter().all(|&arg| self.level_of(arg).is_none());
            }
            Op::Int(IntOp::Sub, _) if self.is_leaf => {
                let from = self.level_of(args[0]);
                self.is_plain &= from.is_none() || (from != bottom && from != Some(0));
            }
            Op::Load(access) | Op::Store(access) => {
                if let Some(base) = self.level_of(args[0]) {
                    let end = i64::from(base) + access.end() as i64;
                    if end > 0 {
                        return None;
                    }
                    self.is_plain &=
                        bottom.is_some_and(|it| end - i64::from(access.bytes()) >= it.into());
                }
            }
            _ => {}
        }
        // In a function with no frame, the only addresses on the stack are those of other frames.
        let is_scanning = self.frame.is_none() && self.is_leaf && self.hands_on_address(inst);
        (!is_scanning && !self.passes_on_pointer(inst)).then_some(level)
    }

    /// Whether `inst` passes a callee the stack pointer as re-read after the prologue. Compiled
    /// code reads the pointer only to allocate, so this suggests a stack scanner.
    fn passes_on_pointer(&self, inst: Value) -> bool {
        let is_late_read = |arg| self.read_at.get(arg).is_some_and(|&level| level != Some(0));
        self.body[inst].op.callee().is_some() && self.body.args(inst).iter().any(is_late_read)
    }

    /// Whether the frame is never loaded from, and is filled either by stores or by one call.
    fn is_write_only(&self) -> bool {
        let (mut stores, mut calls) = (0, 0);
        for (_, inst) in self.body.all_insts() {
            match self.body[inst].op {
                _ if !self.hands_on_address(inst) => {}
                Op::GlobalSet(global) if global == self.pointer => {}
                Op::Store(_) => stores += 1,
                Op::Call(..) | Op::Rare(_) => calls += 1,
                _ => return false,
            }
        }
        calls == 0 || (calls, stores) == (1, 0)
    }

    /// Whether `inst` accesses memory through a stack address, or lets one escape.
    fn hands_on_address(&self, inst: Value) -> bool {
        let mut operands = self.body.args(inst).iter().enumerate();
        operands.any(|(index, &arg)| {
            let Derivation { roots, .. } = self.addresses[arg];
            roots != 0 && self.body.reach(self.env, inst, index) != Reach::NONE
        })
    }
}
