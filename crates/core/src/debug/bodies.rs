//! The input's function bodies, by offset.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::ir::Func;
use crate::lift::{StackFrame, Watched};

#[derive(Default)]
pub struct Bodies {
    /// Where each body is in the input, from its locals' declaration on. In order.
    pub ranges: Vec<(Func, Range<u32>)>,
    /// What debug info refers to in each function.
    pub watched: FxHashMap<Func, Watched>,
}

impl Bodies {
    pub fn at(&self, loc: u32) -> Option<&(Func, Range<u32>)> {
        let body = self
            .ranges
            .get(self.ranges.partition_point(|it| it.1.end <= loc));
        body.filter(|it| it.1.contains(&loc))
    }

    pub fn start_of(&self, func: Func) -> Option<u32> {
        let index = self.ranges.binary_search_by_key(&func, |it| it.0).ok()?;
        Some(self.ranges[index].1.start)
    }

    pub fn func_at(&self, loc: u32) -> Option<Func> {
        Some(self.at(loc)?.0)
    }

    pub fn stack_frame_at(&self, loc: u32) -> Option<&StackFrame> {
        self.watched.get(&self.func_at(loc)?)?.frame.as_ref()
    }
}
