//! Stackifies each block: orders its instructions so that values are passed on the operand stack.
//!
//! The block is walked backwards. An instruction sinks to its first use in the same block, unless
//! it would cross a conflicting effect.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use super::Blocks;
use super::token::Token;
use crate::ir::{Block, Body, Effects, Env, Op, Value, table};
use crate::rules::Rule;
use crate::support::members;

/// Fills in each block's tokens. Returns a placeholder value for each try variable, so that it gets
/// a local like any other value.
pub fn schedule(
    env: &Env,
    body: &mut Body,
    uses: &PrimaryMap<Value, u32>,
    blocks: &mut Blocks,
) -> Vec<Value> {
    let try_vars: Vec<Value> = (body.try_vars.clone().into_iter())
        .map(|ty| body.make(Op::Param, &[], &[ty]))
        .collect();
    let mut scheduler = Scheduler {
        waiting: table(body.insts.len(), None),
        env,
        body,
        uses,
        try_vars: &try_vars,
        by_effect: Default::default(),
        operands: Vec::with_capacity(16),
        reversed: Vec::with_capacity(64),
    };
    for (block, code) in blocks.iter_mut() {
        scheduler.block(block);
        code.incoming
            .iter()
            .for_each(|&value| scheduler.save(value));
        code.tokens = scheduler.reversed.iter().rev().copied().collect();
        scheduler.reversed.clear();
    }
    try_vars
}

/// An instruction of the current block that has not been scheduled yet.
#[derive(Clone, Copy)]
struct Waiting {
    index: u32,
    /// How many of its uses in this block are still unscheduled.
    unplaced_uses: u32,
    effects: Effects,
}

struct Scheduler<'a> {
    env: &'a Env,
    body: &'a mut Body,
    uses: &'a PrimaryMap<Value, u32>,
    try_vars: &'a [Value],
    waiting: PrimaryMap<Value, Option<Waiting>>,
    /// For each effect, the block's instructions that have it, in order. Scheduled ones are removed
    /// lazily.
    by_effect: [SmallVec<[Value; 16]>; Effects::COUNT],
    operands: Vec<Value>,
    reversed: Vec<Token>,
}

fn flags(effects: Effects) -> impl Iterator<Item = usize> {
    members(effects.bits().into())
}

impl Scheduler<'_> {
    fn block(&mut self, block: Block) {
        self.by_effect.iter_mut().for_each(SmallVec::clear);
        let terminator = self.body.terminator(block);
        for (index, &inst) in (0..).zip(&self.body[block].insts) {
            for &arg in self.body.args(inst) {
                if let Some(waiting) = &mut self.waiting[arg] {
                    waiting.unplaced_uses += 1;
                }
            }
            if inst != terminator {
                let effects = self.body.effects(self.env, inst);
                self.waiting[inst] = Some(Waiting {
                    index,
                    unplaced_uses: 0,
                    effects,
                });
                flags(effects).for_each(|flag| self.by_effect[flag].push(inst));
            }
        }
        self.operands.extend(self.body.args(terminator));
        self.place_operands();
        for index in (0..self.body[block].insts.len()).rev() {
            let inst = self.body[block].insts[index];
            if self.waiting[inst].is_some() {
                self.body.results(inst).for_each(|result| self.save(result));
                self.place(inst);
                self.place_operands();
            }
        }
    }

    fn save(&mut self, value: Value) {
        self.reversed.push(if self.uses[value] > 0 {
            Token::Set(value)
        } else {
            Token::Drop
        });
    }

    fn place(&mut self, inst: Value) {
        self.waiting[inst] = None;
        let op = self.body[inst].op;
        // Both operands can sink only if they are pushed in their original order, so commute.
        if let (Some(swapped), &[a, b]) = (op.swapped(), self.body.args(inst))
            && let (Some(first), Some(second)) = (self.waiting[a], self.waiting[b])
            && first.index > second.index
            && second.unplaced_uses == 1
        {
            self.body[inst].op = Rule::SwapToSchedule.replace(op, swapped);
            self.body.args_mut(inst).swap(0, 1);
        }
        self.reversed.push(match op {
            Op::TryVarGet(try_var) => Token::Get(self.try_vars[try_var as usize]),
            Op::TryVarSet(try_var) => Token::Set(self.try_vars[try_var as usize]),
            _ => Token::Op(inst),
        });
        for &arg in self.body.args(inst) {
            self.operands.push(arg);
        }
    }

    fn place_operands(&mut self) {
        while let Some(value) = self.operands.pop() {
            if let Some(waiting) = &mut self.waiting[value] {
                waiting.unplaced_uses -= 1;
            }
            if self.body[value].op.is_constant() {
                self.reversed.push(Token::Op(value));
            } else if self.can_move_here(value) {
                if self.uses[value] > 1 {
                    self.reversed.push(Token::Tee(value));
                }
                self.place(value);
            } else {
                self.reversed.push(Token::Get(value));
            }
        }
    }

    fn can_move_here(&mut self, inst: Value) -> bool {
        let Some(own) = self.waiting[inst].filter(|it| it.unplaced_uses == 0) else {
            return false;
        };
        own.effects.is_empty()
            || flags(own.effects.conflicts()).all(|flag| {
                let insts = &mut self.by_effect[flag];
                while insts.last().is_some_and(|&it| self.waiting[it].is_none()) {
                    insts.pop();
                }
                insts
                    .last()
                    .and_then(|&last| self.waiting[last])
                    .is_none_or(|last| last.index <= own.index)
            })
    }
}
