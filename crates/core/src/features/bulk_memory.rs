//! Implements `memory.copy` and `memory.fill` on memory 0 as loops.

use crate::ir::Writer;
use crate::ir::{Access, Body, IntOp, MemoryInfo, Op, Signature, Type, Value, Width, opcode};

/// Bytes moved in one step: whole words first, then the rest.
const STEPS: [u32; 2] = [8, 1];

pub fn copy(memory: MemoryInfo) -> (Signature, Body) {
    let address = address_type(memory);
    let mut out = Writer::new(&[address; 3], &[]);
    let [target, source, length] = [0, 1, 2].map(|index| out.param(index));
    let moves_up = out.compare(IntOp::GtU, target, source);
    let higher = out.value(Op::Select, &[target, source, moves_up], address);
    check_bounds(&mut out, higher, length);
    let copy_at = |out: &mut Writer, access: Access, offset| {
        let to = out.compute(IntOp::Add, target, offset);
        let from = out.compute(IntOp::Add, source, offset);
        let value = out.value(Op::Load(access), &[from], access.ty());
        out.run(Op::Store(access.as_store()), &[to, value]);
    };
    // As in `memmove`, pick the direction that reads overlapping bytes before overwriting them.
    out.leave_if(moves_up, |out| descend(out, length, copy_at));
    ascend(&mut out, length, copy_at);
    out.finish()
}

pub fn fill(memory: MemoryInfo) -> (Signature, Body) {
    let address = address_type(memory);
    let mut out = Writer::new(&[address, Type::I32, address], &[]);
    let [target, byte, length] = [0, 1, 2].map(|index| out.param(index));
    check_bounds(&mut out, target, length);
    let wide = out.value(Op::Numeric(opcode::EXTEND_U), &[byte], Type::I64);
    let [mask, ones] = [0xff, u64::MAX / 0xff].map(|bits| out.body.int(Width::W64, bits));
    let low = out.compute(IntOp::And, wide, mask);
    let word = out.compute(IntOp::Mul, low, ones);
    descend(&mut out, length, |out, access, offset| {
        let to = out.compute(IntOp::Add, target, offset);
        let value = if access.bytes() == 1 { byte } else { word };
        out.run(Op::Store(access.as_store()), &[to, value]);
    });
    out.finish()
}

fn address_type(memory: MemoryInfo) -> Type {
    if memory.is_64 { Type::I64 } else { Type::I32 }
}

/// Traps as the instruction does, before anything is written, by loading the byte before the end.
/// An empty range is checked too: it may start at the end of the memory, but not past it.
fn check_bounds(out: &mut Writer, start: Value, length: Value) {
    let [zero, minus_one] = [0, u64::MAX].map(|bits| out.int(start, bits));
    let either = out.compute(IntOp::Or, start, length);
    let ends_at_zero = out.compare(IntOp::Eq, either, zero);
    out.leave_if(ends_at_zero, |out| _ = out.run(Op::Return, &[]));

    let end = out.compute(IntOp::Add, start, length);
    // An end of exactly 2^32 wraps to 0, and is in bounds in a memory of 4 GiB.
    let last = out.compute(IntOp::Add, end, minus_one);
    let wraps = out.compare(IntOp::LtU, end, start);
    let is_past_zero = out.compare(IntOp::Ne, end, zero);
    let overflows = out.compute(IntOp::And, wraps, is_past_zero);
    out.leave_if(overflows, |out| {
        // A word at the last address is out of bounds in every memory.
        out.value(Op::Load(load(8)), &[minus_one], Type::I64);
        out.run(Op::Unreachable, &[]);
    });
    out.value(Op::Load(load(1)), &[last], Type::I32);
}

fn load(bytes: u32) -> Access {
    Access::load(Type::I64, bytes, 0)
}

/// Calls `visit` with the offsets from `length` down to 0, and returns.
fn descend(out: &mut Writer, length: Value, visit: impl Fn(&mut Writer, Access, Value)) {
    let mut left = length;
    for bytes in STEPS {
        let step = out.int(length, bytes.into());
        left = out.repeat(
            left,
            |out, left| out.compare(IntOp::GeU, left, step),
            |out, left| {
                let offset = out.compute(IntOp::Sub, left, step);
                visit(out, load(bytes), offset);
                offset
            },
        );
    }
    out.run(Op::Return, &[]);
}

/// Calls `visit` with the offsets from 0 up to `length`, and returns.
fn ascend(out: &mut Writer, length: Value, visit: impl Fn(&mut Writer, Access, Value)) {
    let mut done = out.int(length, 0);
    for bytes in STEPS {
        let step = out.int(length, bytes.into());
        done = out.repeat(
            done,
            |out, done| {
                let left = out.compute(IntOp::Sub, length, done);
                out.compare(IntOp::GeU, left, step)
            },
            |out, done| {
                visit(out, load(bytes), done);
                out.compute(IntOp::Add, done, step)
            },
        );
    }
    out.run(Op::Return, &[]);
}
