//! Spares most functions their first simplification and encoding.
//!
//! The first round of inlining rewrites nearly every function, so work done on it before is wasted.
//! The passes that come first need little: what each function refers to, and the bytes of those
//! that may be duplicates. So the others stay stale through refreshes until the deferral ends.

use rustc_hash::FxHashMap;

use super::function::count_uses;
use super::{CallGraph, Function, Program};
use crate::analysis::{parameter_reach, summarize};
use crate::ir::{Body, Func, Op};
use crate::lower::Code;
use crate::support::parallel;

/// Smaller functions often become duplicates only once they are simplified, and cost little.
const MIN_VALUES: usize = 16;

impl Program {
    /// Defers the functions that were never encoded. One that may be past `max_size` bytes or
    /// `max_locals` is left out, since the inliner then needs its exact figures.
    pub fn defer_encoding(&mut self, max_size: u32, max_locals: u32) {
        let fresh = self.defined().filter(|(_, it)| it.version == 0);
        let prints = parallel::map_funcs(fresh.map(|it| it.0).collect(), |func| {
            (
                func,
                (self.env.funcs[func].ty, fingerprint(&self[func].body)),
            )
        });
        let mut counts = FxHashMap::default();
        for &(_, print) in &prints {
            *counts.entry(print).or_insert(0u32) += 1;
        }
        let may_wait = |function: &Function| {
            function.body.insts.len() >= MIN_VALUES
                && function.rough_size() < max_size as usize
                && function.origin.locals <= max_locals
        };
        let unique = prints.iter().filter(|(_, print)| counts[print] == 1);
        let chosen: Vec<Func> = (unique.map(|it| it.0).filter(|&it| may_wait(&self[it]))).collect();
        for func in chosen {
            let function = &mut self[func];
            function.code = Code {
                size: function.rough_size() as u32,
                ..Code::references_of(&function.body)
            };
            function.uses = count_uses(&function.body);
            function.is_deferred = true;
        }
        // The functions that are simplified meanwhile rely on their callees' summaries.
        let graph = CallGraph::new(self);
        for &func in graph.layers().iter().flatten() {
            if self[func].version == 0 {
                let summary = summarize(&self.env, &self[func].body);
                self.env.funcs[func].reach = parameter_reach(&self.env, &self[func].body);
                self.set_summary(func, summary, &graph);
            }
        }
    }

    /// The next refresh leaves no function out.
    pub fn end_deferral(&mut self) {
        (self.funcs.values_mut().flatten()).for_each(|it| it.is_deferred = false);
    }
}

/// Equal for bodies that differ at most in their callees, which may be duplicates themselves.
/// Collisions change the output, so it must be the same on every machine.
fn fingerprint(body: &Body) -> u64 {
    body.insts.values().fold(0, |print, inst| {
        let word = match inst.op {
            Op::Const(bits) => bits,
            Op::Int(op, width) => op.opcode(width).into(),
            Op::Load(access) | Op::Store(access) => access.end(),
            _ => 1,
        };
        print.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(word)
    })
}
