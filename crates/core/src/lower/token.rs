//! Stack code whose locals are still SSA values.

use crate::ir::{Block, Clause, Value, Values};

/// A whole function.
#[derive(Default)]
pub struct Listing {
    pub tokens: Vec<Token>,
    pub openings: Vec<Opening>,
    pub tables: Vec<Vec<u32>>,
}

/// Labels are relative depths, as in the binary format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Get(Value),
    Set(Value),
    Tee(Value),
    Drop,
    /// A constant or an instruction, with its operands on the stack.
    Op(Value),
    /// An index into [`Listing::openings`].
    Open(u32),
    Else,
    /// A legacy clause: its tag, and how many values it starts with.
    Catch(Option<u32>, u16),
    End,
    Delegate(u32),
    /// A depth and the IR terminator that the branch implements, as in the other branches.
    Br(u32, Value),
    BrIf(u32, Test),
    /// An index into [`Listing::tables`].
    BrTable(u32, Value),
    Rethrow(u32, Value),
    Return(Value),
    /// Any other terminator that leaves the function.
    Exit(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Opening {
    pub construct: Construct,
    pub results: Results,
    /// The block in which it starts, and the one that its end leads to.
    pub first: Block,
    pub next: Block,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    pub branch: Value,
    /// Whether the condition, as encoded, is likely to hold.
    pub likely: Option<bool>,
}

impl Test {
    pub fn hint(self) -> Option<Hint> {
        let Self { branch, likely } = self;
        likely.map(|likely| Hint { likely, branch })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Construct {
    Block,
    Loop,
    If(Test),
    LegacyTry,
    TryTable(Vec<(Clause, u32)>),
}

/// What a construct leaves on the stack.
#[derive(Clone, Debug, PartialEq)]
pub enum Results {
    /// Values of the same types as these.
    Like(Values),
    /// The function's results.
    Function,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    /// Whether the condition, as encoded, is likely to hold.
    pub likely: bool,
    pub branch: Value,
}
