//! Rules for conversions and floats.
//!
//! Only operations that IEEE 754 defines exactly are folded, and never to a NaN, so the result is
//! the same on every host.

use super::builder::Builder;
use super::fold_int::Rewrite;
use crate::ir::opcode::*;
use crate::ir::{Op, Type, Value, Width};
use crate::rules::Rule::*;

impl Builder<'_> {
    pub(super) fn numeric(&mut self, code: u8, args: &[Value], ty: Type) -> Value {
        let folded = match *args {
            [a] => (self.conversion(code, a, ty)).map(|it| self.rewritten(self.width_of(it.1), it)),
            [a, b] => (self.body.bits(a).zip(self.body.bits(b)))
                .and_then(|(a, b)| float_binary(code, a, b))
                .map(|bits| self.body.constant(Op::Const(bits), ty)),
            _ => None,
        };
        folded.unwrap_or_else(|| self.numbered(Op::Numeric(code), args, ty))
    }

    fn conversion(&mut self, code: u8, a: Value, ty: Type) -> Option<Rewrite> {
        let possible = self.possible_bits(a);
        if let Some(bits) = self.body.bits(a) {
            let width = Width::of(ty)?;
            let bits = match (code, extends_from(code)) {
                (_, Some(kept)) => ((bits << (64 - kept)) as i64 >> (64 - kept)) as u64,
                (WRAP | EXTEND_U | I32_REINTERPRET | I64_REINTERPRET, _) => bits,
                _ => return None,
            };
            return Some((FoldConversion, self.body.int(width, bits)));
        }
        Some(match code {
            WRAP => (WrapOfExtension, self.converted(a, &[EXTEND_S, EXTEND_U])?),
            EXTEND_U => {
                let wide = self.converted(a, &[WRAP])?;
                (self.possible_bits(wide) >> 32 == 0).then_some((ExtensionOfWrap, wide))?
            }
            EXTEND_S if possible >> 31 == 0 => (ExtendUnsigned, self.numeric(EXTEND_U, &[a], ty)),
            EXTEND_S => return None,
            I32_REINTERPRET => (ReinterpretTwice, self.converted(a, &[F32_REINTERPRET])?),
            I64_REINTERPRET => (ReinterpretTwice, self.converted(a, &[F64_REINTERPRET])?),
            F32_REINTERPRET => (ReinterpretTwice, self.converted(a, &[I32_REINTERPRET])?),
            F64_REINTERPRET => (ReinterpretTwice, self.converted(a, &[I64_REINTERPRET])?),
            _ => match (self.body[a].op, extends_from(code)?) {
                (Op::Load(load), kept) if load.is_signed() && load.bytes() * 8 <= kept => {
                    (ExtensionOfLoad, a)
                }
                (op, _) if op == Op::Numeric(code) => (ExtensionTwice, a),
                (_, kept) if possible >> (kept - 1) == 0 => (ExtensionOfSmall, a),
                _ => return None,
            },
        })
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
