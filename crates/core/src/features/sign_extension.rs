//! Lowers the sign-extension operators to a shift left and an arithmetic shift right.

use crate::ir::{Body, IntOp, Op, Value, Values, Width, opcode};
use crate::program::Program;

pub fn lower(program: &mut Program) {
    // Else the simplifier would fold the shifts back.
    program.env.has_sign_extension = false;
    for function in program.funcs.values_mut().flatten() {
        let body = &mut function.body;
        for block in body.blocks.keys() {
            let mut insts = Values::new();
            for inst in std::mem::take(&mut body[block].insts) {
                if let Op::Numeric(code @ opcode::I32_EXTEND8..=opcode::I64_EXTEND32) =
                    body[inst].op
                {
                    insts.push(split(body, inst, code));
                    function.is_stale = true;
                }
                insts.push(inst);
            }
            body[block].insts = insts;
        }
    }
}

/// Makes `inst` the shift right, and returns the shift left that must come before it.
fn split(body: &mut Body, inst: Value, code: u8) -> Value {
    let width = Width::of(body.ty(inst)).expect("an integer");
    let kept = opcode::extends_from(code).expect("a sign extension");
    let distance = body.int(width, (width.bits() - kept).into());
    let operands = [body.args(inst)[0], distance];
    let left = body.make(Op::Int(IntOp::Shl, width), &operands, &[width.ty()]);
    body.inherit_place(left, inst);
    body[inst].op = Op::Int(IntOp::ShrS, width);
    body.set_args(inst, &[left, distance]);
    left
}
