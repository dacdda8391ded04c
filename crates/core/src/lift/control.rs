//! Turns structured control flow into basic blocks and edges.
//!
//! A block is created only when the decoder reaches it, so block ids follow source order. Until
//! then, edges to it are kept in the control-stack `Frame` of their label.

use rustc_hash::FxHashMap;
use wasmparser::{BlockType, Catch, Operator};

use super::{Lifter, Result, Types};
use crate::ir::{
    Block, Clause, Edge, Op, Pred, Region, RegionData, RegionKind, Type, Value, Values,
};

pub struct Frame {
    kind: Kind,
    /// The height of the operand stack below the construct's parameters.
    height: usize,
    results: Types,
    /// The edges that go to the construct's end.
    exits: Vec<Pred>,
    /// The region that encloses the construct.
    region: Region,
    start: u32,
}

enum Kind {
    Block,
    Loop(Block),
    /// The edge for a false condition, and the parameters that `else` gets again.
    If(Pred, Values),
    /// The block that holds the try, and the label of each clause.
    TryTable(Block, Vec<u32>),
    /// The block that opens the try, and the current region: the try body or a catch body.
    LegacyTry(Block, Region),
}

impl Frame {
    pub fn function(results: &[Type]) -> Self {
        Self {
            kind: Kind::Block,
            height: 0,
            results: Types::from_slice(results),
            exits: Vec::new(),
            region: Region::ROOT,
            start: 0,
        }
    }
}

impl Lifter<'_> {
    /// Lifts an operator that opens, splits or closes a construct. Returns `false` for any other.
    pub(super) fn structure(&mut self, operator: &Operator<'_>) -> bool {
        use Operator::*;
        match *operator {
            Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. }
                if self.current.is_none() =>
            {
                self.dead_depth += 1;
            }
            End | Delegate { .. } if self.dead_depth > 0 => self.dead_depth -= 1,
            Else | Catch { .. } | CatchAll if self.dead_depth > 0 => {}
            Block { blockty } => self.open(blockty, |_, _| Kind::Block),
            Loop { blockty } => self.open(blockty, Self::open_loop),
            If { blockty } => {
                let condition = self.pop();
                self.open(blockty, |lifter, params| {
                    let otherwise = lifter.fork(condition);
                    let args = &lifter.stack[lifter.stack.len() - params.len()..];
                    Kind::If(otherwise, Values::from_slice(args))
                });
            }
            Try { blockty } => self.open(blockty, |lifter, _| {
                let head = lifter.open_try(RegionKind::LegacyTry(Vec::new()));
                Kind::LegacyTry(head, lifter.region)
            }),
            TryTable { ref try_table } => self.open(try_table.ty, |lifter, _| {
                let (clauses, labels) = try_table.catches.iter().map(clause).unzip();
                Kind::TryTable(lifter.open_try(RegionKind::TryTable(clauses)), labels)
            }),
            Else => self.begin_else(),
            Catch { tag_index } => self.begin_catch(Some(tag_index)),
            CatchAll => self.begin_catch(None),
            Delegate { relative_depth } => {
                // The depth is relative to the try's parent. The construct just inside the target
                // recorded the target's region.
                let inner = &self.frames[self.frames.len() - 1 - relative_depth as usize];
                self.body.regions[self.region].kind = RegionKind::Delegate(inner.region);
                self.close();
            }
            End => self.close(),
            _ => return false,
        }
        true
    }

    /// Lifts a branch, return, throw or trap. Returns `false` for any other operator.
    pub(super) fn transfer(&mut self, operator: &Operator<'_>) -> Result<bool> {
        use Operator::*;
        match *operator {
            Br { relative_depth } => self.jump_to_label(relative_depth),
            BrIf { relative_depth } => {
                let condition = self.pop();
                let block = self.terminate(Op::Branch, &[condition]);
                self.add_label_edge(block, relative_depth);
                let onward = self.add_edge(block, &[]);
                self.enter(&[onward], &[]);
            }
            BrTable { ref targets } => {
                let index = self.pop();
                let block = self.terminate(Op::Switch(self.body.cases.len() as u32), &[index]);
                let mut edges = FxHashMap::default();
                let mut cases = Vec::with_capacity(targets.len() as usize + 1);
                for label in targets.targets().chain([Ok(targets.default())]) {
                    let label = label?;
                    cases.push(
                        *edges
                            .entry(label)
                            .or_insert_with(|| self.add_label_edge(block, label).edge),
                    );
                }
                self.body.cases.push(cases.into());
            }
            Return => self.finish(Op::Return, self.frames[0].results.len()),
            Unreachable => self.finish(Op::Unreachable, 0),
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => {
                let region = std::mem::replace(&mut self.region, Region::ROOT);
                if region != Region::ROOT {
                    let edge = self.jump(&[]);
                    self.enter(&[edge], &[]);
                }
                let (callee, operands) = self.callee(operator);
                self.finish(Op::TailCall(callee), operands);
                self.region = region;
            }
            Throw { tag_index } => self.throw(Op::Throw(tag_index), self.payload(tag_index).len()),
            ThrowRef => self.throw(Op::ThrowRef, 1),
            Rethrow { relative_depth } => {
                let Kind::LegacyTry(_, catch) = self.frame(relative_depth).kind else {
                    unreachable!("a validated rethrow names a catch");
                };
                self.throw(Op::Rethrow(catch), 0);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn open(&mut self, ty: BlockType, kind: impl FnOnce(&mut Self, &[Type]) -> Kind) {
        let (params, results): (&[Type], Types) = match ty {
            BlockType::Empty => (&[], Types::new()),
            BlockType::Type(ty) => (&[], Types::from_slice(&[self.cx.canonical.ty(ty)])),
            BlockType::FuncType(index) => {
                let signature = self.cx.env.func_type(index);
                (&signature.params, Types::from_slice(&signature.results))
            }
        };
        let (height, region) = (self.stack.len() - params.len(), self.region);
        let kind = kind(self, params);
        self.frames.push(Frame {
            kind,
            height,
            results,
            exits: Vec::new(),
            region,
            start: self.loc,
        });
    }

    fn open_loop(&mut self, params: &[Type]) -> Kind {
        let args = self.pop_many(params.len());
        let edge = self.jump(&args);
        Kind::Loop(self.enter(&[edge], params))
    }

    /// Enters a new try body. Returns the block that ends in the `Op::Try`.
    fn open_try(&mut self, kind: RegionKind) -> Block {
        let head = self.terminate(Op::Try, &[]);
        self.region = self.body.regions.push(RegionData {
            parent: self.region,
            kind,
        });
        let edge = self.add_edge(head, &[]);
        self.enter(&[edge], &[]);
        head
    }

    /// Ends one arm of the innermost construct.
    fn leave_arm(&mut self) {
        let frame = self.frames.last().expect("an open construct");
        let (height, region) = (frame.height, frame.region);
        if self.current.is_some() {
            let results = self.pop_many(frame.results.len());
            let edge = self.jump(&results);
            self.frame(0).exits.push(edge);
        }
        self.stack.truncate(height);
        self.region = region;
    }

    fn begin_else(&mut self) {
        self.leave_arm();
        if let Kind::If(edge, args) = std::mem::replace(&mut self.frame(0).kind, Kind::Block) {
            self.enter(&[edge], &[]);
            self.stack.extend(args);
        }
    }

    fn begin_catch(&mut self, tag: Option<u32>) {
        self.leave_arm();
        let Kind::LegacyTry(head, _) = self.frame(0).kind else {
            unreachable!("a validated catch follows a try");
        };
        let try_body = self.body[self.body[head].edges[0].target].region;
        if let RegionKind::LegacyTry(clauses) = &mut self.body.regions[try_body].kind {
            clauses.push(Clause {
                tag,
                with_ref: false,
            });
        }
        self.region = self.body.regions.push(RegionData {
            parent: self.region,
            kind: RegionKind::Catch,
        });
        self.frame(0).kind = Kind::LegacyTry(head, self.region);
        let payload = tag.map(|tag| self.payload(tag)).unwrap_or_default();
        let start = self.frame(0).start;
        self.enter_landing(head, start, &payload);
    }

    fn enter_landing(&mut self, head: Block, try_start: u32, caught: &[Type]) {
        self.locals.close_try(head, try_start);
        let edge = self.add_edge(head, &[]);
        self.enter(&[edge], caught);
    }

    fn close(&mut self) {
        let frame = self.frames.last().expect("an open construct");
        match frame.kind {
            Kind::If(..) => self.begin_else(),
            Kind::Loop(_) => self.locals.close_loop(frame.start, self.loc),
            _ => {}
        }
        self.leave_arm();
        let frame = self.frames.pop().expect("an open construct");
        if let Kind::TryTable(head, labels) = frame.kind {
            for label in labels {
                let caught = self.label_types(label);
                self.enter_landing(head, frame.start, &caught);
                self.jump_to_label(label);
                self.stack.truncate(frame.height);
            }
        }
        if !frame.exits.is_empty() {
            self.enter(&frame.exits, &frame.results);
            if self.frames.is_empty() {
                self.finish(Op::Return, frame.results.len());
            }
        }
    }

    fn frame(&mut self, label: u32) -> &mut Frame {
        let index = self.frames.len() - 1 - label as usize;
        &mut self.frames[index]
    }

    fn label_types(&self, label: u32) -> Types {
        let frame = &self.frames[self.frames.len() - 1 - label as usize];
        match frame.kind {
            Kind::Loop(header) => self.body[header]
                .params
                .iter()
                .map(|&it| self.body.ty(it))
                .collect(),
            _ => frame.results.clone(),
        }
    }

    fn payload(&self, tag: u32) -> Types {
        let env = self.cx.env;
        Types::from_slice(&env.func_type(env.tags[tag as usize]).params)
    }

    /// Branches on `condition` and continues in the true arm. Returns the pending false edge.
    pub(super) fn fork(&mut self, condition: Value) -> Pred {
        let block = self.terminate(Op::Branch, &[condition]);
        let then = self.add_edge(block, &[]);
        let otherwise = self.add_edge(block, &[]);
        self.enter(&[then], &[]);
        otherwise
    }

    /// Continues in a new block, the target of `edges`, and pushes its parameters.
    pub(super) fn enter(&mut self, edges: &[Pred], params: &[Type]) -> Block {
        let block = self.body.add_block(self.region);
        for &edge in edges {
            self.body[edge].target = block;
        }
        for &ty in params {
            self.stack.push(self.body.add_param(block, ty));
        }
        self.current = Some(block);
        block
    }

    pub(super) fn jump_to_label(&mut self, label: u32) {
        let block = self.terminate(Op::Jump, &[]);
        self.add_label_edge(block, label);
    }

    pub(super) fn jump(&mut self, args: &[Value]) -> Pred {
        let block = self.terminate(Op::Jump, &[]);
        self.add_edge(block, args)
    }

    /// Adds an edge to a label, with the top of the operand stack as its arguments.
    fn add_label_edge(&mut self, block: Block, label: u32) -> Pred {
        let count = self.label_types(label).len();
        let args = Values::from_slice(&self.stack[self.stack.len() - count..]);
        let edge = self.add_edge(block, &args);
        match self.frame(label).kind {
            Kind::Loop(header) => self.body[block].edges[edge.edge as usize].target = header,
            _ => self.frame(label).exits.push(edge),
        }
        edge
    }

    fn add_edge(&mut self, block: Block, args: &[Value]) -> Pred {
        let edges = &mut self.body[block].edges;
        edges.push(Edge::new(Block::PENDING, args));
        Pred {
            block,
            edge: edges.len() as u32 - 1,
        }
    }

    fn throw(&mut self, op: Op, operands: usize) {
        self.locals.may_throw(self.loc);
        self.finish(op, operands);
    }

    fn finish(&mut self, op: Op, operands: usize) {
        let args = self.pop_many(operands);
        self.terminate(op, &args);
    }

    fn terminate(&mut self, op: Op, args: &[Value]) -> Block {
        self.emit(op, args, &[]);
        self.current.take().expect("reachable code")
    }
}

fn clause(catch: &Catch) -> (Clause, u32) {
    let (tag, with_ref, label) = match *catch {
        Catch::One { tag, label } => (Some(tag), false, label),
        Catch::OneRef { tag, label } => (Some(tag), true, label),
        Catch::All { label } => (None, false, label),
        Catch::AllRef { label } => (None, true, label),
    };
    (Clause { tag, with_ref }, label)
}
