//! Picks among the equivalent encodings of one instruction.

use crate::ir::IntOp::*;
use crate::ir::{Body, Op, size};
use crate::rules::Rule::*;

/// Picks the shortest for an operation with a constant: `x < 64` becomes `x <= 63`.
pub fn shorten(body: &mut Body) {
    for block in body.blocks.keys() {
        for index in 0..body[block].insts.len() {
            let inst = body[block].insts[index];
            let (Op::Int(op, width), &[_, right]) = (body[inst].op, body.args(inst)) else {
                continue;
            };
            let Some(bits) = body.bits(right) else {
                continue;
            };
            let size = |bits: u64| size::signed(width.signed(bits));
            // `c` and `c ± 1` differ in size only far from the type's bounds, so an adjustment that
            // wraps is never chosen.
            let (rule, other, other_bits) = match op {
                Add => (AddToSub, Sub, bits.wrapping_neg()),
                LtS => (LtSToLeS, LeS, bits.wrapping_sub(1)),
                LtU => (LtUToLeU, LeU, bits.wrapping_sub(1)),
                GeS => (GeSToGtS, GtS, bits.wrapping_sub(1)),
                GeU => (GeUToGtU, GtU, bits.wrapping_sub(1)),
                LeS => (LeSToLtS, LtS, bits.wrapping_add(1)),
                LeU => (LeUToLtU, LtU, bits.wrapping_add(1)),
                GtS => (GtSToGeS, GeS, bits.wrapping_add(1)),
                GtU => (GtUToGeU, GeU, bits.wrapping_add(1)),
                _ => continue,
            };
            // `x - 16` compresses better than `x + -16`, since it shares its constant with `x + 16`.
            let breaks_tie = op == Add && width.signed(bits) < 0;
            if size(other_bits) < size(bits) + u32::from(breaks_tie) {
                let other_bits = rule.apply(width, other_bits, |_| bits);
                body[inst].op = Op::Int(other, width);
                body.args_mut(inst)[1] = body.int(width, other_bits);
            }
        }
    }
}

/// An alignment is only a hint, and accesses compress better when all have the same. Hot code keeps
/// its hints, for the engines on 32-bit processors that read them.
pub fn drop_alignments(body: &mut Body) {
    for block in body.blocks.keys() {
        if body.is_hot(block) {
            continue;
        }
        for &inst in &body.blocks[block].insts {
            if let Op::Load(access) | Op::Store(access) = &mut body.insts[inst].op {
                access.align = 0;
            }
        }
    }
}
