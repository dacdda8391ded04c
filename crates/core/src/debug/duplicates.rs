//! Keeps the debug info of a function true once it also serves the callers of an equal one.

use rustc_hash::FxHashMap;

use crate::ir::{Func, Value, trace};
use crate::lower::{Code, Role, Step};
use crate::program::Program;

pub fn merge_duplicate(program: &mut Program, original: Func, duplicate: Func) {
    let (kept, gone) = (&program[original], &program[duplicate]);
    let by_start: FxHashMap<_, _> = own_steps(&gone.code).collect();
    let twins = own_steps(&kept.code).map(|(start, inst)| (inst, by_start.get(&start).copied()));
    if let Some(trace) = trace::merge_equal(&kept.body, &gone.body, twins) {
        program[original].body.trace = Some(Box::new(trace));
    }
}

/// Each instruction that has code of its own, and where that starts.
fn own_steps(code: &Code) -> impl Iterator<Item = ((u32, u32), Value)> {
    let steps = code.debug_map.iter().flat_map(|debug_map| &debug_map.steps);
    steps.filter_map(|step: &Step| {
        let inst = step.inst.filter(|_| step.role == Role::Own)?;
        Some(((step.offset, step.holes), inst))
    })
}
