//! Mod/ref information: which bytes an instruction may read or write through a pointer operand, and
//! whether the pointer escapes.

use super::{Body, Callee, Env, Op, Value};

/// A half-open range of byte offsets from an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: i32,
    pub end: i32,
}

impl Span {
    pub const EMPTY: Self = Self {
        start: i32::MAX,
        end: i32::MIN,
    };
    pub const ALL: Self = Self {
        start: i32::MIN,
        end: i32::MAX,
    };

    pub fn new(start: i64, bytes: u64) -> Self {
        let end = start.saturating_add_unsigned(bytes);
        match (i32::try_from(start), i32::try_from(end)) {
            (Ok(start), Ok(end)) => Self { start, end },
            _ => Self::ALL,
        }
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// The least span that holds both.
    fn union(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    fn moved(self, by: Option<i32>) -> Self {
        match by {
            _ if self.is_empty() => Self::EMPTY,
            Some(by) if self != Self::ALL => {
                let bytes = self.end.abs_diff(self.start);
                Self::new(i64::from(self.start) + i64::from(by), bytes.into())
            }
            _ => Self::ALL,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reach {
    pub reads: Span,
    pub writes: Span,
    /// The address escapes, so any later access may use it.
    pub captures: bool,
}

impl Reach {
    pub const NONE: Self = Self {
        reads: Span::EMPTY,
        writes: Span::EMPTY,
        captures: false,
    };
    pub const CAPTURES: Self = Self {
        captures: true,
        ..Self::NONE
    };

    fn reading(reads: Span) -> Self {
        Self {
            reads,
            ..Self::NONE
        }
    }

    fn writing(writes: Span) -> Self {
        Self {
            writes,
            ..Self::NONE
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            reads: self.reads.union(other.reads),
            writes: self.writes.union(other.writes),
            captures: self.captures || other.captures,
        }
    }

    /// Shifts the spans up by `by` bytes. `None` is an unknown shift, which widens them to
    /// everything.
    pub fn moved(self, by: Option<i32>) -> Self {
        Self {
            reads: self.reads.moved(by),
            writes: self.writes.moved(by),
            ..self
        }
    }
}

/// `memory.copy` or `memory.fill`, within memory 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bulk {
    Copy,
    Fill,
}

impl Env {
    pub fn bulk(&self, op: Op) -> Option<Bulk> {
        let Op::Rare(id) = op else { return None };
        match self.rare[id as usize].bytes[..] {
            [0xfc, 10, 0, 0] => Some(Bulk::Copy),
            [0xfc, 11, 0] => Some(Bulk::Fill),
            _ => None,
        }
    }
}

impl Body {
    /// How `inst` accesses memory through one operand. Deriving the result from the address does
    /// not count as capturing it; the caller must follow the result.
    pub fn reach(&self, env: &Env, inst: Value, operand: usize) -> Reach {
        let op = self[inst].op;
        let bulk_span = || match self.bits(self.args(inst)[2]) {
            Some(bytes) => Span::new(0, bytes),
            None => Span::new(0, i32::MAX as u64 / 2),
        };
        match (op, operand) {
            (Op::Int(..) | Op::Numeric(_) | Op::Select | Op::Branch | Op::Switch(_), _) => {
                Reach::NONE
            }
            (Op::Load(access), _) => Reach::reading(access.span()),
            (Op::Store(access), 0) => Reach::writing(access.span()),
            (Op::Call(Callee::Direct(func), _) | Op::TailCall(Callee::Direct(func)), _) => {
                let known = env.funcs[func].reach.get(operand);
                known.copied().unwrap_or(Reach::CAPTURES)
            }
            _ => match (env.bulk(op), operand) {
                (Some(_), 0) => Reach::writing(bulk_span()),
                (Some(Bulk::Copy), 1) => Reach::reading(bulk_span()),
                (Some(_), 2) => Reach::NONE,
                _ => Reach::CAPTURES,
            },
        }
    }
}
