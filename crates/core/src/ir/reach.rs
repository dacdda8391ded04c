//! Mod/ref information: which bytes an instruction may read or write through a pointer operand, and
//! whether the pointer escapes.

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

    pub(super) fn reading(reads: Span) -> Self {
        Self {
            reads,
            ..Self::NONE
        }
    }

    pub(super) fn writing(writes: Span) -> Self {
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
