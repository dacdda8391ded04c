//! The functions being optimized. Only this module stores a finished body or a summary.

mod call_graph;
mod defer;
mod function;
mod usage;

use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;

use crate::Error;
use crate::ir::{Body, Env, Func, FuncInfo, Signature, Steer, Summary, Type};
use crate::lower::Code;
use crate::simplify::simplify;
use crate::support::{Meter, parallel};
pub use call_graph::CallGraph;
pub use function::{Entries, Finished, Function};
pub use usage::Usage;

pub struct Program {
    pub env: Env,
    /// `None` for an import, and for a function that has been removed.
    pub funcs: PrimaryMap<Func, Option<Function>>,
    /// Entry counts and block frequencies come from a profile, for the functions that it covers.
    pub is_profiled: bool,
    /// A block that runs this often in all is hot from the start. Infinite without a profile.
    pub hot_count: f64,
}

impl Program {
    pub fn defined(&self) -> impl Iterator<Item = (Func, &Function)> {
        self.funcs
            .iter()
            .filter_map(|(func, function)| Some((func, function.as_ref()?)))
    }

    pub fn has_stale(&self) -> bool {
        self.defined().any(|(_, function)| function.is_stale)
    }

    /// Bytes of all functions.
    pub fn footprint(&self) -> i64 {
        self.defined()
            .map(|(_, function)| i64::from(function.code.footprint()))
            .sum()
    }

    /// Replaces a function's body, and marks stale the callers that can gain from its new summary.
    pub fn install(&mut self, func: Func, mut finished: Finished, graph: &CallGraph) {
        self.env.funcs[func].reach = std::mem::take(&mut finished.reach);
        let summary = finished.summary;
        self[func].replace(finished);
        self.set_summary(func, summary, graph);
    }

    fn set_summary(&mut self, func: Func, mut summary: Summary, graph: &CallGraph) {
        // Propagating a constant result turns `call f` into `call f; drop; i32.const 7`. That pays
        // only if the call can then be deleted (it has no side effects), or the result can be
        // removed from the signature (the function is not pinned).
        if self[func].is_pinned && summary.effects.is_observable() {
            summary.result = None;
        }
        let old = std::mem::replace(&mut self.env.funcs[func].summary, summary);
        for &caller in graph.callers(func) {
            if let Some(caller) = &mut self.funcs[caller] {
                caller.is_stale = caller.is_stale || caller.gains(func, old, summary);
            }
        }
    }

    /// Replaces a function's body with an equivalent one, keeping its summary.
    pub fn install_equivalent(&mut self, func: Func, finished: Finished) {
        self[func].replace(finished);
    }

    /// Installs a body that needs no simplifying, without marking any caller stale.
    pub fn install_plain(&mut self, func: Func, body: Body) {
        let finished = Finished::new(&self.env, func, body);
        self.env.funcs[func].summary = finished.summary;
        self[func].replace(finished);
    }

    /// Replaces a function's code with another encoding of the same body.
    pub fn install_code(&mut self, func: Func, code: Code) {
        self[func].code = code;
    }

    /// Adds a function that is only ever called directly. It starts out stale.
    pub fn add(&mut self, body: Body, results: Vec<Type>) -> Func {
        let params = body.params().iter().map(|&param| body.ty(param)).collect();
        let ty = self.env.intern_signature(Signature { params, results });
        let mut function = Function::new(body);
        function.origin.has_new_type = true;
        self.funcs.push(Some(function));
        self.env.funcs.push(FuncInfo {
            ty,
            summary: Summary::UNKNOWN,
            reach: Box::default(),
            steer: Steer::Auto,
        })
    }

    /// Simplifies and encodes the stale functions, callees first. Skips the deferred ones.
    pub fn refresh(&mut self, progress: &Meter<'_>) -> Result<(), Error> {
        if !self.has_stale() {
            return Ok(());
        }
        let graph = CallGraph::new(self);
        for layer in graph.layers() {
            let is_due = |&func: &Func| self[func].is_stale && !self[func].is_deferred;
            let stale: Vec<Func> = layer.iter().copied().filter(is_due).collect();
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
            progress.advance(layer.len())?;
        }
        Ok(())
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
