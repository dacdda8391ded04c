//! For debug info: the IR instruction that each emitted token belongs to, and the location of each
//! value.

use std::ops::Range;

use super::token::{Construct, Listing, Token};
use crate::ir::{Body, Value};

#[derive(Clone, Debug)]
pub struct DebugMap {
    /// One for each token, and one for the last `end`.
    pub steps: Vec<Step>,
    /// Sorted by value, then locals before stack entries, then by first step.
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
    /// The token is the instruction itself.
    Own,
    /// The token runs only directly before or after the instruction, if at all.
    Near,
    /// The token follows the instruction in the bytes, but may run without it.
    Stray,
}

/// `value` is in `location` on entry to each of `steps`.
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
    /// `body` is the body before lowering edited it. `starts` has each step's `offset` and `holes`.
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

        // Attribute operand pushes to the instruction that consumes them.
        let mut next = None;
        for (step, &flow) in steps.iter_mut().zip(&flows).rev() {
            next = step
                .inst
                .or(next.filter(|_| matches!(flow, Flow::Leads | Flow::Follows)));
            if flow == Flow::Leads && step.inst.is_none() && next.is_some() {
                (step.inst, step.role) = (next, Role::Near);
            }
        }
        // Attribute the remaining tokens to the preceding instruction.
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
    /// Prepares the next instruction, like a `local.get`.
    Leads,
    /// Completes the previous instruction, like a `local.set`.
    Follows,
    /// A branch: the next token may not run.
    Leaves,
    /// A label: the next token can be reached from elsewhere.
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

/// Whether `inst` can have a source position. A call that the optimizer created has no `loc`, but
/// may be part of a body inlined at a call that has one.
fn has_place(body: &Body, inst: Value) -> bool {
    let data = body.insts.get(inst);
    data.is_some_and(|it| it.loc != 0 || it.op.callee().is_some())
}
