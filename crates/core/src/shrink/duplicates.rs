//! Identical code folding: redirects the calls of identical functions to one of them.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use rustc_hash::FxHashMap;

use super::Conflicts;
use crate::hot;
use crate::ir::{Func, Op, Steer};
use crate::lower::{Code, Hint, Hole};
use crate::module::Declarations;
use crate::program::{Function, Program, Usage};

/// Merging callees can make their callers identical. Each iteration handles one such level.
const MAX_TURNS: usize = 8;

/// Returns whether any were merged. Duplicates that become unused are left for `remove_unused`.
pub fn merge_duplicates(
    program: &mut Program,
    declarations: &mut Declarations,
    usage: &Usage,
    conflicts: &mut Conflicts,
) -> bool {
    let mut kept: PrimaryMap<Func, Func> = program.funcs.keys().collect();
    let mut merged_any = false;
    for _ in 0..MAX_TURNS {
        let pairs = find_pairs(program, &kept, conflicts);
        if pairs.is_empty() {
            break;
        }
        merged_any = true;
        for (original, duplicate) in pairs {
            kept[duplicate] = original;
            absorb_notes(program, original, duplicate, conflicts);
            if program.is_profiled {
                let gone = program[duplicate].clone();
                let Function { body, entries, .. } = &mut program[original];
                hot::absorb((body, entries), (&gone.body, gone.entries));
            }
            crate::debug::merge_duplicate(program, original, duplicate);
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
        // A host can compare function references, so those that it may see keep their identity.
        let entry = |func: Func| {
            if usage.comparable.contains(&func) {
                func
            } else {
                kept[func]
            }
        };
        declarations.redirect_elements(entry);
        program
            .env
            .fixed_entries
            .values_mut()
            .for_each(|func| *func = entry(*func));
    }
    merged_any
}

/// Finds (original, duplicate) pairs.
fn find_pairs(
    program: &Program,
    kept: &PrimaryMap<Func, Func>,
    conflicts: &mut Conflicts,
) -> Vec<(Func, Func)> {
    let mut originals: FxHashMap<_, Vec<Func>> = FxHashMap::default();
    let mut pairs = Vec::new();
    // Prefer a pinned function as the original, since it can't be removed anyway.
    let (pinned, free): (Vec<_>, Vec<_>) = program
        .defined()
        .filter(|(_, function)| !function.is_deferred)
        .partition(|(_, function)| function.is_pinned);
    for (func, function) in pinned
        .into_iter()
        .chain(free)
        .filter(|&(func, _)| kept[func] == func)
    {
        let equal = originals
            .entry(Shape {
                func,
                ty: program.env.funcs[func].ty,
                function,
            })
            .or_default();
        let disagreeing =
            |original: Func| disagreements(&program[original].code, &function.code).len();
        match (
            equal.iter().find(|&&original| disagreeing(original) == 0),
            equal.first(),
        ) {
            (Some(&original), _) => pairs.push((original, func)),
            (None, Some(&original)) => {
                conflicts.note(original, func, disagreeing(original));
                match conflicts.merges() {
                    true => pairs.push((original, func)),
                    false => equal.push(func),
                }
            }
            (None, None) => equal.push(func),
        }
    }
    pairs
}

/// Merges the duplicate's `always` and `never` marks and branch hints into the original.
fn absorb_notes(program: &mut Program, original: Func, duplicate: Func, conflicts: &Conflicts) {
    let gone = &program[duplicate];
    let steers: Vec<Steer> = gone
        .code
        .calls
        .iter()
        .map(|&call| gone.body[call].note.steer)
        .collect();
    let disputed = disagreements(&program[original].code, &gone.code);
    let Function {
        body,
        code,
        is_stale,
        ..
    } = &mut program[original];
    for (&call, steer) in code.calls.iter().zip(steers) {
        body[call].note.steer = body[call].note.steer.max(steer);
    }
    if conflicts.drops_hints() {
        for hint in disputed.into_iter().flatten() {
            body[hint.branch].note.hint = None;
            *is_stale = true;
        }
    }
}

/// For each branch that two equal bodies hint differently, the first one's hint.
fn disagreements(first: &Code, second: &Code) -> Vec<Option<Hint>> {
    let mut branches: BTreeMap<u32, [Option<Hint>; 2]> = BTreeMap::new();
    for (side, code) in [first, second].into_iter().enumerate() {
        code.hints()
            .for_each(|(offset, hint)| branches.entry(offset).or_default()[side] = Some(hint));
    }
    let differs =
        |hints: &[Option<Hint>; 2]| hints[0].map(|it| it.likely) != hints[1].map(|it| it.likely);
    branches
        .into_values()
        .filter(differs)
        .map(|[own, _]| own)
        .collect()
}

/// A hash key: two are equal if their functions have the same type, code and call attributes.
struct Shape<'a> {
    func: Func,
    ty: u32,
    function: &'a Function,
}

impl Shape<'_> {
    /// `None` stands for a call to the function itself.
    fn holes(&self) -> impl Iterator<Item = (u32, Option<&Hole>)> {
        let holes = self.function.code.holes.iter();
        holes.map(|(offset, hole)| {
            (
                *offset,
                Some(hole).filter(|&it| *it != Hole::Callee(self.func)),
            )
        })
    }

    /// The attributes of each call that the bytes don't show: whether inlining it is forbidden, and
    /// whether a frame is live, so that an epilogue restores the stack pointer after it.
    fn calls(&self) -> impl Iterator<Item = (bool, bool)> {
        let Function { body, code, .. } = self.function;
        code.calls.iter().map(|&call| {
            let is_in_frame =
                matches!(body[call].op, Op::Call(_, live) if body.frames.is_valid(live));
            (body[call].note.steer == Steer::Never, is_in_frame)
        })
    }
}

impl std::hash::Hash for Shape<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.ty, &self.function.code.bytes).hash(state);
        self.holes().for_each(|hole| hole.hash(state));
    }
}

impl PartialEq for Shape<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.ty, &self.function.code.bytes) == (other.ty, &other.function.code.bytes)
            && self.holes().eq(other.holes())
            && self.calls().eq(other.calls())
    }
}

impl Eq for Shape<'_> {}

fn redirect_calls(function: &mut Function, kept: &PrimaryMap<Func, Func>) {
    let Function { body, code, .. } = function;
    if code.callees().all(|callee| kept[callee] == callee) {
        return;
    }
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
