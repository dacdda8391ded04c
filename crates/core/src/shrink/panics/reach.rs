//! Estimates which code remains once panics trap. Used only for the report.

use rustc_hash::{FxHashMap, FxHashSet};

use super::panicking_blocks;
use crate::ir::{Body, Callee, Func, Item, Op, Value, size};
use crate::module::Links;
use crate::program::Program;

/// The defined functions that can run without passing through any of `barred`.
pub fn reachable(program: &Program, links: &Links, barred: &FxHashSet<Func>) -> FxHashSet<Func> {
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

/// The share of the live code that only panics need. `survivors` holds the functions reachable
/// without `entries`.
pub fn removable_share(
    program: &Program,
    links: &Links,
    entries: &FxHashSet<Func>,
    survivors: &FxHashSet<Func>,
) -> f64 {
    let (mut whole, mut removable) = (0, 0);
    for func in reachable(program, links, &FxHashSet::default()) {
        let body = &program[func].body;
        let size: usize = body.all_insts().map(|(_, inst)| weight(body, inst)).sum();
        whole += size;
        if !survivors.contains(&func) {
            removable += size;
            continue;
        }
        for block in panicking_blocks(body, entries) {
            let mut backwards = body.straight(block).iter().rev().copied();
            let call = backwards.next();
            let arguments = backwards.take_while(|&it| !matches!(body[it].op, Op::Call(..)));
            removable += arguments
                .chain(call)
                .map(|it| weight(body, it))
                .sum::<usize>();
        }
    }
    removable as f64 / whole.max(1) as f64
}

/// An instruction's rough size in bytes.
fn weight(body: &Body, inst: Value) -> usize {
    let operand = |&arg: &Value| match body[arg].op.is_constant() {
        true => size::operand(body, arg) as usize,
        false => 1,
    };
    2 + body.args(inst).iter().map(operand).sum::<usize>()
}
