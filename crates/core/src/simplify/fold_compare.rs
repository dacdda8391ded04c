//! Rules for comparisons, conditions and `select`.

use super::builder::Builder;
use super::facts::Condition;
use crate::ir::IntOp::{self, *};
use crate::ir::Width::{self, W32, W64};
use crate::ir::{Op, Type, Value, opcode};

impl Builder<'_> {
    pub(super) fn eqz(&mut self, width: Width, a: Value) -> Value {
        if let Some(truth) = self.truth(a) {
            return self.body.int(W32, (!truth).into());
        }
        let single = self.is_single_use(a);
        match (self.body[a].op, self.body.args(a)) {
            (Op::Int(Eqz, W32), &[inner]) if self.possible_bits(inner) == 1 => return inner,
            (Op::Numeric(opcode::EXTEND_U | opcode::EXTEND_S), &[inner]) if single => {
                return self.eqz(W32, inner);
            }
            (Op::Int(Sub | Xor, _), &[x, y]) if single => return self.binary(Eq, width, x, y),
            (Op::Int(Add, _), &[x, y]) if single => {
                if let Some(bits) = self.body.bits(y) {
                    return self.binary_with(Eq, width, x, bits.wrapping_neg());
                }
            }
            (op, &[x, y]) if single => match op.negated() {
                Some(Op::Int(negated, width)) => return self.binary(negated, width, x, y),
                Some(negated) => return self.numbered(negated, &[x, y], Type::I32),
                None => {}
            },
            _ => {}
        }
        self.numbered(Op::Int(Eqz, width), &[a], Type::I32)
    }

    pub(super) fn comparison(
        &mut self,
        op: IntOp,
        width: Width,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if let Some(holds) = self.decide(op, width, a, b) {
            return Some(self.body.int(W32, holds.into()));
        }
        if let Some((a, b)) = self
            .offsets_in_one_frame(a, b)
            .filter(|_| op == op.unsigned())
        {
            return op.eval(width, a, b).map(|holds| self.body.int(W32, holds));
        }
        let c = self.body.bits(b)?;
        let is_boolean = width == W32 && self.possible_bits(a) == 1;
        Some(match (op, c) {
            (Eq | LeU, 0) | (LtU, 1) => self.eqz(width, a),
            (GtU, 0) | (GeU, 1) => self.binary_with(Ne, width, a, 0),
            (Ne, 0) | (Eq, 1) if is_boolean => a,
            (Ne, 1) if is_boolean => self.eqz(width, a),
            (Eq | Ne, _) if self.only_with_constant(a, Add).is_some() => {
                let (inner, added) = self.with_constant(a, Add)?;
                self.binary_with(op, width, inner, c.wrapping_sub(added))
            }
            (Eq | Ne | LtU | LeU | GtU | GeU, ..0x8000_0000)
                if width == W64 && self.is_single_use(a) =>
            {
                let narrow = self.converted(a, &[opcode::EXTEND_U])?;
                self.binary_with(op, W32, narrow, c)
            }
            _ => return None,
        })
    }

    /// Whether an integer is other than zero, if that is certain here.
    fn truth(&self, value: Value) -> Option<bool> {
        match (
            self.range(value),
            self.body[value].op,
            self.body.args(value),
        ) {
            ((1.., _), ..) => Some(true),
            ((_, 0), ..) => Some(false),
            // The stack's first frame may begin at address 0 only if it fills the stack.
            _ if self.frame_offset(value).is_some() => Some(true),
            (_, Op::Int(op, width), &[a, b]) if op.is_test() => self.decide(op, width, a, b),
            _ => None,
        }
    }

    /// Strips from an i32 whatever does not affect whether it is zero.
    pub fn condition(&mut self, mut value: Value) -> Condition {
        let mut inverted = false;
        loop {
            if let Some(truth) = self.truth(value) {
                return Condition::Known(truth != inverted);
            }
            let bits = |value: Value| self.body.bits(value);
            let (inner, inverts) = match (self.body[value].op, self.body.args(value)) {
                (Op::Int(Eqz, W32), &[inner]) => (inner, true),
                _ if !self.is_single_use(value) => break,
                (Op::Int(Ne, W32), &[inner, zero]) if bits(zero) == Some(0) => (inner, false),
                (Op::Int(Ne, W64), &[inner, zero]) if bits(zero) == Some(0) => {
                    (self.eqz(W64, inner), true)
                }
                (Op::Int(Sub, W32), &[zero, inner]) if bits(zero) == Some(0) => (inner, false),
                (Op::Numeric(opcode::I32_EXTEND8), &[inner])
                    if self.possible_bits(inner) <= 0xff =>
                {
                    (inner, false)
                }
                (Op::Select, &[a, b, inner]) => match (bits(a), bits(b)) {
                    (Some(1..), Some(0)) => (inner, false),
                    (Some(0), Some(1..)) => (inner, true),
                    _ => break,
                },
                _ => break,
            };
            value = inner;
            inverted ^= inverts;
        }
        if inverted {
            Condition::Zero(value)
        } else {
            Condition::NonZero(value)
        }
    }

    pub(super) fn select(&mut self, a: Value, b: Value, condition: Value, ty: Type) -> Value {
        let (a, b, condition) = match self.condition(condition) {
            Condition::Known(holds) => return if holds { a } else { b },
            Condition::NonZero(value) => (a, b, value),
            Condition::Zero(value) => (b, a, value),
        };
        match (ty, self.body.bits(a), self.body.bits(b)) {
            _ if a == b => a,
            (Type::I32, Some(1), Some(0)) => self.binary_with(Ne, W32, condition, 0),
            (Type::I32, Some(0), Some(1)) => self.eqz(W32, condition),
            (Type::I32, _, Some(0)) if a == condition => a,
            (Type::I32, _, Some(0)) if self.are_boolean(a, condition) => {
                self.binary(And, W32, a, condition)
            }
            (Type::I32, Some(1), _) if self.are_boolean(b, condition) => {
                self.binary(Or, W32, b, condition)
            }
            _ => self.numbered(Op::Select, &[a, b, condition], ty),
        }
    }

    fn are_boolean(&self, a: Value, b: Value) -> bool {
        self.possible_bits(a) | self.possible_bits(b) == 1
    }
}
