//! Positions in the program's source, whichever format of debug info they come from.

pub trait Positions: Send + Sync {
    /// The source frames at `at`: the function, then those that the compiler inlined there.
    fn frames(&self, at: Common) -> Vec<SourceFrame>;
}

/// A line or column of 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// One line of a backtrace.
#[derive(Clone, Copy)]
pub struct SourceFrame {
    /// Identifies the source function.
    pub routine: Option<usize>,
    pub position: Position,
}

impl Position {
    pub fn has_line_of(self, other: Self) -> bool {
        (self.file, self.line) == (other.file, other.line)
    }

    pub fn to(self, precision: Precision) -> Self {
        match precision {
            Precision::Function => Self::default(),
            Precision::Line => Self { column: 0, ..self },
            Precision::Column => self,
        }
    }
}

/// The part of the source position of `loc` that merged instructions share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Common {
    pub loc: u32,
    /// How many source frames are shared, counted from the outermost.
    pub frames: u16,
    /// How precisely the last shared frame matches.
    pub precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Function,
    Line,
    Column,
}

impl Common {
    pub const ALL_FRAMES: u16 = u16::MAX;

    pub fn all(loc: u32) -> Self {
        Self {
            loc,
            frames: Self::ALL_FRAMES,
            precision: Precision::Column,
        }
    }
}
