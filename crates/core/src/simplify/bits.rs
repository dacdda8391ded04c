//! Which bits of an integer can be set, wherever it is used.

use super::builder::Builder;
use crate::ir::{IntOp, Op, Value, Width, opcode};

/// Every bit up to the highest one of `value`.
fn fill(value: u64) -> u64 {
    u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0)
}

/// Every bit from `position` up.
fn from_bit(position: u32) -> u64 {
    u64::MAX.checked_shl(position).unwrap_or(0)
}

impl Builder<'_> {
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        let data = &self.body[value];
        match (data.op, data.ty.and_then(Width::of)) {
            (Op::Const(bits), _) => bits,
            (_, Some(width)) => self.possible[value] & width.mask(),
            _ => u64::MAX,
        }
    }

    pub(super) fn is_non_negative(&self, value: Value, width: Width) -> bool {
        self.range(value).1 < width.sign_bit()
    }

    pub(super) fn result_bits(&self, op: Op, args: &[Value]) -> u64 {
        let bits = |index: usize| self.possible_bits(args[index]);
        match op {
            Op::Int(op, _) if op.is_test() => 1,
            Op::Int(op, width) if op.is_unary() => fill(width.bits().into()),
            Op::Int(op, width) => binary_bits(op, width, bits(0), bits(1), self.body.bits(args[1])),
            Op::Select => bits(0) | bits(1),
            Op::Numeric(opcode::F32_EQ..=opcode::F64_GE) => 1,
            Op::Numeric(opcode::WRAP | opcode::EXTEND_U) => bits(0),
            Op::Load(access) if !access.is_signed() => !from_bit(access.bytes() * 8),
            _ => u64::MAX,
        }
    }
}

fn binary_bits(op: IntOp, width: Width, a: u64, b: u64, constant: Option<u64>) -> u64 {
    use IntOp::*;
    let up_to = |most: Option<u64>| most.map_or(u64::MAX, fill);
    let (low_a, low_b) = (a.trailing_zeros(), b.trailing_zeros());
    match (op, constant) {
        (And, _) => a & b,
        (Or | Xor, _) => a | b,
        (Add, _) if a & b == 0 => a | b,
        (Add, _) => up_to(a.checked_add(b)) & from_bit(low_a.min(low_b)),
        (Sub, _) => from_bit(low_a.min(low_b)),
        (Mul, _) => up_to(a.checked_mul(b)) & from_bit(low_a + low_b),
        (Shl | ShrU | ShrS | Rotl | Rotr, Some(count)) => {
            op.eval(width, a, count).unwrap_or(u64::MAX)
        }
        (Shl, None) => from_bit(low_a),
        (DivU, Some(divisor @ 1..)) => fill(a / divisor),
        (DivU | ShrU, _) => fill(a),
        (RemU, _) => fill(a) & fill(b.wrapping_sub(1)),
        _ => u64::MAX,
    }
}
