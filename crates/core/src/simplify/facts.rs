//! Flow-sensitive facts about values, learnt from dominating branches and memory accesses.

use std::ops::Not;

use super::builder::Builder;
use super::fact_table::Relation;
use crate::ir::{IntOp, Op, Pred, Value, Width};
use crate::rules::Rule::{self, *};

/// How many levels of `and` and `or` to look through in a branch condition.
const CONDITION_DEPTH: u32 = 2;

/// A simplified branch condition.
pub enum Condition {
    Known(bool),
    NonZero(Value),
    Zero(Value),
}

/// Canonicalizes a comparison to `==` or `<`. The flag says whether the result must be negated.
fn relation(op: IntOp, a: Value, b: Value) -> (Relation, bool) {
    use IntOp::*;
    match op {
        Eq | Ne => ((Eq, a.min(b), a.max(b)), op == Ne),
        LtS | LtU => ((op, a, b), false),
        GtS => ((LtS, b, a), false),
        GtU => ((LtU, b, a), false),
        GeS => ((LtS, a, b), true),
        GeU => ((LtU, a, b), true),
        LeS => ((LtS, b, a), true),
        _ => ((LtU, b, a), true),
    }
}

/// Fault injection for tests of the rules: makes a range wrong by excluding its ends.
fn too_narrow((low, high): (u64, u64)) -> (u64, u64) {
    match high.saturating_sub(low) {
        0 => (low ^ 1, low ^ 1),
        1 => (high, high),
        _ => (low + 1, high - 1),
    }
}

impl Builder<'_> {
    fn learn_range(&mut self, rule: Rule, value: Value, range: (u64, u64)) {
        let (low, high) = rule.apply(self.width_of(value), range, too_narrow);
        self.facts.ranges.add(value, (low, high), self.block);
    }

    /// The least and the greatest unsigned value that an integer can have here.
    pub fn range(&self, value: Value) -> (u64, u64) {
        if let Some(bits) = self.body.bits(value) {
            return (bits, bits);
        }
        let by_bits = (0, self.possible_bits(value));
        let mut range = RangeOfBits.apply(self.width_of(value), by_bits, too_narrow);
        for ((low, high), from) in self.facts.ranges.of(value) {
            // Facts that contradict each other mean dead code, where any answer will do.
            if low <= range.1 && high >= range.0 && self.dominators.dominates(from, self.block) {
                range = (range.0.max(low), range.1.min(high));
            }
        }
        range
    }

    /// Whether this many bytes from `address` on, at least one, are known to be inside memory 0.
    pub(super) fn is_accessible(&self, address: Value, bytes: u64) -> bool {
        let covers = |rule: Rule, known: u64| {
            known > 0 && rule.apply(self.width_of(address), known, |it| it + 8) >= bytes
        };
        let mut accesses = self.facts.accessed.of(address);
        let proven = accesses.find(|&(_, from)| self.dominators.dominates(from, self.block));
        let by_size = || (self.env.memory.min_bytes).saturating_sub(self.range(address).1);
        proven.is_some_and(|(end, _)| covers(InBoundsByAccess, end))
            || covers(InBoundsByRange, by_size())
    }

    pub(super) fn learn_accessed(&mut self, address: Value, end: u64) {
        self.facts.accessed.add(address, end, self.block);
    }

    /// The outcome of a comparison, if it is certain here.
    pub(super) fn decide(&self, op: IntOp, width: Width, a: Value, b: Value) -> Option<bool> {
        let ((kind, a, b), opposite) = relation(op, a, b);
        let recalled = |relation: Relation| {
            let &(holds, from) = self.facts.relations.get(&relation)?;
            self.dominators.dominates(from, self.block).then_some(holds)
        };
        let (mut left, mut right) = (self.range(a), self.range(b));
        if kind == IntOp::LtS {
            // Flipping the sign bit turns the signed order into the unsigned one.
            let signed = |(low, high): (u64, u64)| match (low ^ high) & width.sign_bit() {
                0 => {
                    let flipped = (low ^ width.sign_bit(), high ^ width.sign_bit());
                    SignedRange.apply(width, flipped, too_narrow)
                }
                _ => (0, width.mask()),
            };
            (left, right) = (signed(left), signed(right));
        }
        let needs_impossible_bit = |constant: Value, other: Value| {
            (self.body.bits(constant)).is_some_and(|bits| bits & !self.possible_bits(other) != 0)
        };
        let (rule, holds) = match kind {
            _ if a == b => (SameOperands, kind == IntOp::Eq),
            IntOp::Eq if left.1 < right.0 || right.1 < left.0 => (DisjointRanges, false),
            IntOp::Eq if left == right && left.0 == left.1 => (SameSingleValue, true),
            IntOp::Eq if needs_impossible_bit(a, b) || needs_impossible_bit(b, a) => {
                (ImpossibleBit, false)
            }
            IntOp::Eq => (RecalledEquality, recalled((kind, a, b))?),
            _ if left.1 < right.0 => (BelowByRange, true),
            _ if left.0 >= right.1 => (NotBelowByRange, false),
            _ if recalled((kind, b, a)) == Some(true) => (RecalledConverse, false),
            _ => (RecalledOrder, recalled((kind, a, b))?),
        };
        Some(rule.apply(width, holds != opposite, Not::not))
    }

    /// Records what taking `edge` implies. It must be the current block's only incoming edge.
    pub(super) fn learn_from_edge(&mut self, edge: Pred) {
        let terminator = self.body.terminator(edge.block);
        match (self.body[terminator].op, self.body.args(terminator)) {
            (Op::Branch, &[condition]) => {
                self.learn_truth(condition, edge.edge == 0, CONDITION_DEPTH)
            }
            // Searching a long table for each of its edges would take quadratic time.
            (Op::Switch(id), &[index]) if self.body.cases[id as usize].len() <= 64 => {
                let cases = &self.body.cases[id as usize];
                let low = cases
                    .iter()
                    .position(|&case| case == edge.edge)
                    .unwrap_or(0);
                let high = cases.iter().rposition(|&case| case == edge.edge);
                let high = high
                    .filter(|high| high + 1 < cases.len())
                    .map_or(u64::MAX, |it| it as u64);
                self.learn_range(RangeOfCase, index, (low as u64, high));
            }
            _ => {}
        }
    }

    fn learn_truth(&mut self, value: Value, truth: bool, depth: u32) {
        match truth {
            true => self.learn_range(RangeIfTrue, value, (1, u64::MAX)),
            false => self.learn_range(RangeIfFalse, value, (0, 0)),
        }
        match (self.body[value].op, self.body.args(value)) {
            (Op::Int(IntOp::Eqz, width), &[inner]) => {
                self.learn_truth(inner, LearnFromEqz.apply(width, !truth, Not::not), 0)
            }
            (Op::Int(op, width), &[a, b]) if op.is_test() => {
                let op = if truth { Some(op) } else { op.negated() };
                self.learn_comparison(op.expect("a comparison"), width, a, b);
            }
            (Op::Int(op, width), &[a, b]) if depth > 0 => {
                let rule = match (op, truth) {
                    (IntOp::And, true) => LearnFromAnd,
                    (IntOp::Or, false) => LearnFromOr,
                    _ => return,
                };
                let truth = rule.apply(width, truth, Not::not);
                self.learn_truth(a, truth, depth - 1);
                self.learn_truth(b, truth, depth - 1);
            }
            _ => {}
        }
    }

    fn learn_comparison(&mut self, op: IntOp, width: Width, a: Value, b: Value) {
        let (relation, opposite) = relation(op, a, b);
        let holds = LearnRelation.apply(width, !opposite, Not::not);
        self.facts.relations.insert(relation, (holds, self.block));
        self.learn_bound(op, width, a, b);
        self.learn_bound(op.swapped().expect("a comparison"), width, b, a);
    }

    /// Narrows the range of `value`, given that `value op other` holds.
    fn learn_bound(&mut self, op: IntOp, width: Width, value: Value, other: Value) {
        use IntOp::*;
        let (own, (low, high)) = (self.range(value), self.range(other));
        let (sign, positive) = (width.sign_bit(), high < width.sign_bit());
        let op = if positive && own.1 < sign && op != op.unsigned() {
            LearnAsUnsigned.apply(width, op.unsigned(), |_| Eq)
        } else {
            op
        };
        let (rule, bound) = match op {
            Eq => (BoundByEq, (low, high)),
            Ne if low == high && low == own.0 => (BoundByNeLowest, (low.saturating_add(1), own.1)),
            Ne if low == high && low == own.1 => (BoundByNeHighest, (own.0, low.saturating_sub(1))),
            LtU => (BoundByLtU, (0, high.saturating_sub(1))),
            LeU => (BoundByLeU, (0, high)),
            GtU => (BoundByGtU, (low.saturating_add(1), own.1)),
            GeU => (BoundByGeU, (low, own.1)),
            GtS if positive => (BoundByGtS, (low + 1, sign - 1)),
            GeS if positive => (BoundByGeS, (low, sign - 1)),
            LtS if high == 0 => (BoundByLtS, (sign, own.1)),
            _ => return,
        };
        if bound.0 <= bound.1 && (bound.0 > own.0 || bound.1 < own.1) {
            self.learn_range(rule, value, bound);
        }
    }
}
