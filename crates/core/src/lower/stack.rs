//! Removes `local.set`/`local.get` pairs that scheduling could not, by leaving the value on the
//! operand stack across other statements or whole constructs. Also applies to block results.
//!
//! ```text
//! A; set x; S; get p; get x; store    =>    get p; A; S; store
//! ```

use cranelift_entity::PrimaryMap;

use super::colour::Colours;
use super::token::{Construct, Listing, Opening, Results, Token};
use crate::ir::{Access, Body, Op, Value, Width, opcode, table};
use crate::rules::Rule;

/// The most tokens between a set and the get paired with it. Pairing takes time proportional to the
/// distance.
const MAX_DISTANCE: usize = 300;

pub fn keep_on_stack(
    body: &mut Body,
    listing: &mut Listing,
    colours: &Colours,
    pinned: &PrimaryMap<Value, bool>,
    function_results: usize,
) {
    let tokens = &listing.tokens[..];
    let mut gets = table(body.insts.len(), 0);
    for token in tokens {
        if let Token::Get(value) = *token {
            gets[value] += 1;
        }
    }
    let mut machine = Machine {
        last_write: vec![0; colours.types.len()],
        body,
        openings: &listing.openings,
        colours,
        pinned,
        gets,
        function_results,
        out: Vec::with_capacity(tokens.len()),
        stack: Vec::with_capacity(16),
        sets: Vec::with_capacity(16),
        frames: vec![Frame {
            height: 0,
            first_set: 0,
            origin: None,
            results: 0,
        }],
        time: 0,
    };
    let mut rest = tokens;
    while !rest.is_empty() {
        machine.time += 1;
        rest = &rest[machine.step(rest)..];
    }
    let out = machine.out;
    listing.tokens.clear();
    listing.tokens.extend(out.into_iter().flatten());
}

/// Where the code that computes a stack entry starts. `None` if nothing can be inserted there.
type Origin = Option<Start>;

#[derive(Clone, Copy)]
struct Start {
    position: usize,
    time: u32,
}

/// A `Set` that might be removed, leaving its value on the stack.
#[derive(Clone, Copy)]
struct Candidate {
    value: Value,
    position: usize,
    time: u32,
    /// The stack's height after it.
    height: usize,
    origin: Origin,
}

#[derive(Clone, Copy)]
struct Frame {
    height: usize,
    first_set: usize,
    origin: Origin,
    results: usize,
}

struct Machine<'a> {
    body: &'a mut Body,
    openings: &'a [Opening],
    colours: &'a Colours,
    pinned: &'a PrimaryMap<Value, bool>,
    gets: PrimaryMap<Value, u32>,
    function_results: usize,
    /// Removed tokens become `None`, so that positions remain valid.
    out: Vec<Option<Token>>,
    stack: Vec<Origin>,
    sets: Vec<Candidate>,
    frames: Vec<Frame>,
    last_write: Vec<u32>,
    time: u32,
}

impl Machine<'_> {
    /// Processes one or more tokens from the front of `tokens`, and returns how many.
    fn step(&mut self, tokens: &[Token]) -> usize {
        match tokens[0] {
            Token::Get(value) if self.pair(value, tokens.get(1)) => return 1,
            Token::Get(_) => self.apply(0, 1),
            Token::Set(value) => {
                let origin = self.pop(1);
                self.last_write[self.colours.of(value)] = self.time;
                let (position, height) = (self.out.len(), self.stack.len());
                self.sets.push(Candidate {
                    value,
                    position,
                    time: self.time,
                    height,
                    origin,
                });
            }
            Token::Tee(value) => {
                self.last_write[self.colours.of(value)] = self.time;
                self.apply(1, 1);
            }
            Token::Op(inst) if self.fuse_into_load(inst) => return 1,
            Token::Op(inst) => {
                self.apply(self.body.args(inst).len(), self.body.results(inst).len())
            }
            Token::Drop | Token::BrIf(..) => self.apply(1, 0),
            Token::Open(_) if self.branch_with_value(tokens) => return 4,
            Token::Open(opening) => {
                let opening = &self.openings[opening as usize];
                let origin = self.pop(usize::from(matches!(opening.construct, Construct::If(_))));
                let results = match &opening.results {
                    Results::Like(values) => values.len(),
                    Results::Function => self.function_results,
                };
                self.frames.push(Frame {
                    height: self.stack.len(),
                    first_set: self.sets.len(),
                    origin,
                    results,
                });
            }
            Token::Catch(_, caught) => {
                self.clear_frame();
                self.push(None, caught as usize);
            }
            Token::End | Token::Delegate(_) => {
                self.clear_frame();
                let frame = self.frames.pop().expect("an open construct");
                self.push(frame.origin, frame.results);
            }
            _ => self.clear_frame(),
        }
        self.out.push(Some(tokens[0]));
        1
    }

    fn frame(&self) -> Frame {
        self.frames[self.frames.len() - 1]
    }

    fn clear_frame(&mut self) {
        self.stack.truncate(self.frame().height);
        self.sets.truncate(self.frame().first_set);
    }

    fn apply(&mut self, operands: usize, results: usize) {
        let origin = self.pop(operands);
        self.push(origin, results);
    }

    fn push(&mut self, origin: Origin, count: usize) {
        for index in 0..count {
            self.stack.push(origin.filter(|_| index == 0));
        }
    }

    /// Pops `count` entries. Returns the origin of a value computed from them.
    fn pop(&mut self, count: usize) -> Origin {
        let height = self.stack.len() - count;
        let here = Start {
            position: self.out.len(),
            time: self.time,
        };
        let origin = self.stack.get(height).copied().unwrap_or(Some(here));
        self.stack.truncate(height);
        while self.sets.pop_if(|set| set.height > height).is_some() {}
        origin
    }

    /// Whether the tokens from `position` on could be hoisted to the earlier `time`.
    fn can_run_at(&self, position: usize, time: u32) -> bool {
        self.out[position..].iter().all(|token| {
            token
                .as_ref()
                .is_some_and(|token| self.is_steady(token, time))
        })
    }

    fn is_steady(&self, token: &Token, since: u32) -> bool {
        match *token {
            Token::Get(value) => self.last_write[self.colours.of(value)] < since,
            Token::Op(inst) => match self.body[inst].op {
                Op::Int(op, _) => !op.divides(),
                op => op.is_constant(),
            },
            _ => false,
        }
    }

    /// Tries to eliminate a `Get` by leaving the value on the stack at its `Set`.
    fn pair(&mut self, value: Value, next: Option<&Token>) -> bool {
        let written = self.last_write[self.colours.of(value)];
        let first = self.frame().first_set;
        let Ok(index) = self.sets[first..].binary_search_by_key(&written, |set| set.time) else {
            return false;
        };
        let (index, set) = (first + index, self.sets[first + index]);
        if set.value != value || self.out.len() - set.position > MAX_DISTANCE {
            return false;
        }
        // The entries pushed since the set must end up below the value.
        let above = self.stack.len() - set.height;
        let lifted = (self
            .stack
            .get(set.height)
            .copied()
            .flatten()
            .zip(set.origin))
        .filter(|(own, target)| self.can_run_at(own.position, target.time));
        let mut shift = 0;
        match (above, lifted, next) {
            (0, ..) => self.stack.push(set.origin),
            (_, Some((own, target)), _) if self.out.len() - target.position < 4 * MAX_DISTANCE => {
                shift = self.out.len() - own.position;
                self.out[target.position..].rotate_right(shift);
                for start in self.stack[set.height..].iter_mut().flatten() {
                    *start = Start {
                        position: start.position - own.position + target.position,
                        time: target.time,
                    };
                }
                self.stack.push(Some(Start {
                    position: target.position + shift,
                    ..target
                }));
            }
            (1, _, Some(&Token::Op(user))) if self.body[user].op.swapped().is_some() => {
                self.body[user].op = self.body[user].op.swapped().expect("checked above");
                self.stack.insert(set.height, set.origin);
            }
            _ => return false,
        }
        self.gets[value] -= 1;
        let is_needed = self.gets[value] > 0 || self.pinned.get(value) != Some(&false);
        self.out[set.position + shift] = is_needed.then_some(Token::Tee(value));
        self.sets.remove(index);
        for later in &mut self.sets[index..] {
            later.position += shift;
            later.height += if shift > 0 { above + 1 } else { 1 };
            if let Some(start) = &mut later.origin {
                start.position += shift;
            }
        }
        true
    }

    /// `c; if; get x; br L; end` becomes `get x; c; br_if L; drop`.
    fn branch_with_value(&mut self, tokens: &[Token]) -> bool {
        let [Token::Open(opening), value, leave, Token::End, ..] = tokens else {
            return false;
        };
        let depth = match *leave {
            Token::Br(depth @ 1.., _) => depth - 1,
            Token::Return(_) => self.frames.len() as u32 - 1,
            _ => return false,
        };
        let (&Construct::If(test), Some(&Some(start))) = (
            &self.openings[*opening as usize].construct,
            self.stack.last(),
        ) else {
            return false;
        };
        if !self.is_steady(value, start.time) || self.out.len() - start.position > MAX_DISTANCE {
            return false;
        }
        self.pop(1);
        self.out.insert(start.position, Some(*value));
        self.out
            .extend([Token::BrIf(depth, test), Token::Drop].map(Some));
        true
    }

    /// Fuses a conversion into the preceding load: `i32.load; i64.extend_i32_u` is `i64.load32_u`.
    fn fuse_into_load(&mut self, inst: Value) -> bool {
        let (Op::Numeric(code), Some(&Some(Token::Op(load)))) =
            (self.body[inst].op, self.out.last())
        else {
            return false;
        };
        let Op::Load(access) = self.body[load].op else {
            return false;
        };
        let bits = access.bytes() * 8;
        let signed = match (code, opcode::extends_from(code)) {
            (opcode::EXTEND_U, _) if !access.is_signed() => false,
            (opcode::EXTEND_S, _) => access.is_signed() || bits == 32,
            (_, Some(kept)) if kept == bits => true,
            (opcode::WRAP, _) => access.is_signed() && bits < 32,
            (opcode::I32_REINTERPRET..=opcode::F64_REINTERPRET, _) => false,
            _ => return false,
        };
        let Some(fused) = access.retyped(self.body.ty(inst), signed) else {
            return false;
        };
        let width = Width::of(fused.ty()).unwrap_or(Width::W32);
        let offset = Rule::FuseIntoLoad.apply(width, fused.offset, |offset| offset ^ 1);
        self.body[load].op = Op::Load(Access { offset, ..fused });
        true
    }
}
