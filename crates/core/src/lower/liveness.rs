//! Live ranges of the values that need locals, and coalescing of values into classes.
//!
//! Positions are linear over the function. Each block has one at its start, one for each token, and
//! one for its copies.

use std::ops::Range;

use cranelift_entity::PrimaryMap;

use super::Blocks;
use super::dataflow::{self, Dataflow};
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

pub struct Liveness<'a> {
    pub preds: &'a Preds,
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
struct Reads {
    latest: Vec<Option<u32>>,
    /// The block, the position of the read, and the index of the class's previous entry.
    entries: Vec<(Block, u32, Option<u32>)>,
}

impl Reads {
    /// Must be called in order of position.
    fn add(&mut self, class: u32, block: Block, position: u32) {
        let latest = &mut self.latest[class as usize];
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
        let latest = entry(self.latest[class]);
        std::iter::successors(latest, move |it| entry(it.2)).map(|it| (it.0, it.1))
    }
}

impl<'a> Liveness<'a> {
    pub fn new(body: &Body, preds: &'a Preds, blocks: &Blocks, try_vars: &[Value]) -> Self {
        let mut starts = Vec::with_capacity(blocks.len() + 1);
        starts.push(0);
        for code in blocks.values() {
            starts.push(starts[starts.len() - 1] + code.tokens.len() as u32 + 2);
        }
        let mut live = Self {
            preds,
            classes: Vec::with_capacity(body.insts.len() / 4),
            merged_into: Vec::new(),
            first_class: table(body.insts.len(), None),
            starts,
            protected: table(body.blocks.len(), None),
            visited: table(body.blocks.len(), 0),
            walks: 0,
        };
        live.find_protected(body);

        let mut homes = Vec::with_capacity(live.classes.capacity());
        let mut reads = Reads {
            latest: vec![None; body.insts.len()],
            entries: Vec::with_capacity(body.insts.len() / 2),
        };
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

        let mut crossing = Vec::new();
        for (class, &(home, written)) in homes.iter().enumerate() {
            match reads.of(class).next() {
                Some((block, until)) if block == home => {
                    live.classes[class].ranges.add(written..until)
                }
                Some(_) => crossing.push(class),
                None => {}
            }
        }
        let mut flow = None;
        for group in crossing.chunks(dataflow::WIDTH) {
            let flow = flow.get_or_insert_with(|| Dataflow::new(body.blocks.len()));
            live.add_crossing(group, &homes, &reads, flow);
        }
        live
    }

    /// Adds the ranges of classes that are read outside their defining block. `homes` has where
    /// each class is written.
    fn add_crossing(
        &mut self,
        group: &[usize],
        homes: &[(Block, u32)],
        reads: &Reads,
        flow: &mut Dataflow,
    ) {
        let values = group.iter().map(|&class| {
            let read_in = reads.of(class).map(|(block, _)| block);
            (homes[class].0, read_in)
        });
        flow.solve(self.preds, values);
        let mut found: Vec<(usize, Range<u32>)> = Vec::with_capacity(group.len() * 4);
        flow.runs_live_through(|value, first, last| {
            found.push((value, self.span(first).start..self.span(last).end))
        });
        for (block, live_in) in flow.live_in() {
            // A handler can be entered from anywhere in its try's body.
            if let Some(range) = &self.protected[block] {
                found.extend(live_in.map(|value| (value, range.clone())));
            }
        }
        for (value, &class) in group.iter().enumerate() {
            let (home, written) = homes[class];
            if flow.is_live_out(value, home) {
                found.push((value, written..self.span(home).end));
            }
            for (block, until) in reads.of(class).filter(|it| !flow.is_live_out(value, it.0)) {
                found.push((value, self.span(block).start.max(written)..until));
            }
        }
        found.sort_unstable_by_key(|(value, range)| (*value as u64) << 32 | u64::from(range.start));
        for (value, range) in found {
            self.classes[group[value]].ranges.add(range);
        }
    }

    fn find_protected(&mut self, body: &Body) {
        if body.regions.len() == 1 {
            return;
        }
        let ends = region_ends(body, self.preds);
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
