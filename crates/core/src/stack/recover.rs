//! Gives each function that has a plain frame an [`Op::Frame`].

use crate::analysis::CallGraph;
use crate::frame::Usage;
use crate::ir::{Block, Body, Func, IntOp, Op, Type, Value, Width};
use crate::module::Links;
use crate::program::Program;

pub fn recover(program: &mut Program, _links: &Links, pointer: u32, usages: &[(Func, Usage)]) {
    program.env.stack_pointer = Some(pointer);
    let recursive = CallGraph::new(program).recursive();
    for &(func, usage) in usages {
        let body = &mut program[func].body;
        body.is_recursive = recursive[func];
        match usage {
            Usage::None => {}
            Usage::Frame(bytes) => lift_frame(body, pointer, bytes),
            Usage::Private | Usage::Irregular => body.moves_stack_pointer = true,
        }
    }
}

fn lift_frame(body: &mut Body, pointer: u32, bytes: u32) {
    for block in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.retain(|inst| body[*inst].op != Op::GlobalSet(pointer));
        let read = (insts.iter()).position(|&inst| body[inst].op == Op::GlobalGet(pointer));
        body[block].insts = insts;
        if let Some(index) = read {
            become_frame_top(body, block, index, bytes);
        }
    }
    body.has_frames = true;
    body.frame_is_edited = true;
}

fn become_frame_top(body: &mut Body, block: Block, index: usize, bytes: u32) {
    let read: Value = body[block].insts[index];
    let frame = body.make(Op::Frame(bytes), &[], &[Type::I32]);
    body.inherit_place(frame, read);
    body[block].insts.insert(index, frame);
    let size = body.int(Width::W32, bytes.into());
    body[read].op = Op::Int(IntOp::Add, Width::W32);
    body.set_args(read, &[frame, size]);
}
