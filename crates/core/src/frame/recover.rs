//! Finds the stack pointer, and gives each function that has a plain frame an [`Op::Frame`].

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::usage::{Usage, usage};
use crate::analysis::CallGraph;
use crate::ir::{Block, Body, Func, IntOp, Item, Op, Type, Value, Width};
use crate::module::Links;
use crate::parallel;
use crate::program::Program;

/// `named` is the global called `__stack_pointer`. Edits nothing unless every function that the
/// module can call leaves other functions' frames alone.
pub fn recover(program: &mut Program, links: &Links, named: Option<u32>) {
    let env = &program.env;
    // Asyncify leaves and enters functions in the middle.
    let is_asyncified = (links.exports.iter()).any(|(name, _)| name.starts_with("asyncify_"));
    if env.memory.is_64 || env.memory.shared || is_asyncified {
        return;
    }
    let is_mutable = |&global: &u32| {
        env.globals
            .get(global as usize)
            .is_some_and(|it| it.mutable)
    };
    let Some(pointer) = named.or_else(|| most_lowered(program)).filter(is_mutable) else {
        return;
    };
    let funcs: Vec<Func> = program.defined().map(|(func, _)| func).collect();
    let usages = parallel::map_funcs(funcs.clone(), |func| {
        let function = &program[func];
        let prologue = function.origin.prologue.filter(|it| it.global == pointer);
        usage(env, &function.body, pointer, prologue.map(|it| it.bytes))
    });
    let with_usage = || funcs.iter().copied().zip(usages.iter().copied());
    let irregular: FxHashSet<Func> = with_usage()
        .filter_map(|(func, usage)| (usage == Usage::Irregular).then_some(func))
        .collect();
    let uses_frame = |(func, usage): (Func, Usage)| {
        matches!(usage, Usage::Frame(_))
            && (named.is_some() || is_used_as_address(&program[func].body, pointer))
    };
    if !with_usage().any(uses_frame) || can_call_any(program, links, &irregular) {
        return;
    }
    program.env.stack_pointer = Some(pointer);
    let recursive = CallGraph::new(program).recursive();
    for (func, usage) in with_usage() {
        let body = &mut program[func].body;
        body.is_recursive = recursive[func];
        match usage {
            Usage::None => {}
            Usage::Frame(bytes) => lift_frame(body, pointer, bytes),
            Usage::Private | Usage::Irregular => body.moves_stack_pointer = true,
        }
    }
}

/// The mutable global that most functions take a frame from.
fn most_lowered(program: &Program) -> Option<u32> {
    let mut votes: BTreeMap<u32, usize> = BTreeMap::new();
    for prologue in program.defined().filter_map(|(_, it)| it.origin.prologue) {
        if program.env.globals[prologue.global as usize].mutable {
            *votes.entry(prologue.global).or_default() += 1;
        }
    }
    let most = votes.into_iter().rev().max_by_key(|&(_, votes)| votes);
    most.map(|(global, _)| global)
}

/// Tells a stack pointer from a counter that happens to move in the same way.
fn is_used_as_address(body: &Body, pointer: u32) -> bool {
    body.all_insts().any(|(_, inst)| {
        let (Op::Load(_) | Op::Store(_)) = body[inst].op else {
            return false;
        };
        let bases = std::iter::successors(Some(body.args(inst)[0]), |&value| {
            matches!(body[value].op, Op::Int(IntOp::Add, _)).then(|| body.args(value)[0])
        });
        (bases.take(4)).any(|base| body[base].op == Op::GlobalGet(pointer))
    })
}

/// Whether the module's own code may call one of `funcs`. A host that calls one does so between calls, or puts the pointer back.
fn can_call_any(program: &Program, links: &Links, funcs: &FxHashSet<Func>) -> bool {
    let is_listed = |item: &Item| matches!(item, Item::Func(func) if funcs.contains(func));
    let names_one = |body: &Body| {
        body.insts.values().any(|inst| match inst.op {
            Op::RefFunc(func) => funcs.contains(&func),
            op => op.direct_callee().is_some_and(|it| funcs.contains(&it)),
        })
    };
    !funcs.is_empty()
        && (links.needs.values().flatten().any(is_listed)
            || program.defined().any(|(_, it)| names_one(&it.body)))
}

fn lift_frame(body: &mut Body, pointer: u32, bytes: u32) {
    for block in body.blocks.keys() {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.retain(|inst| body[*inst].op != Op::GlobalSet(pointer));
        let read = (insts.iter()).position(|&inst| body[inst].op == Op::GlobalGet(pointer));
        body[block].insts = insts;
        if let Some(index) = read {
            become_frame_top(body, block, index, bytes);
        }
    }
    body.has_frames = true;
    body.frame_is_edited = true;
}

fn become_frame_top(body: &mut Body, block: Block, index: usize, bytes: u32) {
    let read: Value = body[block].insts[index];
    let frame = body.make(Op::Frame(bytes), &[], &[Type::I32]);
    body.inherit_place(frame, read);
    body[block].insts.insert(index, frame);
    let size = body.int(Width::W32, bytes.into());
    body[read].op = Op::Int(IntOp::Add, Width::W32);
    body.set_args(read, &[frame, size]);
}
