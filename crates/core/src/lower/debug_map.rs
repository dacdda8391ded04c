//! For debug info: which instruction each token belongs to, and where values can be found.

use std::ops::Range;

use super::token::{Construct, Listing, Token};
use crate::ir::{Body, Value};

#[derive(Clone, Debug)]
pub struct DebugMap {
    /// One for each token, and one for the last `end`.
    pub steps: Vec<Step>,
    /// Sorted by value, with locals first, then by time.
    pub locations: Vec<LiveRange>,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// Where it starts: its offset in the code's bytes, and how many holes come before it.
    pub offset: u32,
    pub holes: u32,
    pub inst: Option<Value>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is the instruction.
    Own,
    /// It runs straight before or after the instruction, or never.
    Near,
    /// It merely follows the instruction in the bytes.
    Stray,
}

/// A value is in its location before each of these steps.
#[derive(Clone, Debug)]
pub struct LiveRange {
    pub value: Value,
    pub location: Location,
    pub steps: Range<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Local(u32),
    /// Counted from the bottom of the operand stack.
    Stack(u32),
}

impl LiveRange {
    fn key(&self) -> (Value, bool, u32) {
        let is_on_stack = matches!(self.location, Location::Stack(_));
        (self.value, is_on_stack, self.steps.start)
    }
}

impl DebugMap {
    /// `body` is the one that was lowered, as it was before. `starts` has one entry for each step.
    pub fn new(
        body: &Body,
        listing: &Listing,
        starts: &[(u32, u32)],
        mut locations: Vec<LiveRange>,
    ) -> Self {
        locations.sort_by_key(LiveRange::key);
        let tokens = || listing.tokens.iter().copied().chain([Token::End]);
        let step = |(token, &(offset, holes)): (Token, &(u32, u32))| {
            let inst = owner(listing, token).filter(|&inst| has_place(body, inst));
            let role = if inst.is_some() {
                Role::Own
            } else {
                Role::Stray
            };
            Step {
                offset,
                holes,
                inst,
                role,
            }
        };
        let mut steps: Vec<Step> = tokens().zip(starts).map(step).collect();
        let flows: Vec<Flow> = tokens().map(|token| flow(listing, token)).collect();

        // Operands go with the instruction that takes them.
        let mut next = None;
        for (step, &flow) in steps.iter_mut().zip(&flows).rev() {
            next = step
                .inst
                .or(next.filter(|_| matches!(flow, Flow::Leads | Flow::Follows)));
            if flow == Flow::Leads && step.inst.is_none() && next.is_some() {
                (step.inst, step.role) = (next, Role::Near);
            }
        }
        // The rest go with the instruction before them.
        let (mut last, mut role) = (None, Role::Stray);
        for (step, &flow) in steps.iter_mut().zip(&flows) {
            match step.inst {
                Some(_) => (last, role) = (step.inst, Role::Near),
                None => (step.inst, step.role) = (last, role),
            }
            if flow == Flow::Joins {
                role = Role::Stray;
            }
        }
        Self { steps, locations }
    }

    /// Where `value` is before `step`, and the step at which that changes.
    pub fn location(&self, value: Value, step: u32) -> (Option<Location>, u32) {
        let mut changes = u32::MAX;
        for is_on_stack in [false, true] {
            let next =
                (self.locations).partition_point(|it| it.key() <= (value, is_on_stack, step));
            let is_wanted = |live: &&LiveRange| (live.value, live.key().1) == (value, is_on_stack);
            let started = self.locations[..next].last().filter(is_wanted);
            if let Some(live) = started.filter(|live| step < live.steps.end) {
                return (Some(live.location), changes.min(live.steps.end));
            }
            if let Some(live) = self.locations.get(next).filter(is_wanted) {
                changes = changes.min(live.steps.start);
            }
        }
        (None, changes)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    /// It prepares what comes next.
    Leads,
    /// It finishes what came before.
    Follows,
    /// What comes next need not run.
    Leaves,
    /// What comes next can be reached from elsewhere.
    Joins,
}

fn flow(listing: &Listing, token: Token) -> Flow {
    match token {
        Token::Get(_) | Token::Op(_) => Flow::Leads,
        Token::Set(_) | Token::Tee(_) | Token::Drop => Flow::Follows,
        Token::Else | Token::Catch(..) | Token::End | Token::Delegate(_) => Flow::Joins,
        Token::Open(opening) => match listing.openings[opening as usize].construct {
            Construct::Loop => Flow::Joins,
            Construct::If(_) => Flow::Leaves,
            _ => Flow::Leads,
        },
        _ => Flow::Leaves,
    }
}

fn owner(listing: &Listing, token: Token) -> Option<Value> {
    match token {
        Token::Op(inst)
        | Token::Exit(inst)
        | Token::Return(inst)
        | Token::Br(_, inst)
        | Token::BrTable(_, inst)
        | Token::Rethrow(_, inst) => Some(inst),
        Token::BrIf(_, test) => Some(test.branch),
        Token::Open(opening) => match listing.openings[opening as usize].construct {
            Construct::If(test) => Some(test.branch),
            _ => None,
        },
        _ => None,
    }
}

/// A call that the optimizer has made has no `loc`, but may have been inlined at a call that has.
fn has_place(body: &Body, inst: Value) -> bool {
    let data = body.insts.get(inst);
    data.is_some_and(|it| it.loc != 0 || it.op.callee().is_some())
}
