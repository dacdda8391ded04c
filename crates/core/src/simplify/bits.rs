//! Known-bits analysis: which bits of an integer may be nonzero, regardless of control flow.

use super::builder::Builder;
use crate::ir::Width::{self, W32, W64};
use crate::ir::{IntOp, Op, Value, opcode};
use crate::rules::Rule::{self, *};

/// A mask from bit 0 through the highest set bit of `value`.
fn fill(value: u64) -> u64 {
    u64::MAX.checked_shr(value.leading_zeros()).unwrap_or(0)
}

/// Every bit from `position` up.
fn from_bit(position: u32) -> u64 {
    u64::MAX.checked_shl(position).unwrap_or(0)
}

impl Builder<'_> {
    /// The width to record for a rule applied to `value`: 64 for an i64, otherwise 32.
    pub(super) fn width_of(&self, value: Value) -> Width {
        self.body[value].ty.and_then(Width::of).unwrap_or(W32)
    }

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
        let (width, (rule, possible)) = match op {
            Op::Int(op, width) if op.is_test() => (width, (BitsOfTest, 1)),
            Op::Int(op, width) if op.is_unary() => {
                (width, (BitsOfCount, fill(width.bits().into())))
            }
            Op::Int(op, width) => {
                match binary_bits(op, width, bits(0), bits(1), self.body.bits(args[1])) {
                    Some(known) => (width, known),
                    None => return u64::MAX,
                }
            }
            Op::Select => (self.width_of(args[0]), (BitsOfSelect, bits(0) | bits(1))),
            Op::Numeric(opcode::F32_EQ..=opcode::F64_GE) => (W32, (BitsOfFloatTest, 1)),
            Op::Numeric(opcode::WRAP) => (W32, (BitsOfWrap, bits(0))),
            Op::Numeric(opcode::EXTEND_U) => (W64, (BitsOfExtension, bits(0))),
            Op::Load(access) if !access.is_signed() => {
                let width = Width::of(access.ty()).unwrap_or(W32);
                (width, (BitsOfLoad, !from_bit(access.bytes() * 8)))
            }
            _ => return u64::MAX,
        };
        rule.apply(width, possible, |bits| bits & bits.wrapping_sub(1))
    }
}

fn binary_bits(
    op: IntOp,
    width: Width,
    a: u64,
    b: u64,
    constant: Option<u64>,
) -> Option<(Rule, u64)> {
    use IntOp::*;
    let up_to = |most: Option<u64>| most.map_or(u64::MAX, fill);
    let (low_a, low_b) = (a.trailing_zeros(), b.trailing_zeros());
    Some(match (op, constant) {
        (And, _) => (BitsOfAnd, a & b),
        (Or | Xor, _) => (BitsOfOr, a | b),
        (Add, _) if a & b == 0 => (BitsOfDisjointAdd, a | b),
        (Add, _) => (
            BitsOfAdd,
            up_to(a.checked_add(b)) & from_bit(low_a.min(low_b)),
        ),
        (Sub, _) => (BitsOfSub, from_bit(low_a.min(low_b))),
        (Mul, _) => (BitsOfMul, up_to(a.checked_mul(b)) & from_bit(low_a + low_b)),
        (Shl | ShrU | ShrS | Rotl | Rotr, Some(count)) => (BitsOfShift, op.eval(width, a, count)?),
        (Shl, None) => (BitsOfAnyShl, from_bit(low_a)),
        (DivU, Some(divisor @ 1..)) => (BitsOfQuotient, fill(a / divisor)),
        (DivU | ShrU, _) => (BitsOfAnyQuotient, fill(a)),
        (RemU, _) => (BitsOfRemainder, fill(a) & fill(b.wrapping_sub(1))),
        _ => return None,
    })
}
