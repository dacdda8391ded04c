//! Sends the calls of equal functions to one of them.

use std::collections::hash_map::Entry;

use cranelift_entity::PrimaryMap;
use inline_opt_config::HintConflict;
use rustc_hash::FxHashMap;

use super::Usage;
use crate::ir::{Func, Steer};
use crate::lower::Hole;
use crate::module::Shell;
use crate::program::{Function, Program};

/// Merging callees can make their callers equal, a level each turn.
const MAX_TURNS: usize = 8;

/// Tells whether element segments were changed. What is no longer used is left for removal.
pub fn merge_duplicates(
    program: &mut Program,
    shell: &mut Shell,
    usage: &Usage,
    hints: HintConflict,
) -> bool {
    let mut kept: PrimaryMap<Func, Func> = program.funcs.keys().collect();
    let mut merged_any = false;
    for _ in 0..MAX_TURNS {
        let pairs = find_pairs(program, &kept, hints);
        if pairs.is_empty() {
            break;
        }
        merged_any = true;
        for (duplicate, original) in pairs {
            kept[duplicate] = original;
            absorb_notes(program, duplicate, original, hints);
        }
        for func in kept.keys() {
            kept[func] = kept[kept[func]];
        }
        program
            .funcs
            .values_mut()
            .flatten()
            .for_each(|function| redirect_calls(function, &kept));
    }
    if merged_any {
        // A host can compare references, so the functions that it may see keep their identity.
        shell.redirect_elements(|func| {
            if usage.comparable.contains(&func) {
                func
            } else {
                kept[func]
            }
        });
    }
    merged_any
}

/// Each duplicate with the function that replaces it.
fn find_pairs(
    program: &Program,
    kept: &PrimaryMap<Func, Func>,
    hints: HintConflict,
) -> Vec<(Func, Func)> {
    let mut originals = FxHashMap::default();
    let mut pairs = Vec::new();
    // A pinned function stays anyway, so it is the one to keep.
    let (pinned, free): (Vec<_>, Vec<_>) = program
        .defined()
        .partition(|(_, function)| function.is_pinned);
    for (func, Function { body, code, .. }) in pinned
        .into_iter()
        .chain(free)
        .filter(|&(func, _)| kept[func] == func)
    {
        let own = |hole: &Hole| *hole == Hole::Callee(func);
        let holes: Vec<_> = code
            .holes
            .iter()
            .map(|(offset, hole)| (*offset, (!own(hole)).then_some(hole)))
            .collect();
        let forbidden: Vec<_> = (0..)
            .zip(&code.calls)
            .filter(|&(_, &call)| body[call].note.steer == Steer::Never)
            .map(|it| it.0)
            .collect::<Vec<u32>>();
        let hints = (hints == HintConflict::Separate).then_some(&code.hints);
        match originals.entry((
            program.env.funcs[func].ty,
            &code.bytes,
            holes,
            forbidden,
            hints,
        )) {
            Entry::Occupied(original) => pairs.push((func, *original.get())),
            Entry::Vacant(entry) => _ = entry.insert(func),
        }
    }
    pairs
}

/// The kept function takes over what was asked of the duplicate's calls.
fn absorb_notes(program: &mut Program, duplicate: Func, original: Func, hints: HintConflict) {
    let gone = &program[duplicate];
    let steers: Vec<Steer> = gone
        .code
        .calls
        .iter()
        .map(|&call| gone.body[call].note.steer)
        .collect();
    let their_hints = gone.code.hints.clone();
    let Function {
        body,
        code,
        is_stale,
        ..
    } = &mut program[original];
    for (&call, steer) in code.calls.iter().zip(steers) {
        body[call].note.steer = body[call].note.steer.max(steer);
    }
    if hints == HintConflict::Drop && code.hints != their_hints {
        body.insts
            .values_mut()
            .for_each(|inst| inst.note.hint = None);
        *is_stale = true;
    }
}

fn redirect_calls(function: &mut Function, kept: &PrimaryMap<Func, Func>) {
    let Function { body, code, .. } = function;
    for (_, hole) in &mut code.holes {
        if let Hole::Callee(func) = hole {
            *func = kept[*func];
        }
    }
    for &call in &code.calls {
        if let Some(func) = body[call].op.direct_callee() {
            body[call].op = body[call].op.redirected(kept[func]);
        }
    }
}
