//! Concatenates the blocks' tokens, adding the structured control flow and the branches.

use super::Blocks;
use super::colour::Colours;
use super::copies::sequence;
use super::edges::is_plain_exit;
use super::fall_through;
use super::nest::{Kind, Span, nest};
use super::token::{Construct, Listing, Opening, Results, Test, Token};
use crate::ir::{Block, Body, IntOp, Op, Preds, Region, RegionKind, Type, Width};
use crate::rules::Rule;

pub fn emit(body: &mut Body, preds: &Preds, blocks: &Blocks, colours: &Colours) -> Listing {
    let count = body
        .blocks
        .keys()
        .take_while(|&it| !is_plain_exit(body, preds, it))
        .count() as u32;
    let spans = nest(body, blocks, preds, count);
    let mut emitter = Emitter {
        falls_to: falls_to(body, &spans, count),
        forward_label: vec![0; count as usize + 1],
        loop_label: vec![0; count as usize],
        region_label: vec![0; body.regions.len()],
        open: Vec::new(),
        openings: Vec::with_capacity(spans.len()),
        tables: Vec::new(),
        out: Vec::with_capacity(blocks.values().map(|code| code.tokens.len() + 3).sum()),
        body,
        blocks,
        count,
    };
    let mut spans = spans.into_iter().peekable();
    for (at, code) in (0..count).zip(blocks.values()) {
        emitter.cross_boundary(at, preds);
        let (saves, rest) = code.tokens.split_at(code.incoming.len());
        emitter.out.extend_from_slice(saves);
        while let Some(span) =
            spans.next_if(|it| it.start == at && matches!(it.kind, Kind::Block | Kind::Loop))
        {
            emitter.open(
                span,
                if span.kind == Kind::Loop {
                    Construct::Loop
                } else {
                    Construct::Block
                },
            );
        }
        emitter.out.extend_from_slice(rest);
        emitter.terminator(Block(at), spans.next_if(|it| it.start == at), colours);
    }
    emitter.cross_boundary(count, preds);
    Listing {
        tokens: emitter.out,
        openings: emitter.openings,
        tables: emitter.tables,
    }
}

/// For each block index, the block reached by falling through to that position. At an `else` or a
/// `catch`, that is the block after the construct. Index `count` is the function's end.
fn falls_to(body: &Body, spans: &[Span], count: u32) -> Vec<u32> {
    let mut falls_to: Vec<u32> = (0..=count).collect();
    for span in spans {
        match span.kind {
            Kind::If { else_at: Some(at) } => falls_to[at as usize] = span.end,
            Kind::Try => {
                let landings = body[Block(span.start)].edges[1..]
                    .iter()
                    .map(|edge| edge.target.0);
                landings
                    .filter(|&at| at < span.end)
                    .for_each(|at| falls_to[at as usize] = span.end);
            }
            _ => {}
        }
    }
    for at in (0..count as usize).rev() {
        falls_to[at] = falls_to[falls_to[at] as usize];
    }
    falls_to
}

struct Emitter<'a> {
    body: &'a mut Body,
    blocks: &'a Blocks,
    count: u32,
    falls_to: Vec<u32>,
    /// Labels are absolute nesting depths, where 0 is the function's own label.
    forward_label: Vec<u32>,
    loop_label: Vec<u32>,
    region_label: Vec<u32>,
    /// The open constructs, each with the entry of `forward_label` that it shadows.
    open: Vec<(Span, u32)>,
    out: Vec<Token>,
    openings: Vec<Opening>,
    tables: Vec<Vec<u32>>,
}

impl Emitter<'_> {
    fn open(&mut self, span: Span, construct: Construct) {
        let next = self.falls_to[span.end as usize];
        let results = match next == self.count {
            true => Results::Function,
            false => Results::Like(self.blocks[Block(next)].incoming.clone()),
        };
        self.out.push(Token::Open(self.openings.len() as u32));
        self.openings.push(Opening {
            construct,
            results,
            first: Block(span.start),
            next: Block(next),
        });
        self.open.push((span, self.forward_label[next as usize]));
        let label = self.open.len() as u32;
        match span.kind {
            Kind::Loop => self.loop_label[span.start as usize] = label,
            _ => self.forward_label[next as usize] = label,
        }
    }

    fn cross_boundary(&mut self, at: u32, preds: &Preds) {
        while let Some((span, hidden)) = self.open.pop_if(|(span, _)| span.end == at) {
            self.forward_label[self.falls_to[at as usize] as usize] = hidden;
            let first = Block(span.start + 1);
            let token = match (span.kind == Kind::Try)
                .then(|| &self.body.regions[self.body[first].region].kind)
            {
                Some(&RegionKind::Delegate(to)) => {
                    Token::Delegate(self.region_depth(self.body.catcher(to)))
                }
                _ => Token::End,
            };
            self.out.push(token);
        }
        if self.falls_to[at as usize] == at {
            return;
        }
        let pred = preds.of(Block(at))[0];
        let try_body = self.body[self.body[pred.block].edges[0].target].region;
        self.out.push(
            match (
                self.body.terminator_op(pred.block),
                &self.body.regions[try_body].kind,
            ) {
                (Op::Try, RegionKind::LegacyTry(clauses)) => Token::Catch(
                    clauses[pred.edge as usize - 1].tag,
                    self.blocks[Block(at)].incoming.len() as u16,
                ),
                _ => Token::Else,
            },
        );
    }

    fn region_depth(&self, region: Region) -> u32 {
        self.open.len() as u32 - self.region_label[region.0 as usize]
    }

    fn depth(&self, from: Block, to: Block) -> u32 {
        let label = match to <= from {
            true => self.loop_label[to.0 as usize],
            false => self.forward_label[to.0.min(self.count) as usize],
        };
        self.open.len() as u32 - label
    }

    fn falls_through(&self, from: Block, to: Block) -> bool {
        self.falls_to[from.0 as usize + 1] == to.0.min(self.count)
    }

    fn jump(&mut self, from: Block, to: Block) {
        if !self.falls_through(from, to) {
            let inst = self.body.terminator(from);
            self.out.push(if to.0 >= self.count {
                Token::Return(inst)
            } else {
                Token::Br(self.depth(from, to), inst)
            });
        }
    }

    fn terminator(&mut self, block: Block, span: Option<Span>, colours: &Colours) {
        let inst = self.body.terminator(block);
        let (op, mut note) = (self.body[inst].op, self.body[inst].note);
        let mut targets: smallvec::SmallVec<[Block; 2]> =
            self.body[block].edges.iter().map(|it| it.target).collect();
        let detour = (span.is_none()).then(|| self.detour(block)).flatten();
        let inverts = op == Op::Branch
            && match span.is_some() || detour.is_some() {
                true => targets[0].0 != block.0 + 1,
                false => self.falls_through(block, targets[0]),
            };
        if inverts {
            self.invert_condition();
            targets.swap(0, 1);
            note = note.flipped();
        }
        sequence(
            self.body,
            &self.blocks[block].copies,
            |value| colours.get(value),
            &mut self.out,
        );
        let test = Test {
            branch: inst,
            likely: note.hint,
        };
        match (op, span) {
            (Op::Jump, _) => self.jump(block, targets[0]),
            (Op::Branch, Some(span)) => self.open(span, Construct::If(test)),
            (Op::Branch, None) if let Some(usual) = detour => {
                self.branch_in_else(block, usual, test)
            }
            (Op::Branch, None) => {
                self.out
                    .push(Token::BrIf(self.depth(block, targets[0]), test));
                self.jump(block, targets[1]);
            }
            (Op::Switch(id), _) => {
                let cases = self.body.cases[id as usize].iter();
                let depths = cases
                    .map(|&edge| self.depth(block, targets[edge as usize]))
                    .collect();
                self.out
                    .push(Token::BrTable(self.tables.len() as u32, inst));
                self.tables.push(depths);
            }
            (Op::Try, Some(span)) => {
                let construct = match &self.body.regions[self.body[targets[0]].region].kind {
                    RegionKind::TryTable(clauses) => {
                        let depths = targets[1..]
                            .iter()
                            .map(|&landing| self.depth(block, landing));
                        Construct::TryTable(clauses.iter().copied().zip(depths).collect())
                    }
                    _ => Construct::LegacyTry,
                };
                self.open(span, construct);
                for target in targets.into_iter().filter(|target| target.0 < span.end) {
                    self.region_label[self.body[target].region.0 as usize] = self.open.len() as u32;
                }
            }
            (Op::Return, _) => self.jump(block, Block(self.count)),
            (Op::Rethrow(region), _) => self
                .out
                .push(Token::Rethrow(self.region_depth(region), inst)),
            _ => self.out.push(Token::Exit(inst)),
        }
    }

    fn detour(&self, block: Block) -> Option<Block> {
        let (usual, next) = (fall_through::detour(self.body, block)?, Block(block.0 + 1));
        let takes_no_values = |it: Block| it.0 < self.count && self.blocks[it].incoming.is_empty();
        (self.falls_through(block, next) && takes_no_values(next) && takes_no_values(usual))
            .then_some(usual)
    }

    /// Emits `if else br to end`, which is a `br_if` on the opposite condition.
    fn branch_in_else(&mut self, from: Block, to: Block, test: Test) {
        let opening = Token::Open(self.openings.len() as u32);
        self.openings.push(Opening {
            construct: Construct::If(test),
            results: Results::Like(Default::default()),
            first: from,
            next: Block(from.0 + 1),
        });
        let branch = Token::Br(self.depth(from, to) + 1, test.branch);
        self.out.extend([opening, Token::Else, branch, Token::End]);
    }

    fn invert_condition(&mut self) {
        if let Some(&Token::Op(last)) = self.out.last() {
            if let Some(negated) = self.body[last].op.negated() {
                let op = self.body[last].op;
                self.body[last].op = Rule::InvertComparison.replace(op, negated);
                return;
            }
            if self.body[last].op == Op::Int(IntOp::Eqz, Width::W32) {
                self.out.pop();
                return;
            }
        }
        let operand = self.body.zero(Type::I32);
        self.out.push(Token::Op(self.body.make(
            Op::Int(IntOp::Eqz, Width::W32),
            &[operand],
            &[Type::I32],
        )));
    }
}
