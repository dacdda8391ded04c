//! Live ranges of the values that need locals, and coalescing of values into classes.
//!
//! Positions are linear over the function. Each block has one at its start, one for each token, and
//! one for its copies.

use std::ops::Range;

use cranelift_entity::PrimaryMap;

use super::Blocks;
use super::nest::region_ends;
use super::ranges::Ranges;
use super::token::Token;
use crate::ir::{Block, Body, Op, Preds, Type, Value, table};

/// Coalesced values: they share a local, and their live ranges are disjoint.
#[derive(Clone)]
pub struct Class {
    pub ranges: Ranges,
    /// Where the class relies on the local's initial zero. Classes may overlap in these ranges.
    pub untouched: Ranges,
    pub ty: Type,
}

impl Class {
    pub fn is_live_in(&self, range: Range<u32>) -> bool {
        self.ranges.touches(range.clone()) || self.untouched.touches(range)
    }

    pub fn can_share_with(&self, other: &Self) -> bool {
        self.ty == other.ty
            && !self.ranges.overlaps(&other.ranges)
            && !self.ranges.overlaps(&other.untouched)
            && !self.untouched.overlaps(&other.ranges)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.ranges.add_all(&other.ranges);
        self.untouched.add_all(&other.untouched);
    }
}

pub struct Liveness {
    pub preds: Preds,
    /// A class's `ranges` are emptied when it is merged into another.
    pub classes: Vec<Class>,
    merged_into: Vec<u32>,
    first_class: PrimaryMap<Value, Option<u32>>,
    starts: Vec<u32>,
    /// For a landing block, the positions of its try's body.
    protected: PrimaryMap<Block, Option<Range<u32>>>,
    visited: PrimaryMap<Block, u32>,
    walks: u32,
}

/// Each class's last read in each block, as linked lists in one array.
#[derive(Default)]
struct Reads {
    latest: Vec<Option<u32>>,
    /// The block, the position of the read, and the index of the class's previous entry.
    entries: Vec<(Block, u32, Option<u32>)>,
}

impl Reads {
    /// Must be called in order of position.
    fn add(&mut self, class: u32, block: Block, position: u32) {
        let class = class as usize;
        self.latest.resize(self.latest.len().max(class + 1), None);
        let latest = &mut self.latest[class];
        match latest.map(|index| &mut self.entries[index as usize]) {
            Some(entry) if entry.0 == block => entry.1 = position,
            _ => {
                let before = latest.replace(self.entries.len() as u32);
                self.entries.push((block, position, before));
            }
        }
    }

    fn of(&self, class: usize) -> impl Iterator<Item = (Block, u32)> {
        let entry = |index: Option<u32>| Some(self.entries[index? as usize]);
        let latest = entry(self.latest.get(class).copied().flatten());
        std::iter::successors(latest, move |it| entry(it.2)).map(|it| (it.0, it.1))
    }
}

impl Liveness {
    pub fn new(body: &Body, blocks: &Blocks, try_vars: &[Value]) -> Self {
        let mut starts = vec![0];
        for code in blocks.values() {
            starts.push(starts[starts.len() - 1] + code.tokens.len() as u32 + 2);
        }
        let mut live = Self {
            preds: Preds::new(body),
            classes: Vec::new(),
            merged_into: Vec::new(),
            first_class: table(body.insts.len(), None),
            starts,
            protected: table(body.blocks.len(), None),
            visited: table(body.blocks.len(), 0),
            walks: 0,
        };
        live.find_protected(body);

        let mut homes = Vec::new();
        let mut reads = Reads::default();
        for (block, code) in blocks.iter() {
            let span = live.span(block);
            let params = body[block]
                .params
                .iter()
                .map(|&param| (span.start, Token::Set(param)));
            for (position, token) in
                params.chain((span.start + 1..).zip(code.tokens.iter().copied()))
            {
                let (Token::Get(value) | Token::Set(value) | Token::Tee(value)) = token else {
                    continue;
                };
                let class = *live.first_class[value].get_or_insert_with(|| {
                    // A function's parameter has its declared type; other locals must have a default.
                    let ty = match body.ty(value) {
                        Type::Ref(reference) if position > 0 => Type::Ref(reference.nullable()),
                        ty => ty,
                    };
                    live.classes.push(Class {
                        ranges: Ranges::default(),
                        untouched: Ranges::default(),
                        ty,
                    });
                    homes.push((block, position));
                    homes.len() as u32 - 1
                });
                let ranges = &mut live.classes[class as usize].ranges;
                if try_vars.first().is_some_and(|&first| value >= first) {
                    // A try variable is written before each try and read in its handlers, so it is
                    // never live across a back edge: first access to last is enough.
                    ranges.add(ranges.start().unwrap_or(position)..position + 1);
                } else if matches!(token, Token::Get(_)) {
                    reads.add(class, block, position);
                } else {
                    ranges.add(position..position + 1);
                }
            }
            for &arg in body[block].edges.iter().flat_map(|edge| &edge.args) {
                if let Some(class) = live.first_class[arg] {
                    reads.add(class, block, span.end);
                }
            }
        }
        live.merged_into = (0..homes.len() as u32).collect();

        let mut found = Vec::new();
        for (class, &home) in homes.iter().enumerate() {
            found.clear();
            live.walk_up(home, reads.of(class), |range| {
                found.push(range);
                true
            });
            found.sort_unstable_by_key(|range| range.start);
            found
                .iter()
                .for_each(|range| live.classes[class].ranges.add(range.clone()));
        }
        live
    }

    fn find_protected(&mut self, body: &Body) {
        if body.regions.len() == 1 {
            return;
        }
        let ends = region_ends(body, &self.preds);
        for (block, data) in body
            .blocks
            .iter()
            .filter(|&(it, _)| body.terminator_op(it) == Op::Try)
        {
            let end = ends[body[data.edges[0].target].region];
            for edge in &data.edges[1..] {
                self.protected[edge.target] = Some(self.span(block).end..self.starts[end as usize]);
            }
        }
    }

    pub fn span(&self, block: Block) -> Range<u32> {
        self.starts[block.0 as usize]..self.starts[block.0 as usize + 1]
    }

    /// Walks the CFG backwards from `reads` to the write that dominates them, and passes each range
    /// of live positions to `report`. The write and the reads are (block, position) pairs. Stops
    /// and returns `false` as soon as `report` does.
    pub fn walk_up(
        &mut self,
        (home, written): (Block, u32),
        reads: impl Iterator<Item = (Block, u32)>,
        mut report: impl FnMut(Range<u32>) -> bool,
    ) -> bool {
        self.walks += 1;
        let mut work: smallvec::SmallVec<[(Block, u32); 16]> = reads.collect();
        while let Some((block, until)) = work.pop() {
            let start = if block == home {
                written
            } else {
                self.span(block).start
            };
            if !report(start..until) {
                return false;
            }
            if block == home
                || std::mem::replace(&mut self.visited[block], self.walks) == self.walks
            {
                continue;
            }
            // A handler can be entered from anywhere in its try's body.
            if self.protected[block]
                .clone()
                .is_some_and(|range| !report(range))
            {
                return false;
            }
            work.extend(
                self.preds
                    .of(block)
                    .iter()
                    .map(|pred| (pred.block, self.span(pred.block).end)),
            );
        }
        true
    }

    /// `None` for a value that has no local.
    pub fn class(&mut self, value: Value) -> Option<usize> {
        let mut class = (*self.first_class.get(value)?)? as usize;
        while self.merged_into[class] as usize != class {
            self.merged_into[class] = self.merged_into[self.merged_into[class] as usize];
            class = self.merged_into[class] as usize;
        }
        Some(class)
    }

    /// Coalesces two values unless they interfere. Returns whether they now share a class.
    pub fn try_merge(&mut self, a: Value, b: Value) -> bool {
        let (Some(mut kept), Some(mut gone)) = (self.class(a), self.class(b)) else {
            return false;
        };
        let (one, other) = (&self.classes[kept], &self.classes[gone]);
        if kept == gone || !one.can_share_with(other) {
            return kept == gone;
        }
        if one.ranges.len() < other.ranges.len() {
            std::mem::swap(&mut kept, &mut gone);
        }
        let ranges = std::mem::take(&mut self.classes[gone].ranges);
        self.classes[kept].ranges.add_all(&ranges);
        self.merged_into[gone] = kept as u32;
        true
    }
}
