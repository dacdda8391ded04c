//! What the input's debug info says of each offset.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::StackFrame;
use super::dwarf::Index;
use super::source_map::SourceMap;
use super::trace::{Common, Precision};
use crate::ir::Func;

#[derive(Default)]
pub struct Sources {
    pub bodies: Bodies,
    pub dwarf: Option<Index>,
    pub map: Option<SourceMap>,
    pub watched: FxHashMap<Func, Watched>,
}

/// Where each function's body is in the input, from its locals' declaration on. In order.
#[derive(Clone, Default)]
pub struct Bodies(pub Vec<(Func, Range<u32>)>);

/// The slots of one function that hold something with a name.
#[derive(Default)]
pub struct Watched {
    pub locals: FxHashSet<u32>,
    /// Entries of the operand stack, each with the offsets at which it matters. Sorted.
    pub stack: Vec<(Range<u32>, u32)>,
    pub frame: Option<StackFrame>,
}

/// Line 0 is no line, and column 0 no column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// One line of a backtrace.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Tells source functions apart.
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

impl Bodies {
    pub fn at(&self, loc: u32) -> Option<&(Func, Range<u32>)> {
        let body = self.0.get(self.0.partition_point(|it| it.1.end <= loc));
        body.filter(|it| it.1.contains(&loc))
    }
}

impl Sources {
    pub fn body(&self, func: Func) -> Option<Range<u32>> {
        let index = self.bodies.0.binary_search_by_key(&func, |it| it.0).ok()?;
        Some(self.bodies.0[index].1.clone())
    }

    pub fn func_at(&self, loc: u32) -> Option<Func> {
        Some(self.bodies.at(loc)?.0)
    }

    pub fn stack_frame_at(&self, loc: u32) -> Option<&StackFrame> {
        self.watched.get(&self.func_at(loc)?)?.frame.as_ref()
    }

    /// The function at `at`, then those that the compiler has inlined there.
    pub fn frames(&self, at: Common) -> Vec<Frame> {
        let mut frames = match &self.dwarf {
            Some(dwarf) => dwarf.frames(at.loc),
            None => vec![Frame {
                routine: self.func_at(at.loc).map(|func| func.0 as usize),
                position: self.mapped(at.loc).unwrap_or_default(),
            }],
        };
        frames.truncate(at.frames.into());
        if let Some(last) = frames.last_mut() {
            last.position = last.position.to(at.precision);
        }
        frames
    }

    fn mapped(&self, loc: u32) -> Option<Position> {
        Some(self.map.as_ref()?.at(loc, &self.bodies)?.position)
    }
}
