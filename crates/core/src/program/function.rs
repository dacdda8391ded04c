//! One function: its body, and what was derived from that when it was last encoded.

use cranelift_entity::PrimaryMap;

use crate::analysis::{parameter_reach, summarize};
use crate::frame::Prologue;
use crate::ir::{Block, Body, Effects, Env, Func, Op, Reach, Summary, Value, table};
use crate::lower::{Code, lower};

#[derive(Clone)]
pub struct Function {
    pub body: Body,
    /// The body's encoding, unless `is_stale`.
    pub code: Code,
    /// The body, or a fact that it relies on, has changed since it was last simplified and encoded.
    pub is_stale: bool,
    /// It is stale, but refreshes skip it, and `code` has only its references. See `defer.rs`.
    pub is_deferred: bool,
    /// It is exported, is the start function or has its address taken, so it can't be removed or
    /// change its signature.
    pub is_pinned: bool,
    pub origin: Origin,
    pub entries: Entries,
    /// Incremented whenever a newly encoded body is installed.
    pub version: u32,
    /// How often each value is used, up to 255.
    pub uses: PrimaryMap<Value, u8>,
}

/// How often a function is entered.
#[derive(Clone, Copy, Default)]
pub struct Entries {
    /// The profile's count, if the profile covers the function.
    pub recorded: Option<f64>,
    /// The calls that remain after inlining, as of the latest `hot::count_entries`.
    pub now: f64,
}

impl Entries {
    pub fn recorded(count: f64) -> Self {
        Self {
            recorded: Some(count),
            now: count,
        }
    }
}

/// How a function relates to its original in the input.
#[derive(Clone, Default)]
pub struct Origin {
    /// Each remaining parameter's index in the input.
    pub params: Vec<u32>,
    /// The deepest nesting of inlined calls in it.
    pub depth: u32,
    /// Its number of locals in the input, including parameters.
    pub locals: u32,
    pub prologue: Option<Prologue>,
    pub is_unrolled: bool,
    /// It is new, or its signature has changed.
    pub has_new_type: bool,
    /// For a body that several merged functions share, the one whose name it takes.
    pub named_after: Option<Func>,
}

/// A body that is simplified and encoded.
#[derive(Clone)]
pub struct Finished {
    pub body: Body,
    pub code: Code,
    pub summary: Summary,
    pub(super) reach: Box<[Reach]>,
    uses: PrimaryMap<Value, u8>,
}

impl Finished {
    /// `body` must be simplified already.
    pub fn new(env: &Env, func: Func, mut body: Body) -> Self {
        body.shrink_to_fit();
        Self {
            code: lower(env, &body, &env.signature(func).results),
            summary: summarize(env, &body),
            reach: parameter_reach(env, &body),
            uses: count_uses(&body),
            body,
        }
    }
}

impl Function {
    /// A function that has yet to be simplified and encoded.
    pub fn new(body: Body) -> Self {
        let origin = Origin {
            params: (0..body.params().len() as u32).collect(),
            ..Origin::default()
        };
        // List the calls now: the call graph is needed before anything is encoded.
        let calls = body
            .all_insts()
            .map(|(_, inst)| inst)
            .filter(|&inst| body[inst].op.callee().is_some());
        let code = Code {
            calls: calls.collect(),
            ..Code::default()
        };
        Self {
            body,
            code,
            is_stale: true,
            is_deferred: false,
            is_pinned: true,
            origin,
            entries: Entries::default(),
            version: 0,
            uses: PrimaryMap::new(),
        }
    }

    pub(super) fn replace(
        &mut self,
        Finished {
            body, code, uses, ..
        }: Finished,
    ) {
        (self.body, self.code, self.uses, self.is_stale) = (body, code, uses, false);
        self.is_deferred = false;
        self.version += 1;
    }

    /// Whether this function is worth simplifying again, now that the summary of `callee` has
    /// changed.
    pub(super) fn gains(&self, callee: Func, old: Summary, new: Summary) -> bool {
        let gone = old.effects - new.effects;
        let goes_on_after_call = || {
            let mut calls = self
                .body
                .blocks
                .keys()
                .flat_map(|block| self.body[block].insts.windows(2));
            calls.any(|pair| {
                self.body[pair[0]].op.direct_callee() == Some(callee)
                    && self.body[pair[1]].op != Op::Unreachable
            })
        };
        new.result != old.result
            || (new.returns && gone.contains(Effects::WRITES_MEMORY))
            || (new.returns && new.effects.is_observable() != old.effects.is_observable())
            || (gone.contains(Effects::THROWS) && self.body.regions.len() > 1)
            || (old.returns && !new.returns && goes_on_after_call())
    }

    /// Replaces the body with an unsimplified one, and marks the function stale.
    pub fn rewrite(&mut self, body: Body) {
        let Self { body, code, .. } = Self::new(body);
        (self.body, self.code, self.is_stale, self.origin.depth) = (body, code, true, 0);
    }

    /// A rough size in bytes, available even before it is encoded.
    pub fn rough_size(&self) -> usize {
        self.body.insts.len() * 4
    }

    pub fn only_traps(&self) -> bool {
        matches!(self.body[Block::ENTRY].insts[..], [only] if self.body[only].op == Op::Unreachable)
    }
}

pub(super) fn count_uses(body: &Body) -> PrimaryMap<Value, u8> {
    let mut counts = table(body.insts.len(), 0u8);
    for block in body.blocks.keys() {
        body.for_each_use(block, |it| counts[it] = counts[it].saturating_add(1));
    }
    counts
}
