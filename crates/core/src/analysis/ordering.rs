//! Finds the values that depend only on how two integers compare, as the result of a three-way
//! comparison does, and all that is computed from it.

use crate::ir::{Body, IntOp, Op, Value, Width, opcode};

/// `(x > y) - (x < y)`, masked and then tested, has four levels.
const MAX_LEVELS: u32 = 5;

/// An i32 that depends only on whether `left` is below, equal to or above `right`.
#[derive(Clone, Copy)]
pub struct Ordering {
    pub left: Value,
    pub right: Value,
    pub width: Width,
    /// `None` if only equality is tested.
    is_signed: Option<bool>,
    /// The value in those three cases.
    pub outcomes: [u64; 3],
    comparisons: u32,
}

#[derive(Clone, Copy)]
enum Operand {
    Constant(u64),
    Ordered(Ordering),
}

impl Ordering {
    /// `None` unless `op` combines several comparisons of the same two integers.
    pub fn of(body: &Body, op: Op, args: &[Value]) -> Option<Self> {
        combine(body, op, args, MAX_LEVELS).filter(|it| it.comparisons > 1)
    }

    /// The comparison of `left` with `right` that holds in just the `cases`. `None` for all or none.
    pub fn test(self, cases: [bool; 3]) -> Option<IntOp> {
        let signed = match cases {
            [true, false, false] => IntOp::LtS,
            [true, true, false] => IntOp::LeS,
            [false, true, false] => IntOp::Eq,
            [true, false, true] => IntOp::Ne,
            [false, true, true] => IntOp::GeS,
            [false, false, true] => IntOp::GtS,
            _ => return None,
        };
        Some(match self.is_signed {
            Some(true) => signed,
            _ => signed.unsigned(),
        })
    }

    fn of_comparison(op: Op, args: &[Value]) -> Option<Self> {
        let (Op::Int(op, width), &[left, right]) = (op, args) else {
            return None;
        };
        let outcomes = [0, 1, 2].map(|left| op.eval(width, left, 1).unwrap_or(0));
        op.is_test().then(|| Self {
            left,
            right,
            width,
            is_signed: (outcomes[0] != outcomes[2]).then_some(op != op.unsigned()),
            outcomes,
            comparisons: 1,
        })
    }

    /// Counts `other` in, and returns its outcomes by the cases of `self`.
    fn align(&mut self, other: Self) -> Option<[u64; 3]> {
        let [below, equal, above] = other.outcomes;
        if (self.is_signed.zip(other.is_signed)).is_some_and(|(own, other)| own != other) {
            return None;
        }
        self.is_signed = self.is_signed.or(other.is_signed);
        self.comparisons += other.comparisons;
        match (other.left, other.right) {
            pair if pair == (self.left, self.right) => Some([below, equal, above]),
            pair if pair == (self.right, self.left) => Some([above, equal, below]),
            _ => None,
        }
    }
}

fn operand(body: &Body, value: Value, levels: u32) -> Option<Operand> {
    let (op, args) = (body[value].op, body.args(value));
    match op {
        Op::Const(bits) => Some(Operand::Constant(bits)),
        _ => (combine(body, op, args, levels))
            .or_else(|| Ordering::of_comparison(op, args))
            .map(Operand::Ordered),
    }
}

/// Evaluates `op` in each of the three cases, if its operands are known in each.
fn combine(body: &Body, op: Op, args: &[Value], levels: u32) -> Option<Ordering> {
    let is_known = match op {
        Op::Int(op, Width::W32) => !op.divides(),
        Op::Select => body.ty(args[0]) == Width::W32.ty(),
        _ => op == Op::Numeric(opcode::I32_EXTEND8),
    };
    if !is_known || levels == 0 {
        return None;
    }
    let (mut found, mut known) = (None::<Ordering>, [[0; 3]; 3]);
    for (&arg, known) in args.iter().zip(&mut known) {
        *known = match (operand(body, arg, levels - 1)?, &mut found) {
            (Operand::Constant(bits), _) => [bits; 3],
            (Operand::Ordered(other), Some(first)) => first.align(other)?,
            (Operand::Ordered(first), None) => found.insert(first).outcomes,
        };
    }
    let mut found = found?;
    for (case, outcome) in found.outcomes.iter_mut().enumerate() {
        let [a, b, c] = known.map(|it| it[case]);
        *outcome = match op {
            Op::Int(op, width) => op.eval(width, a, b)?,
            Op::Select if c != 0 => a,
            Op::Select => b,
            _ => u64::from(a as i8 as u32),
        };
    }
    Some(found)
}
