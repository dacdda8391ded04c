//! Implements the saturating float-to-integer conversions as range checks around the trapping ones.

use crate::ir::Writer;
use crate::ir::{Body, Op, Signature, Type, Width, opcode};

/// The trapping conversion for each saturating one, in the order of the latter's opcodes.
const TRAPPING: [u8; 8] = [0xa8, 0xa9, 0xaa, 0xab, 0xae, 0xaf, 0xb0, 0xb1];

/// How far `gt` and `ge` come after `eq` among the opcodes of a float type.
const GT: u8 = 3;
const GE: u8 = 5;

/// `code` is the instruction's second byte. Its bits say: unsigned, from `f64`, to `i64`.
pub fn conversion(code: u8) -> (Signature, Body) {
    let [is_unsigned, from_64, to_64] = [1, 2, 4].map(|bit| code & bit != 0);
    let width = if to_64 { Width::W64 } else { Width::W32 };
    let (float, eq) = match from_64 {
        true => (Type::F64, opcode::F64_EQ),
        false => (Type::F32, opcode::F32_EQ),
    };
    // The bounds are zero and powers of two, which both float types hold exactly.
    let half = width.sign_bit();
    let (min, max, low, high) = match is_unsigned {
        true => (0, width.mask(), 0.0, half as f64 * 2.0),
        false => (half, half - 1, -(half as f64), half as f64),
    };

    let mut out = Writer::new(&[float], &[width.ty()]);
    let input = out.param(0);
    let [min, max, zero] = [min, max, 0].map(|bits| out.body.int(width, bits));
    let [low, high] = [low, high].map(|bound| {
        let bits = match from_64 {
            true => bound.to_bits(),
            false => (bound as f32).to_bits().into(),
        };
        out.body.constant(Op::Const(bits), float)
    });
    let is_too_high = out.value(Op::Numeric(eq + GE), &[input, high], Type::I32);
    out.leave_if(is_too_high, |out| _ = out.run(Op::Return, &[max]));
    let fits = out.value(Op::Numeric(eq + GT), &[input, low], Type::I32);
    out.leave_if(fits, |out| {
        let truncate = Op::Numeric(TRAPPING[usize::from(code)]);
        let result = out.value(truncate, &[input], width.ty());
        out.run(Op::Return, &[result]);
    });
    let is_number = out.value(Op::Numeric(eq), &[input, input], Type::I32);
    let result = out.value(Op::Select, &[min, zero, is_number], width.ty());
    out.run(Op::Return, &[result]);
    out.finish()
}
