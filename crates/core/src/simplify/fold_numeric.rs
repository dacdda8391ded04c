//! Rules for conversions and floats.
//!
//! Only operations that IEEE 754 defines exactly are folded, and never to a NaN, so the result is
//! the same on every host.

use super::builder::Builder;
use crate::ir::opcode::*;
use crate::ir::{Op, Type, Value, Width};

impl Builder<'_> {
    pub(super) fn numeric(&mut self, code: u8, args: &[Value], ty: Type) -> Value {
        let folded = match *args {
            [a] => self.conversion(code, a, ty),
            [a, b] => (self.body.bits(a).zip(self.body.bits(b)))
                .and_then(|(a, b)| float_binary(code, a, b))
                .map(|bits| self.body.constant(Op::Const(bits), ty)),
            _ => None,
        };
        folded.unwrap_or_else(|| self.numbered(Op::Numeric(code), args, ty))
    }

    fn conversion(&mut self, code: u8, a: Value, ty: Type) -> Option<Value> {
        let possible = self.possible_bits(a);
        if let Some(bits) = self.body.bits(a) {
            let width = Width::of(ty)?;
            let bits = match (code, extends_from(code)) {
                (_, Some(kept)) => ((bits << (64 - kept)) as i64 >> (64 - kept)) as u64,
                (WRAP | EXTEND_U | I32_REINTERPRET | I64_REINTERPRET, _) => bits,
                _ => return None,
            };
            return Some(self.body.int(width, bits));
        }
        match code {
            WRAP => self.converted(a, &[EXTEND_S, EXTEND_U]),
            EXTEND_U => {
                (self.converted(a, &[WRAP])).filter(|&wide| self.possible_bits(wide) >> 32 == 0)
            }
            EXTEND_S => (possible >> 31 == 0).then(|| self.numeric(EXTEND_U, &[a], ty)),
            I32_REINTERPRET => self.converted(a, &[F32_REINTERPRET]),
            I64_REINTERPRET => self.converted(a, &[F64_REINTERPRET]),
            F32_REINTERPRET => self.converted(a, &[I32_REINTERPRET]),
            F64_REINTERPRET => self.converted(a, &[I64_REINTERPRET]),
            _ => {
                let kept = extends_from(code)?;
                let already = match self.body[a].op {
                    Op::Load(access) => access.is_signed() && access.bytes() * 8 <= kept,
                    op => op == Op::Numeric(code),
                };
                (already || possible >> (kept - 1) == 0).then_some(a)
            }
        }
    }
}

fn float_binary(code: u8, a: u64, b: u64) -> Option<u64> {
    macro_rules! fold {
        ($float:ty, $first_comparison:expr, $add:expr) => {{
            let (a, b) = (<$float>::from_bits(a as _), <$float>::from_bits(b as _));
            let comparisons = [a == b, a != b, a < b, a > b, a <= b, a >= b];
            if let Some(&holds) = comparisons.get(usize::from(code - $first_comparison)) {
                return Some(holds.into());
            }
            let result = *[a + b, a - b, a * b, a / b].get(usize::from(code - $add))?;
            (!result.is_nan()).then(|| result.to_bits().into())
        }};
    }
    match code {
        F32_EQ..F64_EQ | F32_ADD..=F32_COPYSIGN => fold!(f32, F32_EQ, F32_ADD),
        _ => fold!(f64, F64_EQ, F64_ADD),
    }
}
