//! Keeps a function's debug info correct when an identical function is merged into it.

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

/// Each IR instruction that was emitted, with the position where its code starts.
fn own_steps(code: &Code) -> impl Iterator<Item = ((u32, u32), Value)> {
    let steps = code.debug_map.iter().flat_map(|debug_map| &debug_map.steps);
    steps.filter_map(|step: &Step| {
        let inst = step.inst.filter(|_| step.role == Role::Own)?;
        Some(((step.offset, step.holes), inst))
    })
}
