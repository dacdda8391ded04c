//! Peephole rules for integer arithmetic. In canonical form, constants are on the right and `x - c`
//! is `x + -c`.

use super::builder::Builder;
use crate::ir::IntOp::{self, *};
use crate::ir::{Note, Op, Value, Width, opcode, size};
use crate::rules::Rule::{self, *};

/// A replacement value for an instruction, and the rule that produced it.
pub(super) type Rewrite = (Rule, Value);

impl Builder<'_> {
    /// Records that the rule fired and returns its value. If a test injects a fault into the rule,
    /// returns the value plus one.
    pub(super) fn rewritten(&mut self, width: Width, (rule, value): Rewrite) -> Value {
        rule.apply(width, value, |value| {
            let Some(width) = Width::of(self.body.ty(value)) else {
                return value;
            };
            let args = [value, self.body.int(width, 1)];
            self.append(Op::Int(Add, width), &args, &[width.ty()], Note::default())
        })
    }

    pub(super) fn unary(&mut self, op: IntOp, width: Width, a: Value) -> Value {
        if op == Eqz {
            return self.eqz(width, a);
        }
        let bits = self.body.bits(a).and_then(|bits| op.eval(width, bits, 0));
        match self.fold(FoldUnary, width, bits) {
            Some(rewrite) => self.rewritten(width, rewrite),
            None => self.numbered(Op::Int(op, width), &[a], width.ty()),
        }
    }

    pub(super) fn binary(&mut self, op: IntOp, width: Width, a: Value, b: Value) -> Value {
        let rewrite = match (self.body.bits(a), self.body.bits(b), op.swapped()) {
            (Some(_), None, Some(op)) => Some((ConstantToRight, self.binary(op, width, b, a))),
            _ if op.is_test() => self.comparison(op, width, a, b),
            (Some(a), Some(b), _) => self.fold(FoldBinary, width, op.eval(width, a, b)),
            (None, Some(constant), _) => self.with_constant_operand(op, width, a, constant),
            _ => self.with_two_variables(op, width, a, b),
        };
        match rewrite {
            Some(rewrite) => self.rewritten(width, rewrite),
            None => self.numbered(Op::Int(op, width), &[a, b], op.result(width)),
        }
    }

    /// A rewrite to the constant `bits`, if folding produced one.
    pub(super) fn fold(&mut self, rule: Rule, width: Width, bits: Option<u64>) -> Option<Rewrite> {
        Some((rule, self.body.int(width, bits?)))
    }

    pub(super) fn binary_with(
        &mut self,
        op: IntOp,
        width: Width,
        a: Value,
        constant: u64,
    ) -> Value {
        let b = self.body.int(width, constant);
        self.binary(op, width, a, b)
    }

    /// Like [`Self::with_constant`], for a value that nothing else uses.
    pub(super) fn only_with_constant(&self, value: Value, op: IntOp) -> Option<(Value, u64)> {
        self.with_constant(value, op)
            .filter(|_| self.is_single_use(value))
    }

    fn with_constant_operand(
        &mut self,
        op: IntOp,
        width: Width,
        a: Value,
        c: u64,
    ) -> Option<Rewrite> {
        let possible = self.possible_bits(a);
        let size = |bits: u64| size::signed(width.signed(bits));
        let bits = u64::from(width.bits());
        let (rule, op, a, c) = match op {
            Add | Sub | Or | Xor | Shl | ShrS | ShrU | Rotl | Rotr if c == 0 => {
                return Some((ZeroIdentity, a));
            }
            Mul | DivS | DivU if c == 1 => return Some((OneIdentity, a)),
            Mul if c == 0 => return Some((MulByZero, self.body.int(width, 0))),
            And if possible & !c == 0 => return Some((MaskKeepsBits, a)),
            And if c & c.wrapping_add(1) == 0 && self.range(a).1 <= c => {
                return Some((MaskKeepsRange, a));
            }
            Or if possible & !c == 0 => return Some((OrCoversBits, self.body.int(width, c))),
            Xor if c == 1 && possible == 1 && width == Width::W32 => {
                return Some((XorToEqz, self.eqz(width, a)));
            }
            Or if self.frame_offset(a).is_some() && possible & c == 0 => (FrameOrToAdd, Add, a, c),
            Sub => (SubToAdd, Add, a, c.wrapping_neg()),
            Mul if c.is_power_of_two() => (MulToShift, Shl, a, c.trailing_zeros().into()),
            DivU if c.is_power_of_two() => (DivToShift, ShrU, a, c.trailing_zeros().into()),
            RemU if c.is_power_of_two() => (RemToMask, And, a, c - 1),
            DivS | RemS | ShrS if c < width.sign_bit() && self.is_non_negative(a, width) => {
                (SignedToUnsigned, op.unsigned(), a, c)
            }
            Shl | ShrS | ShrU | Rotl | Rotr if c >= bits => (ReduceCount, op, a, c % bits),
            And if size(c & possible) < size(c) => (NarrowMask, And, a, c & possible),
            And if size(c | !possible) < size(c) => (WidenMask, And, a, c | !possible),
            Add => return self.add_constant(width, a, c),
            And | Or | Xor | Mul => {
                let (inner, first) = self.only_with_constant(a, op)?;
                (MergeConstants, op, inner, op.eval(width, first, c)?)
            }
            ShrS if let Some((inner, shifted)) = self.only_with_constant(a, Shl) => {
                let code = opcode::extension(width, bits - c)
                    .filter(|_| shifted == c && self.env.has_sign_extension)?;
                return Some((ShiftsToExtension, self.numeric(code, &[inner], width.ty())));
            }
            Shl | ShrS | ShrU => {
                let (inner, first) = self
                    .only_with_constant(a, op)
                    .filter(|(_, first)| first + c < bits)?;
                (MergeShifts, op, inner, first + c)
            }
            _ => return None,
        };
        Some((rule, self.binary_with(op, width, a, c)))
    }

    fn add_constant(&mut self, width: Width, a: Value, c: u64) -> Option<Rewrite> {
        if let Some((inner, first)) = self.with_constant(a, Add) {
            let sum = first.wrapping_add(c) & width.mask();
            let is_on_stack = matches!(self.body[inner].op, Op::Frame(_));
            return (sum == 0 || self.is_single_use(a) || is_on_stack)
                .then(|| (MergeAddends, self.binary_with(Add, width, inner, sum)));
        }
        if !self.is_single_use(a) {
            return None;
        }
        if let Some((left, right)) = self.operands(a, Sub) {
            let sum = self.body.bits(left)?.wrapping_add(c);
            let sum = self.body.int(width, sum);
            return Some((AddToMinuend, self.binary(Sub, width, sum, right)));
        }
        // (x + c1 + y) + c2  =>  (x + y) + (c1 + c2)
        let (left, right) = self.operands(a, Add)?;
        let ((x, first), y) = (self.only_with_constant(left, Add).map(|it| (it, right)))
            .or_else(|| self.only_with_constant(right, Add).map(|it| (it, left)))?;
        let sum = self.numbered(Op::Int(Add, width), &[x, y], width.ty());
        let constant = self.body.int(width, first.wrapping_add(c));
        let sum = self.numbered(Op::Int(Add, width), &[sum, constant], width.ty());
        Some((HoistAddend, sum))
    }

    fn with_two_variables(
        &mut self,
        op: IntOp,
        width: Width,
        a: Value,
        b: Value,
    ) -> Option<Rewrite> {
        let negation_of = |value: Value| {
            let (zero, inner) = self
                .operands(value, Sub)
                .filter(|_| self.is_single_use(value))?;
            (self.body.bits(zero) == Some(0)).then_some(inner)
        };
        let difference = |value: Value, subtracted: Value| {
            self.operands(value, Sub)
                .and_then(|(x, y)| (y == subtracted).then_some(x))
        };
        match op {
            And | Or if a == b => Some((Idempotent, a)),
            Xor | Sub if a == b => Some((SelfCancels, self.body.int(width, 0))),
            Sub if let Some((a, b)) = self.offsets_in_one_frame(a, b) => {
                Some((FrameDistance, self.body.int(width, a.wrapping_sub(b))))
            }
            Add => {
                if let Some(x) = difference(a, b).or(difference(b, a)) {
                    return Some((AddCancelsSub, x));
                }
                if let Some((x, y)) = negation_of(b)
                    .map(|y| (a, y))
                    .or(negation_of(a).map(|y| (b, y)))
                {
                    return Some((AddNegation, self.binary(Sub, width, x, y)));
                }
                let ((x, first), (y, second)) = (
                    self.only_with_constant(a, Add)?,
                    self.only_with_constant(b, Add)?,
                );
                let sum = self.numbered(Op::Int(Add, width), &[x, y], width.ty());
                let sum = self.binary_with(Add, width, sum, first.wrapping_add(second));
                Some((GatherAddends, sum))
            }
            Sub => match (self.operands(a, Add), negation_of(b)) {
                (Some((x, y)), _) if y == b => Some((SubCancelsRight, x)),
                (Some((x, y)), _) if x == b => Some((SubCancelsLeft, y)),
                (_, Some(y)) => Some((SubNegation, self.binary(Add, width, a, y))),
                _ => None,
            },
            Shl | ShrS | ShrU | Rotl | Rotr => {
                // Shifts take their count modulo the width, so an explicit mask is redundant.
                let (count, mask) = self.only_with_constant(b, And)?;
                let needed = u64::from(width.bits() - 1);
                (mask & needed == needed).then(|| (DropCountMask, self.binary(op, width, a, count)))
            }
            _ => None,
        }
    }
}
