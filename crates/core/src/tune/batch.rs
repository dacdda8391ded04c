//! Evaluates many moves (reversed inlining decisions) in one optimizer run. Each move owns a
//! disjoint set of functions, and is judged by their sizes alone.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::moves::Move;
use super::search::Search;
use crate::ir::Func;
use crate::pipeline::RunLog;

/// Bytes of neighbouring code to put before a move's functions, to prime the compressor.
const CONTEXT_BYTES: usize = 2048;

#[derive(Default)]
pub struct Batch {
    pub moves: Vec<Move>,
    /// The move that each function's change in size is attributed to.
    owners: FxHashMap<Func, usize>,
}

/// Takes up to `count` batches out of `waiting`, earlier moves first.
pub fn take(waiting: &mut Vec<Move>, log: &RunLog, count: usize) -> Vec<Batch> {
    let mut hosts: FxHashMap<Func, Vec<Func>> = FxHashMap::default();
    for verdict in log.verdicts.iter().filter(|it| it.reason.inlines()) {
        hosts
            .entry(verdict.callee)
            .or_default()
            .push(verdict.caller);
    }
    let mut batches: Vec<Batch> = std::iter::repeat_with(Batch::default).take(count).collect();
    for next in std::mem::take(waiting) {
        let touched = touched(&next, &hosts);
        let has_room = |batch: &&mut Batch| !touched.iter().any(|it| batch.owners.contains_key(it));
        match batches.iter_mut().find(has_room) {
            Some(batch) => {
                let owner = batch.moves.len();
                batch
                    .owners
                    .extend(touched.iter().map(|&func| (func, owner)));
                batch.moves.push(next);
            }
            None => waiting.push(next),
        }
    }
    batches.retain(|batch| !batch.moves.is_empty());
    batches
}

/// The functions that a move may change: its callers and callees, and those they are inlined into.
fn touched(next: &Move, hosts: &FxHashMap<Func, Vec<Func>>) -> FxHashSet<Func> {
    let mut touched = FxHashSet::default();
    let mut work: Vec<Func> = next.ends.iter().copied().collect();
    while let Some(func) = work.pop() {
        if touched.insert(func) {
            work.extend(hosts.get(&func).into_iter().flatten());
        }
    }
    touched
}

impl Batch {
    /// Returns each move with its estimated saving in bytes. `after` is the log of a run with all
    /// the batch's moves applied to the best settings so far.
    pub fn judge(mut self, search: &Search<'_>, after: &RunLog) -> Vec<(Move, i64)> {
        let before = &search.best.log;
        let all = before.functions.keys().chain(after.functions.keys());
        let changed: BTreeSet<Func> = all
            .copied()
            .filter(|&it| before.differs(after, it))
            .collect();
        self.adopt(&changed, [before, after]);
        let mut funcs: Vec<Vec<Func>> = vec![Vec::new(); self.moves.len()];
        for &func in &changed {
            self.owners
                .get(&func)
                .inspect(|&&owner| funcs[owner].push(func));
        }
        let saving = |funcs: Vec<Func>| {
            let Some(&first) = funcs.first() else {
                return 0;
            };
            let neighbours = before.functions.range(..first).rev();
            let neighbours = neighbours.flat_map(|(_, it)| it.bytes.iter().rev().copied());
            let mut context: Vec<u8> = neighbours.take(CONTEXT_BYTES).collect();
            context.reverse();
            let estimate = |log: &RunLog| {
                let mut bytes = context.clone();
                for &func in funcs.iter().filter(|it| log.functions.contains_key(it)) {
                    bytes.extend(log.bytes(func));
                    bytes.extend(
                        search
                            .calls
                            .kept_names
                            .get(func)
                            .into_iter()
                            .flat_map(|it| it.bytes()),
                    );
                }
                search.host.estimate(&bytes) as i64
            };
            estimate(before) - estimate(after)
        };
        self.moves
            .into_iter()
            .zip(funcs.into_iter().map(saving))
            .collect()
    }

    /// Attributes unowned changed functions to the move of a changed caller or callee. Changes
    /// spread along calls, as when a callee loses a parameter.
    fn adopt(&mut self, changed: &BTreeSet<Func>, traces: [&RunLog; 2]) {
        const MAX_STEPS: usize = 3;
        let calls = traces.iter().flat_map(|log| &log.verdicts);
        let links: Vec<(Func, Func)> = calls
            .flat_map(|it| [(it.caller, it.callee), (it.callee, it.caller)])
            .filter(|(from, to)| changed.contains(from) && changed.contains(to))
            .collect();
        for (from, to) in links.iter().cycle().take(MAX_STEPS * links.len()) {
            if let Some(&owner) = self.owners.get(from) {
                self.owners.entry(*to).or_insert(owner);
            }
        }
    }
}
