//! What the input's debug info says of each offset.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::dwarf::Index;
use super::source_map::SourceMap;
use crate::ir::Func;
use crate::ir::trace::{Common, Position, Positions, SourceFrame};
use crate::lift::{StackFrame, Watched};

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

    fn mapped(&self, loc: u32) -> Option<Position> {
        Some(self.map.as_ref()?.at(loc, &self.bodies)?.position)
    }
}

impl Positions for Sources {
    fn frames(&self, at: Common) -> Vec<SourceFrame> {
        let mut frames = match &self.dwarf {
            Some(dwarf) => dwarf.frames(at.loc),
            None => vec![SourceFrame {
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
}
