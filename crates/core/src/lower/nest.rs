//! Derives `block`, `loop`, `if`, `else` and `try` from basic blocks in their final order.
//!
//! One sweep visits each boundary between blocks and closes the constructs that end there. The
//! construct for a forward branch target starts as late as proper nesting allows. If it can start
//! exactly at the first branch to the target, it becomes an `if`. If that branch is inside an `if`
//! that has no `else` yet, the `if` is extended with an `else`.

use cranelift_entity::PrimaryMap;

use super::Blocks;
use super::edges::is_plain_exit;
use super::fall_through::shuns_if;
use crate::ir::{Block, Body, Op, Preds, Region, RegionKind, table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    Loop,
    /// Opens after the code of its first block, as `Try` does.
    If {
        else_at: Option<u32>,
    },
    Try,
}

/// A construct over the blocks `start..end`.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

/// The constructs over the first `count` blocks, in the order in which they open.
pub fn nest(body: &Body, blocks: &Blocks, preds: &Preds, count: u32) -> Vec<Span> {
    let mut nester = Nester {
        body,
        blocks,
        preds,
        spans: Vec::new(),
        outermost: Vec::new(),
    };
    let region_end = region_ends(body, preds);
    // The open loops and tries, each with its earliest possible end.
    let mut open: Vec<Span> = Vec::new();
    let mut try_ends = vec![false; count as usize + 1];
    for at in 0..=count {
        let block = Block(at);
        let first = (at < count)
            .then(|| nester.first_branch_to(block))
            .flatten();
        let ends_here = |span: &mut Span| span.end <= at;
        // If a label and a loop end together, nest the label inside, where it may become an `if`.
        let is_inside_label =
            |span: &Span| try_ends[at as usize] || first.is_none_or(|first| span.start > first);
        while let Some(span) = open.pop_if(|span| ends_here(span) && is_inside_label(span)) {
            nester.close(Span { end: at, ..span });
        }
        if let Some(first) = first {
            nester.label(first, at);
        }
        while let Some(span) = open.pop_if(ends_here) {
            nester.close(Span { end: at, ..span });
        }
        if at == count {
            break;
        }
        if let Some(last) = preds.of(block).last().filter(|pred| pred.block >= block) {
            open.push(Span {
                kind: Kind::Loop,
                start: at,
                end: last.block.0 + 1,
            });
        }
        if body.terminator_op(block) == Op::Try {
            let regions = body[block]
                .edges
                .iter()
                .map(|edge| body[edge.target].region);
            let end = regions
                .filter(|&it| it != body[block].region)
                .map(|it| region_end[it])
                .max();
            let end = end.expect("a try has a body");
            try_ends[end as usize] = true;
            open.push(Span {
                kind: Kind::Try,
                start: at,
                end,
            });
        }
    }
    let mut spans = nester.spans;
    spans.reverse();
    spans.sort_by_key(|span| span.start);
    spans
}

/// One past the last block of each region, nested ones included.
pub fn region_ends(body: &Body, preds: &Preds) -> PrimaryMap<Region, u32> {
    let mut ends = table(body.regions.len(), 0);
    for (block, data) in body
        .blocks
        .iter()
        .filter(|&(it, _)| !is_plain_exit(body, preds, it))
    {
        ends[data.region] = block.0 + 1;
    }
    for (region, data) in body.regions.iter().rev() {
        ends[data.parent] = ends[data.parent].max(ends[region]);
    }
    ends
}

struct Nester<'a> {
    body: &'a Body,
    blocks: &'a Blocks,
    preds: &'a Preds,
    spans: Vec<Span>,
    /// Indices into `spans` of the closed constructs not nested in another closed one, in order.
    outermost: Vec<usize>,
}

impl Nester<'_> {
    /// The first block that needs a label to reach `target`.
    fn first_branch_to(&self, target: Block) -> Option<u32> {
        let pred = self.preds.of(target).first()?;
        let needs_label = match self.body.terminator_op(pred.block) {
            Op::Switch(_) => true,
            Op::Try => self.body[target].region == self.body[pred.block].region,
            _ => pred.block.0 + 1 < target.0,
        };
        needs_label.then_some(pred.block.0)
    }

    fn close(&mut self, span: Span) {
        while self
            .outermost
            .pop_if(|last| self.spans[*last].start >= span.start)
            .is_some()
        {}
        self.outermost.push(self.spans.len());
        self.spans.push(span);
    }

    fn label(&mut self, first: u32, end: u32) {
        let mut start = first;
        let mut holder = None;
        while let Some(index) = self.outermost.pop_if(|last| self.spans[*last].end > first) {
            let span = self.spans[index];
            let holds_first = span.start <= first;
            let ends_with_branch_here = || {
                let last = Block(span.end - 1);
                !matches!(self.body.terminator_op(last), Op::Switch(_))
                    && self.body[last]
                        .edges
                        .iter()
                        .any(|edge| edge.target.0 == end)
            };
            if self.can_take_else(span) && (holds_first || ends_with_branch_here()) {
                self.spans[index] = Span {
                    kind: Kind::If {
                        else_at: Some(span.end),
                    },
                    end,
                    ..span
                };
            }
            if holds_first {
                start = span.start;
                holder = Some(index);
            }
        }
        let head = Block(first);
        let kind = match holder.map(|index| (index, self.spans[index])) {
            Some((index, span))
                if span.end == end && span.start < first && span.kind != Kind::Loop =>
            {
                return self.outermost.push(index);
            }
            None if self.body.terminator_op(head) == Op::Branch
                && self.body[head]
                    .edges
                    .iter()
                    .any(|edge| edge.target.0 == first + 1)
                && !shuns_if(self.body, self.preds, head, Block(end)) =>
            {
                Kind::If { else_at: None }
            }
            _ => {
                start = self.before_producers(start);
                Kind::Block
            }
        };
        self.close(Span { kind, start, end });
    }

    fn can_take_else(&self, span: Span) -> bool {
        let after = Block(span.end);
        span.kind == Kind::If { else_at: None }
            && self
                .preds
                .of(after)
                .get(1)
                .is_none_or(|pred| pred.block >= after)
    }

    /// Our `block`s take no parameters. If block `start` receives a value on the stack, moves the
    /// start back to enclose the construct that produces it.
    fn before_producers(&mut self, mut start: u32) -> u32 {
        let is_catch = |at: u32| {
            self.preds.is_entry(self.body, Block(at))
                && self.body.regions[self.body[Block(at)].region].kind == RegionKind::Catch
        };
        while !self.blocks[Block(start)].incoming.is_empty()
            && !is_catch(start)
            && let Some(index) = self.outermost.pop_if(|last| self.spans[*last].end == start)
        {
            start = self.spans[index].start;
        }
        start
    }
}
