//! Outlining: moves often repeated instruction sequences into new functions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashSet;

use super::repeats::{Inputs, Operand, Place, Repeat, repeats, step};
use crate::ir::{Block, Body, Callee, Env, Frame, Func, Note, Op, Steer, Value, Values, trace};
use crate::program::{Finished, Program};
use crate::support::parallel;

/// Requires that no function is stale, and leaves none stale. Returns whether it found any repeats.
pub fn outline(program: &mut Program, max_locals: u32) -> bool {
    // A compressor does the same for less.
    if program.env.goal.is_compressed() {
        return false;
    }
    let chosen = choose(program, repeats(program));
    let mut by_host: BTreeMap<Func, Vec<(Place, &Repeat, Func)>> = BTreeMap::new();
    for repeat in &chosen {
        let callee = add_function(program, repeat);
        if program[callee].code.locals > max_locals {
            continue;
        }
        for &place in &repeat.places {
            by_host
                .entry(place.func)
                .or_default()
                .push((place, repeat, callee));
        }
    }
    let hosts = by_host.into_iter().collect();
    for batch in parallel::batches(hosts, |(host, _)| program[*host].rough_size()) {
        let edited = parallel::map_funcs(batch, |(host, mut runs)| {
            let mut body = program[host].body.clone();
            // Back to front, so that replacing one sequence does not shift the others.
            runs.sort_by_key(|&(place, ..)| Reverse(place));
            for (place, repeat, callee) in runs {
                let call = replace_with_call(&program.env, &mut body, place, repeat, callee);
                // No glob can name the new function, so a `never` on its host covers it.
                if program.env.funcs[host].steer == Steer::Never {
                    body[call].note.steer = Steer::Never;
                }
            }
            body.debug_verify(&program.env, "outlining");
            (host, Finished::new(&program.env, host, body))
        });
        for (host, finished) in edited {
            let (old, new) = (&program[host].code, &finished.code);
            if new.size < old.size && new.locals <= old.locals.max(max_locals) {
                program.install_equivalent(host, finished);
            }
        }
    }
    !chosen.is_empty()
}

/// Greedily picks the repeats that save most, dropping occurrences that overlap a better one.
fn choose(program: &Program, mut repeats: Vec<Repeat>) -> Vec<Repeat> {
    let saving = |repeat: &Repeat| repeat.saving(&program.env);
    let ranked = repeats.iter().enumerate();
    let mut queue: BinaryHeap<_> = ranked
        .filter_map(|(index, it)| Some((saving(it)?, index)))
        .collect();
    let mut taken: FxHashSet<(Func, Value)> = FxHashSet::default();
    let mut chosen = Vec::new();
    while let Some((expected, index)) = queue.pop() {
        let repeat = &mut repeats[index];
        let length = repeat.steps.len();
        let insts = |place: Place| {
            let run = &place.insts(&program[place.func].body)[..length];
            run.iter().map(move |&inst| (place.func, inst))
        };
        repeat
            .places
            .retain(|&place| !insts(place).any(|it| taken.contains(&it)));
        repeat.places.dedup_by(|next, kept| {
            (next.func, next.block) == (kept.func, kept.block)
                && next.start < kept.start + length as u32
        });
        match saving(repeat) {
            Some(left) if left < expected => queue.push((left, index)),
            Some(_) => {
                taken.extend(repeat.places.iter().flat_map(|&place| insts(place)));
                chosen.push(repeat.clone());
            }
            None => {}
        }
    }
    chosen
}

/// The values that the sequence at `place` uses but does not define.
fn inputs(body: &Body, place: Place, repeat: &Repeat) -> Inputs {
    let mut inputs = Inputs::new();
    for last in 0..repeat.steps.len() {
        step(body, &place.insts(body)[..=last], &mut inputs);
    }
    inputs
}

fn add_function(program: &mut Program, repeat: &Repeat) -> Func {
    let first = repeat.places[0];
    let source = &program[first.func].body;
    let params: Vec<_> = inputs(source, first, repeat)
        .iter()
        .map(|&it| source.ty(it))
        .collect();
    let mut body = Body::with_params(&params);
    let mut values = Vec::new();
    for (step, &original) in repeat.steps.iter().zip(first.insts(source)) {
        let value_of = |operand: &Operand| match *operand {
            Operand::Constant(op, ty) => body.constant(op, ty),
            Operand::Input(input, _) => body.params()[usize::from(input)],
            Operand::Step(step) => values[usize::from(step)],
        };
        let args: Values = step.operands.iter().map(value_of).collect();
        // Drop the `Note`: a fact such as `in_bounds` at one occurrence need not hold at another.
        let inst = body.append(Block::ENTRY, step.op, &args, step.ty.as_slice());
        body[inst].loc = source[original].loc;
        values.push(inst);
    }
    let result = repeat.result.map(|step| values[step]);
    body.append(Block::ENTRY, Op::Return, result.as_slice(), &[]);
    trace::merge_outlined(&mut body, source);

    let results = result.iter().map(|&it| body.ty(it)).collect();
    let func = program.add(body.clone(), results);
    program.install_plain(func, body);
    func
}

/// Replaces one occurrence with a call. The instruction that defines the result is turned into the
/// call, so that its uses need no rewriting.
fn replace_with_call(
    env: &Env,
    body: &mut Body,
    place: Place,
    repeat: &Repeat,
    callee: Func,
) -> Value {
    let args = inputs(body, place, repeat);
    let call = place.insts(body)[repeat.result.unwrap_or(0)];
    let run = Values::from_slice(&place.insts(body)[..repeat.steps.len()]);
    trace::merge_run(env, body, call, &run);
    if repeat.result.is_none() {
        body.drop_results(call);
    }
    // We don't know which frames are live here, and the outlined loads and stores may access any.
    body[call].op = Op::Call(Callee::Direct(callee), Frame::ANY);
    body[call].note = Note::default();
    body.set_args(call, &args);
    let (insts, start) = (&mut body[place.block].insts, place.start as usize);
    insts[start] = call;
    insts.drain(start + 1..start + repeat.steps.len());
    call
}
