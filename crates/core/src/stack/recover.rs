//! Replaces each plain prologue and epilogue with an entry in the body's table of frames.

use crate::frame::Usage;
use crate::ir::{Block, Body, Callee, Frame, FrameData, Func, IntOp, Item, Op, Type, Value, Width};
use crate::module::Links;
use crate::program::Program;

pub fn recover(program: &mut Program, links: &Links, pointer: u32, usages: &[(Func, Usage)]) {
    program.env.stack_pointer = Some(pointer);
    program.env.host_may_leak_stack = can_call_host(program, links);
    for &(func, usage) in usages {
        let body = &mut program[func].body;
        match usage {
            Usage::None => {}
            Usage::Frame(frame) => lift_frame(body, pointer, frame),
            Usage::Private | Usage::Irregular => body.moves_stack_pointer = true,
        }
    }
}

/// Whether any call may reach a function of the host: an import, or a reference that it handed in.
fn can_call_host(program: &Program, links: &Links) -> bool {
    let mut rare_items = program.env.rare.iter().flat_map(|it| &it.items);
    let mut insts = program.defined().flat_map(|(_, it)| it.body.insts.values());
    (links.imports.iter()).any(|it| matches!(it, Item::Func(_)))
        || links.tables.iter().any(|it| it.entries.is_none())
        || rare_items.any(|it| matches!(it, Item::Table(_)))
        || insts.any(|it| matches!(it.op.callee(), Some(Callee::Ref { .. })))
}

fn lift_frame(body: &mut Body, pointer: u32, data: FrameData) {
    let frame = body.frames.push(data);
    for block in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.retain(|inst| body[*inst].op != Op::GlobalSet(pointer));
        for &inst in &insts {
            if let Op::Call(_, live) = &mut body[inst].op {
                *live = frame;
            }
        }
        let read = (insts.iter()).position(|&inst| body[inst].op == Op::GlobalGet(pointer));
        body[block].insts = insts;
        if let Some(index) = read {
            begin_frame(body, block, index, frame);
        }
    }
    body.frame_is_edited = true;
}

/// Rewrites the read of the stack pointer at `index` as the frame's address plus its size.
fn begin_frame(body: &mut Body, block: Block, index: usize, frame: Frame) {
    let read: Value = body[block].insts[index];
    let address = body.make(Op::Frame(frame), &[], &[Type::I32]);
    body.inherit_place(address, read);
    body[block].insts.insert(index, address);
    let size = body.int(Width::W32, body.frames[frame].bytes.into());
    body[read].op = Op::Int(IntOp::Add, Width::W32);
    body.set_args(read, &[address, size]);
}
