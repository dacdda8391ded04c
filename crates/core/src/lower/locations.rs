//! For debug info: abstractly interprets the final tokens to find which local or operand-stack
//! entry holds each value on all paths.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use super::Blocks;
use super::debug_map::{LiveRange, Location};
use super::encode::zero_test;
use super::token::{Construct, Listing, Opening, Results, Token};
use super::writes::Writes;
use crate::ir::{Block, Body, Op, Value, table};

/// The most locals tracked at once. Each branch takes time proportional to this.
const MAX_HELD: usize = 1000;

/// A lowered function.
#[derive(Clone, Copy)]
pub struct Lowered<'a> {
    /// The body before lowering edited it.
    pub original: &'a Body,
    pub body: &'a Body,
    pub blocks: &'a Blocks,
    pub listing: &'a Listing,
    pub local: &'a dyn Fn(Value) -> Option<u32>,
    pub results: usize,
}

/// Locals and their values.
type Held = Vec<(u32, Value)>;

struct Label<'a> {
    opening: &'a Opening,
    height: usize,
    /// The intersection of the states on all branches to its end; `None` until the first.
    at_end: Option<Held>,
    /// What an `else` or a `catch` starts with.
    other_arm: Option<Held>,
}

pub fn find(function: Lowered<'_>, wanted: impl Iterator<Item = Value>) -> Vec<LiveRange> {
    let Lowered { body, listing, .. } = function;
    let mut is_wanted = table(body.insts.len(), false);
    wanted.for_each(|value| is_wanted[value] = true);
    if !is_wanted.values().any(|&it| it) {
        return Vec::new();
    }
    let mut machine = Machine {
        function,
        is_copied_to: body.insts.values().map(|it| it.op == Op::Param).collect(),
        is_wanted,
        writes: Writes::new(listing, function.local),
        held: BTreeMap::new(),
        is_reached: true,
        stack: Vec::new(),
        labels: Vec::new(),
        next: 0,
        locations: Vec::new(),
    };
    for &value in function.blocks.values().flat_map(|it| &it.incoming) {
        machine.is_copied_to[value] = false;
    }
    machine.enter(Block::ENTRY);
    for (index, token) in listing.tokens.iter().enumerate() {
        machine.next += 1;
        machine.step(token, listing.tokens.get(index + 1));
    }
    machine.replace(Vec::new());
    machine.truncate(0);
    machine.locations
}

struct Machine<'a> {
    function: Lowered<'a>,
    is_wanted: PrimaryMap<Value, bool>,
    /// True for block parameters in locals. Their copies may run early, so the local counts as
    /// holding the parameter only from the start of its block.
    is_copied_to: PrimaryMap<Value, bool>,
    writes: Writes,
    /// For each local, the value that it holds and the step since which it has.
    held: BTreeMap<u32, (Value, u32)>,
    stack: Vec<(Option<Value>, u32)>,
    is_reached: bool,
    labels: Vec<Label<'a>>,
    /// The step after the current one.
    next: u32,
    locations: Vec<LiveRange>,
}

impl<'a> Machine<'a> {
    fn step(&mut self, token: &Token, following: Option<&Token>) {
        let Lowered { original, body, .. } = self.function;
        match *token {
            Token::Get(value) => self.push(Some(value)),
            Token::Set(value) | Token::Tee(value) => {
                self.pop(1);
                let local = (self.function.local)(value).expect("a local that is written");
                let known = Some(value).filter(|&it| !self.is_copied_to[it]);
                self.write(local, known);
                if matches!(token, Token::Tee(_)) {
                    self.push(known);
                }
            }
            Token::Drop => self.pop(1),
            // The zero and the comparison are encoded together as `eqz`, so the operand is consumed
            // one step early.
            Token::Op(_) if zero_test(body, token, following).is_some() => {
                self.pop(1);
                (0..2).for_each(|_| self.push(None));
            }
            Token::Op(inst) => {
                self.pop(body.args(inst).len());
                // Lowering negates conditions and widens loads in place; their results then differ
                // from the original values.
                let is_same =
                    (original.insts.get(inst)).is_some_and(|it| match (it.op, body[inst].op) {
                        (Op::Load(old), Op::Load(new)) => old.opcode == new.opcode,
                        (old, new) => old == new,
                    });
                (body.results(inst)).for_each(|it| self.push(is_same.then_some(it)));
            }
            Token::Open(opening) => self.open(opening as usize),
            Token::Else => self.begin_arm(false),
            Token::Catch(_, caught) => {
                self.begin_arm(true);
                (0..caught).for_each(|_| self.push(None));
            }
            Token::End | Token::Delegate(_) => self.close(),
            Token::BrIf(depth, _) => {
                self.pop(1);
                self.branch(depth);
            }
            Token::Br(depth, _) => {
                self.branch(depth);
                self.is_reached = false;
            }
            Token::BrTable(table, _) => {
                let mut depths = self.function.listing.tables[table as usize].clone();
                depths.sort_unstable();
                depths.dedup();
                depths.into_iter().for_each(|depth| self.branch(depth));
                self.is_reached = false;
            }
            Token::Rethrow(..) | Token::Return(_) | Token::Exit(_) => self.is_reached = false,
        }
    }

    fn open(&mut self, index: usize) {
        let opening = &self.function.listing.openings[index];
        let other_arm = match &opening.construct {
            Construct::Block => None,
            Construct::Loop => {
                self.replace(self.untouched(index));
                self.enter(opening.first);
                None
            }
            Construct::If(_) => {
                self.pop(1);
                Some(self.now())
            }
            Construct::LegacyTry => Some(self.untouched(index)),
            Construct::TryTable(clauses) => {
                let held = self.untouched(index);
                (clauses.iter()).for_each(|&(_, depth)| self.arrive(depth, &held));
                None
            }
        };
        self.labels.push(Label {
            opening,
            height: self.stack.len(),
            at_end: None,
            other_arm,
        });
    }

    fn label(&mut self) -> &mut Label<'a> {
        self.labels.last_mut().expect("an open construct")
    }

    fn begin_arm(&mut self, more_may_follow: bool) {
        self.branch(0);
        let label = self.label();
        let (height, held) = (label.height, label.other_arm.take());
        label.other_arm = held.clone().filter(|_| more_may_follow);
        self.truncate(height);
        self.replace(held.unwrap_or_default());
    }

    fn close(&mut self) {
        let opening = self.label().opening;
        if opening.construct != Construct::Loop {
            self.branch(0);
            if let (Construct::If(_), Some(held)) =
                (&opening.construct, self.label().other_arm.take())
            {
                self.arrive(0, &held);
            }
            let held = self.label().at_end.take();
            self.replace(held.unwrap_or_default());
        }
        let height = self.label().height;
        self.labels.pop();
        self.truncate(height);
        match &opening.results {
            Results::Like(values) => values.iter().for_each(|&it| self.push(Some(it))),
            Results::Function => (0..self.function.results).for_each(|_| self.push(None)),
        }
        self.enter(opening.next);
    }

    fn enter(&mut self, block: Block) {
        let data = self.function.body.blocks.get(block);
        for &param in data.iter().flat_map(|it| &it.params) {
            if let Some(local) = (self.function.local)(param) {
                self.write(local, Some(param));
            }
        }
    }

    fn branch(&mut self, depth: u32) {
        if self.is_reached {
            self.arrive(depth, &self.now());
        }
    }

    fn arrive(&mut self, depth: u32, held: &Held) {
        if let Some(label) = self.labels.iter_mut().nth_back(depth as usize) {
            let common = label.at_end.get_or_insert_with(|| held.clone());
            common.retain(|it| held.binary_search(it).is_ok());
        }
    }

    fn now(&self) -> Held {
        self.held.iter().map(|(&local, it)| (local, it.0)).collect()
    }

    /// The locals that keep their values on this loop's back edge, or in this try's handlers.
    fn untouched(&self, opening: usize) -> Held {
        let mut held = self.now();
        held.retain(|&(local, _)| !self.writes.may_change(opening, local));
        held
    }

    fn replace(&mut self, held: Held) {
        self.is_reached = true;
        for old in self.now() {
            if held.binary_search(&old).is_err() {
                self.write(old.0, None);
            }
        }
        (held.into_iter()).for_each(|(local, value)| self.write(local, Some(value)));
    }

    fn write(&mut self, local: u32, value: Option<Value>) {
        if self.held.get(&local).map(|it| it.0) == value {
            return;
        }
        if let Some((old, since)) = self.held.remove(&local) {
            self.end_stay(old, Location::Local(local), since);
        }
        if let Some(value) = value.filter(|&it| self.is_wanted[it] && self.held.len() < MAX_HELD) {
            self.held.insert(local, (value, self.next));
        }
    }

    fn push(&mut self, value: Option<Value>) {
        let value = value.filter(|&it| self.is_wanted[it]);
        self.stack.push((value, self.next));
    }

    fn pop(&mut self, count: usize) {
        self.truncate(self.stack.len().saturating_sub(count));
    }

    fn truncate(&mut self, height: usize) {
        while self.stack.len() > height {
            if let Some((Some(value), since)) = self.stack.pop() {
                self.end_stay(value, Location::Stack(self.stack.len() as u32), since);
            }
        }
    }

    fn end_stay(&mut self, value: Value, location: Location, since: u32) {
        let steps = since..self.next;
        if !steps.is_empty() {
            self.locations.push(LiveRange {
                value,
                location,
                steps,
            });
        }
    }
}
