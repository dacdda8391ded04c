//! An index of the input's DWARF by module offset. Entries are identified by their offset in
//! `.debug_info`.

use std::ops::Range;

use gimli::DwTag;
use rustc_hash::FxHashMap;

use super::expression::Expression;
use super::lines::{Files, Row};
use crate::ir::Func;
use crate::ir::trace::{Position, SourceFrame};

#[derive(Default)]
pub struct Index {
    pub(super) files: Files,
    /// Each row applies up to the next one's offset; `None` ends a sequence.
    pub(super) rows: Vec<(u32, Option<Row>)>,
    pub(super) scopes: Vec<Scope>,
    /// The innermost scope, from each offset up to the next.
    pub(super) spans: Vec<(u32, Option<usize>)>,
    /// The unit and the scope of each function that has an entry.
    pub(super) routines: FxHashMap<Func, (u32, usize)>,
    /// The entries that only describe the input's code and so are not copied, each with its
    /// abstract origin.
    pub(super) dropped: FxHashMap<usize, Option<usize>>,
}

/// A function, a call that the compiler has inlined, or a block.
pub struct Scope {
    pub parent: Option<usize>,
    pub tag: DwTag,
    pub origin: Option<usize>,
    /// The call's position, if this is an inlined call.
    pub call: Position,
    pub variables: Vec<Variable>,
}

pub struct Variable {
    pub tag: DwTag,
    pub origin: usize,
    /// Its size, if it is in the frame and simple enough to track as SSA values.
    pub bytes: Option<u32>,
    pub constant: Option<gimli::write::AttributeValue>,
    /// Sorted. `None` for an expression that can't be rewritten.
    pub locations: Vec<(Range<u32>, Option<Expression>)>,
}

fn find<T: Copy>(table: &[(u32, Option<T>)], loc: u32) -> Option<T> {
    table[..table.partition_point(|it| it.0 <= loc)].last()?.1
}

impl Scope {
    pub fn is_inlined_call(&self) -> bool {
        self.tag == gimli::DW_TAG_inlined_subroutine
    }
}

impl Variable {
    pub fn location(&self, loc: u32) -> Option<&Option<Expression>> {
        let started = self.locations.partition_point(|it| it.0.start <= loc);
        let (range, expression) = self.locations[..started].last()?;
        range.contains(&loc).then_some(expression)
    }
}

impl Index {
    pub(super) fn row(&self, loc: u32) -> Option<Row> {
        find(&self.rows, loc)
    }

    /// The scopes that contain `loc`, outermost first.
    pub(super) fn scopes_at(&self, loc: u32) -> Vec<usize> {
        let innermost = find(&self.spans, loc);
        let mut scopes: Vec<_> =
            std::iter::successors(innermost, |&scope| self.scopes[scope].parent).collect();
        scopes.reverse();
        scopes
    }

    /// The source frames at `loc`, outermost first. Never empty.
    pub fn frames(&self, loc: u32) -> Vec<SourceFrame> {
        let scopes = self.scopes_at(loc);
        let scopes = scopes.iter().map(|&scope| &self.scopes[scope]);
        let mut routine = scopes.clone().next().and_then(|scope| scope.origin);
        let mut frames: Vec<SourceFrame> = (scopes.filter(|scope| scope.is_inlined_call()))
            .map(|scope| SourceFrame {
                routine: std::mem::replace(&mut routine, scope.origin),
                position: scope.call,
            })
            .collect();
        let position = self.row(loc).map(|row| row.position).unwrap_or_default();
        frames.push(SourceFrame { routine, position });
        frames
    }

    /// The entry that replaces `entry` in the output: itself, or its abstract origin if it is
    /// dropped.
    pub(super) fn surviving(&self, entry: usize) -> Option<usize> {
        match self.dropped.get(&entry) {
            Some(origin) => origin.filter(|origin| !self.dropped.contains_key(origin)),
            None => Some(entry),
        }
    }
}
