//! Estimates how much code only panics need. Used only for the report.

use rustc_hash::{FxHashMap, FxHashSet};

use super::panicking_blocks;
use crate::ir::{Callee, Func, Item, Op};
use crate::module::Links;
use crate::program::Program;

/// A call of an entry, with its constant arguments, is about as long as this many instructions.
const CALL_WEIGHT: usize = 3;

/// The defined functions that can run without passing through any of `barred`.
fn reachable(program: &Program, links: &Links, barred: &FxHashSet<Func>) -> FxHashSet<Func> {
    let as_func = |item: &Item| match *item {
        Item::Func(func) => Some(func),
        _ => None,
    };
    let exported = links.exports.iter().filter_map(|(_, item)| as_func(item));
    let mut work: Vec<Func> = exported.chain(links.start).collect();
    // An entry of a private table runs only if some indirect call has its type.
    let mut by_type: FxHashMap<u32, Vec<Func>> = FxHashMap::default();
    for (owner, needed) in &links.needs {
        let table = match owner {
            Item::Element(segment) => links.element_tables.get(segment),
            _ => None,
        };
        let is_private = table.is_some_and(|&it| links.tables[it as usize].is_private);
        for func in needed.iter().filter_map(as_func) {
            match is_private {
                true => by_type
                    .entry(program.env.funcs[func].ty)
                    .or_default()
                    .push(func),
                false => work.push(func),
            }
        }
    }
    let mut reached = FxHashSet::default();
    while let Some(func) = work.pop() {
        let Some(function) = &program.funcs[func] else {
            continue;
        };
        if barred.contains(&func) || !reached.insert(func) {
            continue;
        }
        for &call in &function.code.calls {
            match function.body[call].op.callee() {
                Some(Callee::Direct(callee)) => work.push(callee),
                Some(Callee::Indirect { ty, .. }) => {
                    work.extend(by_type.remove(&ty).unwrap_or_default())
                }
                _ => {}
            }
        }
    }
    reached
}

/// The share of the live code that only panics need. It runs on every module, so it counts
/// instructions by the block, and looks only at those of panicking blocks.
pub fn removable_share(
    program: &Program,
    links: &Links,
    entries: &FxHashSet<Func>,
    may_stay: &dyn Fn(Func) -> bool,
) -> f64 {
    let survivors = reachable(program, links, entries);
    let (mut whole, mut removable) = (0, 0);
    for func in reachable(program, links, &FxHashSet::default()) {
        let body = &program[func].body;
        let size: usize = body.blocks.values().map(|it| it.insts.len()).sum();
        whole += size;
        if !(survivors.contains(&func) && may_stay(func)) {
            removable += size;
            continue;
        }
        for block in panicking_blocks(body, entries) {
            let before_call = body.straight(block).iter().rev().skip(1);
            let arguments = before_call.take_while(|&&it| !matches!(body[it].op, Op::Call(..)));
            removable += arguments.count() + CALL_WEIGHT;
        }
    }
    removable as f64 / whole.max(1) as f64
}
