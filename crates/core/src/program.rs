//! The functions being optimized.

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;

use crate::analysis::{CallGraph, parameter_reach, summarize};
use crate::frame::Prologue;
use crate::hot::Entries;
use crate::ir::{Block, Body, Effects, Env, Func, Op, Reach, Summary, Value};
use crate::lower::{Code, lower};
use crate::parallel;
use crate::simplify::simplify;

pub struct Program {
    pub env: Env,
    /// `None` for an import, and for a function that has been removed.
    pub funcs: PrimaryMap<Func, Option<Function>>,
    /// Entries and runs come from a profile, wherever it knows the function.
    pub is_profiled: bool,
}

#[derive(Clone)]
pub struct Function {
    pub body: Body,
    /// The body's encoding, unless `is_stale`.
    pub code: Code,
    /// The body, or something that it relies on, has changed since it was simplified.
    pub is_stale: bool,
    /// It is exported, started or referred to: it must stay, with its signature.
    pub is_pinned: bool,
    pub origin: Origin,
    pub entries: Entries,
    /// Counts the times that its body was replaced.
    pub version: u32,
    /// How often each value is used, up to 255.
    pub uses: PrimaryMap<Value, u8>,
}

/// How a function has come to differ from the input's.
#[derive(Clone, Default)]
pub struct Origin {
    /// The index that each parameter had.
    pub params: Vec<u32>,
    /// Levels of inlined copies within it.
    pub depth: u32,
    /// How many locals it had, parameters included.
    pub locals: u32,
    pub prologue: Option<Prologue>,
    pub is_unrolled: bool,
    /// It is new, or its signature has changed.
    pub has_new_type: bool,
    /// For a body that several functions share, the first of them.
    pub named_after: Option<Func>,
}

/// A body that is simplified and encoded.
#[derive(Clone)]
pub struct Finished {
    pub body: Body,
    pub code: Code,
    pub summary: Summary,
    reach: Box<[Reach]>,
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
            uses: body
                .use_counts()
                .values()
                .map(|&count| u8::try_from(count).unwrap_or(u8::MAX))
                .collect(),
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
        // The call graph is needed before there is any code.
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
            is_pinned: true,
            origin,
            entries: Entries::default(),
            version: 0,
            uses: PrimaryMap::new(),
        }
    }

    pub fn replace(
        &mut self,
        Finished {
            body, code, uses, ..
        }: Finished,
    ) {
        (self.body, self.code, self.uses, self.is_stale) = (body, code, uses, false);
        self.version += 1;
    }

    /// Whether it is worth simplifying again, now that the summary of `callee` has changed.
    fn gains(&self, callee: Func, old: Summary, new: Summary) -> bool {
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

    /// Gives it another body that does the same.
    pub fn rewrite(&mut self, body: Body) {
        let Self { body, code, .. } = Self::new(body);
        (self.body, self.code, self.is_stale, self.origin.depth) = (body, code, true, 0);
    }

    /// About how many bytes it has, also before it is encoded.
    pub fn rough_size(&self) -> usize {
        self.body.insts.len() * 4
    }

    pub fn only_traps(&self) -> bool {
        matches!(self.body[Block::ENTRY].insts[..], [only] if self.body[only].op == Op::Unreachable)
    }
}

impl Program {
    pub fn defined(&self) -> impl Iterator<Item = (Func, &Function)> {
        self.funcs
            .iter()
            .filter_map(|(func, function)| Some((func, function.as_ref()?)))
    }

    /// Bytes of all functions.
    pub fn footprint(&self) -> i64 {
        self.defined()
            .map(|(_, function)| i64::from(function.code.footprint()))
            .sum()
    }

    /// Replaces a function's body. Its callers go stale if they can now rely on more.
    pub fn install(&mut self, func: Func, mut finished: Finished, graph: &CallGraph) {
        self.env.funcs[func].reach = std::mem::take(&mut finished.reach);
        let mut summary = finished.summary;
        let function = &mut self[func];
        function.replace(finished);
        // Callers that repeat the constant gain only if the call, or else its result, then goes.
        if function.is_pinned && summary.effects.is_observable() {
            summary.result = None;
        }
        let old = std::mem::replace(&mut self.env.funcs[func].summary, summary);
        for &caller in graph.callers(func) {
            if let Some(caller) = &mut self.funcs[caller] {
                caller.is_stale = caller.is_stale || caller.gains(func, old, summary);
            }
        }
    }

    /// Simplifies and encodes the stale functions, callees first.
    pub fn refresh(&mut self, progress: &crate::options::Stage<'_>) {
        if !self.defined().any(|(_, function)| function.is_stale) {
            return;
        }
        let graph = CallGraph::new(self);
        for layer in graph.layers() {
            let stale: Vec<Func> = layer
                .iter()
                .copied()
                .filter(|&func| self[func].is_stale)
                .collect();
            for batch in parallel::batches(stale, |&func| self[func].rough_size()) {
                let finish = |func: Func| {
                    Finished::new(&self.env, func, simplify(&self.env, &self[func].body))
                };
                for (&func, finished) in
                    batch.iter().zip(parallel::map_funcs(batch.clone(), finish))
                {
                    self.install(func, finished, &graph);
                }
            }
            progress.advance(layer.len());
        }
    }
}

impl Index<Func> for Program {
    type Output = Function;
    fn index(&self, func: Func) -> &Function {
        self.funcs[func].as_ref().expect("a defined function")
    }
}

impl IndexMut<Func> for Program {
    fn index_mut(&mut self, func: Func) -> &mut Function {
        self.funcs[func].as_mut().expect("a defined function")
    }
}
