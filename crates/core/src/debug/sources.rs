//! What the input's debug info says of each offset.

use super::bodies::Bodies;
use super::dwarf::Index;
use super::source_map::SourceMap;
use crate::ir::trace::{Common, Position, Positions, SourceFrame};

#[derive(Default)]
pub struct Sources {
    pub bodies: Bodies,
    pub dwarf: Option<Index>,
    pub map: Option<SourceMap>,
}

impl Sources {
    fn mapped(&self, loc: u32) -> Option<Position> {
        Some(self.map.as_ref()?.at(loc, &self.bodies)?.position)
    }
}

impl Positions for Sources {
    fn frames(&self, at: Common) -> Vec<SourceFrame> {
        let mut frames = match &self.dwarf {
            Some(dwarf) => dwarf.frames(at.loc),
            None => vec![SourceFrame {
                routine: self.bodies.func_at(at.loc).map(|func| func.0 as usize),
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
