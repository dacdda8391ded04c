//! Rules for comparisons, conditions and `select`.

use std::ops::Not;

use super::builder::Builder;
use super::facts::Condition;
use super::fold_int::Rewrite;
use crate::analysis::Ordering;
use crate::ir::IntOp::{self, *};
use crate::ir::Width::{self, W32, W64};
use crate::ir::{Op, Type, Value, opcode};
use crate::rules::Rule::*;

impl Builder<'_> {
    pub(super) fn eqz(&mut self, width: Width, a: Value) -> Value {
        match self.rewrite_eqz(width, a) {
            Some((width, rewrite)) => self.rewritten(width, rewrite),
            None => self.numbered(Op::Int(Eqz, width), &[a], Type::I32),
        }
    }

    /// Rewrites `eqz a`. Also returns the width of the compared operands, for recording the rule.
    fn rewrite_eqz(&mut self, mut width: Width, a: Value) -> Option<(Width, Rewrite)> {
        if let Some(truth) = self.truth(a) {
            return Some((width, (EqzKnown, self.body.int(W32, (!truth).into()))));
        }
        let rewrite = match (self.body[a].op, self.body.args(a)) {
            (Op::Int(Eqz, W32), &[inner]) if self.possible_bits(inner) == 1 => (DoubleEqz, inner),
            _ if !self.is_single_use(a) => return None,
            (Op::Numeric(opcode::EXTEND_U | opcode::EXTEND_S), &[inner]) => {
                (EqzOfExtension, self.eqz(W32, inner))
            }
            (Op::Int(Sub | Xor, _), &[x, y]) => (EqzOfDifference, self.binary(Eq, width, x, y)),
            (Op::Int(Add, _), &[x, y]) => {
                let negated = self.body.bits(y)?.wrapping_neg();
                (EqzOfSum, self.binary_with(Eq, width, x, negated))
            }
            (op, &[x, y]) => match op.negated()? {
                Op::Int(negated, compared) => {
                    width = compared;
                    (EqzOfComparison, self.binary(negated, width, x, y))
                }
                negated => (
                    EqzOfFloatEquality,
                    self.numbered(negated, &[x, y], Type::I32),
                ),
            },
            _ => return None,
        };
        Some((width, rewrite))
    }

    pub(super) fn comparison(
        &mut self,
        op: IntOp,
        width: Width,
        a: Value,
        b: Value,
    ) -> Option<Rewrite> {
        if let Some(holds) = self.decide(op, width, a, b) {
            return Some((ComparisonKnown, self.body.int(W32, holds.into())));
        }
        if let Some((a, b)) = self
            .offsets_in_one_frame(a, b)
            .filter(|_| op == op.unsigned())
        {
            return self.fold(FrameComparison, W32, op.eval(width, a, b));
        }
        let c = self.body.bits(b)?;
        let is_boolean = width == W32 && self.possible_bits(a) == 1;
        Some(match (op, c) {
            (Eq | LeU, 0) | (LtU, 1) => (CompareToEqz, self.eqz(width, a)),
            (GtU, 0) | (GeU, 1) => (CompareToNonZero, self.binary_with(Ne, width, a, 0)),
            (Ne, 0) | (Eq, 1) if is_boolean => (BooleanIsTrue, a),
            (Ne, 1) if is_boolean => (BooleanIsFalse, self.eqz(width, a)),
            (Eq | Ne, _) if let Some((inner, added)) = self.only_with_constant(a, Add) => {
                let c = c.wrapping_sub(added);
                (EqualityOfSum, self.binary_with(op, width, inner, c))
            }
            (Eq | Ne | LtU | LeU | GtU | GeU, ..0x8000_0000)
                if width == W64 && self.is_single_use(a) =>
            {
                let narrow = self.converted(a, &[opcode::EXTEND_U])?;
                (NarrowComparison, self.binary_with(op, W32, narrow, c))
            }
            _ => return None,
        })
    }

    /// Rewrites a truth value that is computed from several comparisons of two integers as one.
    pub(super) fn one_comparison(&mut self, op: Op, args: &[Value]) -> Option<Value> {
        // A quick test that spares long chains of arithmetic the search.
        if matches!(op, Op::Int(op, _) if !op.is_test()) && self.possible_bits(*args.last()?) > 1 {
            return None;
        }
        let ordering = Ordering::of(&self.body, op, args)?;
        let is_boolean = ordering.outcomes.iter().all(|&it| it <= 1);
        let value = is_boolean.then(|| self.is_nonzero(ordering))??;
        Some(self.rewritten(ordering.width, (OrderToComparison, value)))
    }

    fn is_nonzero(&mut self, ordering: Ordering) -> Option<Value> {
        let op = ordering.test(ordering.outcomes.map(|it| it != 0))?;
        Some(self.binary(op, ordering.width, ordering.left, ordering.right))
    }

    /// Whether an integer is nonzero, if that is known here.
    fn truth(&self, value: Value) -> Option<bool> {
        let (rule, truth) = match (
            self.range(value),
            self.body[value].op,
            self.body.args(value),
        ) {
            ((1.., _), ..) => (TrueByRange, true),
            ((_, 0), ..) => (FalseByRange, false),
            // A frame address is nonzero: a frame could start at 0 only by exhausting the stack.
            _ if self.frame_offset(value).is_some() => (FrameIsTrue, true),
            (_, Op::Int(op, width), &[a, b]) if op.is_test() => {
                return self.decide(op, width, a, b);
            }
            _ => return None,
        };
        Some(rule.apply(self.width_of(value), truth, Not::not))
    }

    /// Strips from an i32 whatever does not affect whether it is zero.
    pub fn condition(&mut self, mut value: Value) -> Condition {
        let mut inverted = false;
        loop {
            if let Some(truth) = self.truth(value) {
                return Condition::Known(truth != inverted);
            }
            if let Some(ordering) =
                Ordering::of(&self.body, self.body[value].op, self.body.args(value))
                && let Some(test) = self.is_nonzero(ordering)
            {
                value = test;
                inverted ^= IfOrder.apply(ordering.width, false, Not::not);
                continue;
            }
            let bits = |value: Value| self.body.bits(value);
            let (rule, width, inner, inverts) = match (self.body[value].op, self.body.args(value)) {
                (Op::Int(Eqz, W32), &[inner]) => (IfEqz, W32, inner, true),
                _ if !self.is_single_use(value) => break,
                (Op::Int(Ne, width), &[inner, zero]) if bits(zero) == Some(0) => match width {
                    W32 => (IfNonZero, W32, inner, false),
                    W64 => (IfNonZero, W64, self.eqz(W64, inner), true),
                },
                (Op::Int(Sub, W32), &[zero, inner]) if bits(zero) == Some(0) => {
                    (IfNegation, W32, inner, false)
                }
                (Op::Numeric(opcode::I32_EXTEND8), &[inner])
                    if self.possible_bits(inner) <= 0xff =>
                {
                    (IfExtension, W32, inner, false)
                }
                (Op::Select, &[a, b, inner]) => match (bits(a), bits(b)) {
                    (Some(1..), Some(0)) => (IfSelect, W32, inner, false),
                    (Some(0), Some(1..)) => (IfInvertedSelect, W32, inner, true),
                    _ => break,
                },
                _ => break,
            };
            value = inner;
            inverted ^= rule.apply(width, inverts, Not::not);
        }
        if inverted {
            Condition::Zero(value)
        } else {
            Condition::NonZero(value)
        }
    }

    pub(super) fn select(&mut self, a: Value, b: Value, condition: Value, ty: Type) -> Value {
        let width = Width::of(ty).unwrap_or(W32);
        let (a, b, condition) = match self.condition(condition) {
            Condition::Known(true) => return self.rewritten(width, (SelectKnown, a)),
            Condition::Known(false) => return self.rewritten(width, (SelectKnown, b)),
            Condition::NonZero(value) => (a, b, value),
            Condition::Zero(value) => (b, a, value),
        };
        let rewrite = match (ty, self.body.bits(a), self.body.bits(b)) {
            _ if a == b => (SelectSame, a),
            (Type::I32, Some(1), Some(0)) => {
                (SelectToNonZero, self.binary_with(Ne, W32, condition, 0))
            }
            (Type::I32, Some(0), Some(1)) => (SelectToEqz, self.eqz(W32, condition)),
            (Type::I32, _, Some(0)) if a == condition => (SelectOfCondition, a),
            (Type::I32, _, Some(0)) if self.are_boolean(a, condition) => {
                (SelectToAnd, self.binary(And, W32, a, condition))
            }
            (Type::I32, Some(1), _) if self.are_boolean(b, condition) => {
                (SelectToOr, self.binary(Or, W32, b, condition))
            }
            _ => return self.numbered(Op::Select, &[a, b, condition], ty),
        };
        self.rewritten(width, rewrite)
    }

    fn are_boolean(&self, a: Value, b: Value) -> bool {
        self.possible_bits(a) | self.possible_bits(b) == 1
    }
}
