//! Merges functions that differ only in constants into one body, which takes those constants as
//! parameters. Each original remains as a wrapper, so references and signatures are unchanged.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Conflicts;
use crate::hot;
use crate::ir::{
    Block, Body, Callee, Frame, FrameData, Func, Note, Op, Steer, Type, Value, Values, size, trace,
};
use crate::program::{Function, Program};
use crate::support::{equal_sets, parallel};

const MAX_NEW_PARAMS: usize = 8;
/// Engines refuse more than 1,000 parameters, and some hosts far fewer.
const MAX_PARAMS: usize = 24;
/// A smaller function is no larger than the call that would replace it.
const MIN_SIZE: u32 = 16;
/// A near copy costs a compressor little, so under a compressed goal a merge must save this many bytes.
const MIN_COMPRESSED_SAVING: i64 = 200;

/// One element of a body's canonical form, in which values are numbered by position.
#[derive(PartialEq, Eq, Hash)]
enum Step {
    Block,
    Define(Op, Option<Type>),
    Use(u32),
    /// A numeric constant that may differ between merged functions.
    Free(Type),
    Fixed(Op, Type),
    Edge(Block),
    Cases(Vec<u32>),
    /// The next instruction is a call that may not be inlined.
    Forbidden,
    Frame(FrameData),
}

/// A body's canonical form without its numeric constants, and those constants in order.
struct Outline {
    steps: Vec<Step>,
    constants: Vec<Value>,
}

/// Returns whether any were merged, and marks those stale.
pub fn merge_similar(program: &mut Program, max_locals: u32, conflicts: &mut Conflicts) -> bool {
    // Each function's call count: if its wrapper is inlined, every call passes the constants.
    let mut calls: SecondaryMap<Func, u32> = SecondaryMap::new();
    let mut forced = FxHashSet::default();
    for (_, Function { body, code, .. }) in program.defined() {
        for (call, callee) in code
            .calls
            .iter()
            .filter_map(|&call| Some((call, body[call].op.direct_callee()?)))
        {
            match body[call].note.steer {
                Steer::Auto => calls[callee] = calls[callee].saturating_add(1),
                Steer::Never => calls[callee] = u32::MAX,
                // Don't merge it: a forced call must inline the real body, not a wrapper.
                Steer::Always { .. } => _ = forced.insert(callee),
            }
        }
    }
    let rough = program
        .defined()
        .filter(|(func, function)| !forced.contains(func) && can_share(function))
        .map(|(func, it)| {
            let insts: usize = it.body.blocks.values().map(|block| block.insts.len()).sum();
            (
                (
                    program.env.funcs[func].ty,
                    it.body.blocks.len(),
                    insts,
                    it.code.callees().next(),
                ),
                func,
            )
        });
    let candidates: Vec<Func> = equal_sets(rough).into_iter().flatten().collect();
    let outlines = parallel::map_funcs(candidates.clone(), |func| outline(&program[func].body));
    let keyed = candidates
        .iter()
        .zip(&outlines)
        .enumerate()
        .map(|(index, (&func, it))| ((program.env.funcs[func].ty, &it.steps), index));

    let mut merged = false;
    for set in equal_sets(keyed) {
        let members: Vec<(Func, &[Value])> = set
            .iter()
            .map(|&index| (candidates[index], &outlines[index].constants[..]))
            .collect();
        let Some(columns) = plan(program, &members, &calls, max_locals) else {
            continue;
        };
        let first = members[0].0;
        for &(func, _) in &members[1..] {
            let pairs = hints(&program[first].body).zip(hints(&program[func].body));
            conflicts.note(
                first,
                func,
                pairs.filter(|(own, other)| own != other).count(),
            );
        }
        if conflicts.merges() {
            share(program, &members, &columns, conflicts.drops_hints());
            merged = true;
            continue;
        }
        for members in equal_sets(
            members
                .iter()
                .map(|&it| (Vec::from_iter(hints(&program[it.0].body)), it)),
        ) {
            if let Some(columns) = plan(program, &members, &calls, max_locals) {
                share(program, &members, &columns, false);
                merged = true;
            }
        }
    }
    merged
}

fn hints(body: &Body) -> impl Iterator<Item = Option<bool>> {
    body.blocks
        .keys()
        .map(|block| body[body.terminator(block)].note.hint)
}

/// Excludes hot code, and tail calls: behind a wrapper's plain call, they would no longer run in
/// constant stack.
fn can_share(Function { body, code, .. }: &Function) -> bool {
    code.size >= MIN_SIZE
        && !body.blocks.keys().any(|it| body.is_hot(it))
        && body.regions.len() == 1
        && body.try_vars.is_empty()
        && !code
            .calls
            .iter()
            .any(|&call| matches!(body[call].op, Op::TailCall(_)))
}

fn outline(body: &Body) -> Outline {
    let mut outline = Outline {
        steps: body.frames.values().copied().map(Step::Frame).collect(),
        constants: Vec::new(),
    };
    let mut numbers: SecondaryMap<Value, u32> = SecondaryMap::new();
    for (block, data) in body.blocks.iter() {
        outline.steps.push(Step::Block);
        let mut divisors = Values::new();
        for &value in data.params.iter().chain(&data.insts) {
            let inst = &body[value];
            let op = match inst.op {
                Op::Switch(id) => {
                    outline
                        .steps
                        .push(Step::Cases(body.cases[id as usize].to_vec()));
                    Op::Switch(0)
                }
                op @ Op::Int(int, _) if int.divides() => {
                    divisors.push(body.args(value)[1]);
                    op
                }
                op => op,
            };
            outline
                .steps
                .extend((inst.note.steer == Steer::Never).then_some(Step::Forbidden));
            for result in
                std::iter::once(value).chain(body.results(value).filter(|&it| it != value))
            {
                numbers[result] = outline.steps.len() as u32;
                outline.steps.push(Step::Define(op, body[result].ty));
            }
        }
        outline
            .steps
            .extend(data.edges.iter().map(|edge| Step::Edge(edge.target)));
        body.for_each_use(block, |value| {
            outline.steps.push(match body[value].op {
                // Keep divisors constant: engines divide by a constant several times faster.
                Op::Const(_) if !divisors.contains(&value) => Step::Free(body.ty(value)),
                op if op.is_constant() => Step::Fixed(op, body.ty(value)),
                _ => Step::Use(numbers[value]),
            });
            outline.constants.extend(body.bits(value).map(|_| value));
        });
    }
    outline
}

/// Plans a merge: for each new parameter, the indices of the constants that it replaces. `None` if
/// merging does not pay or exceeds a limit.
fn plan(
    program: &Program,
    members: &[(Func, &[Value])],
    calls: &SecondaryMap<Func, u32>,
    max_locals: u32,
) -> Option<Vec<Vec<usize>>> {
    let (first, own) = (&program[members[0].0], members[0].1);
    // For each new parameter: its value in each member, and the constants that it replaces.
    let mut columns: Vec<(Vec<_>, Vec<usize>)> = Vec::new();
    for place in 0..own.len() {
        let constant = |&(func, constants): &(Func, &[Value])| {
            (
                program[func].body[constants[place]].op,
                program[func].body.ty(constants[place]),
            )
        };
        if members
            .iter()
            .all(|member| constant(member) == constant(&members[0]))
        {
            continue;
        }
        let values: Vec<_> = members.iter().map(constant).collect();
        match columns.iter().position(|(known, _)| *known == values) {
            Some(column) => columns[column].1.push(place),
            None if columns.len() < MAX_NEW_PARAMS => columns.push((values, vec![place])),
            None => return None,
        }
    }
    let params = first.body.params().len();
    let mut saved = -i64::from(first.code.footprint()) - (params + columns.len()) as i64;
    for &(func, constants) in members {
        let function = &program[func];
        let passed: u32 = columns
            .iter()
            .map(|(_, places)| size::operand(&function.body, constants[places[0]]))
            .sum();
        let as_wrapper = size::EMPTY_FUNCTION + size::call(&program.env, params as u32) + passed;
        let inlined = if function.is_pinned {
            u32::MAX
        } else {
            passed.saturating_mul(calls[func])
        };
        saved += i64::from(function.code.footprint()) - i64::from(as_wrapper.min(inlined));
    }
    let fits = params + columns.len() <= MAX_PARAMS
        && first.code.locals + columns.len() as u32 <= max_locals;
    let least = if program.env.goal.is_compressed() {
        MIN_COMPRESSED_SAVING
    } else {
        0
    };
    (saved > least && fits).then(|| columns.into_iter().map(|(_, places)| places).collect())
}

fn share(
    program: &mut Program,
    members: &[(Func, &[Value])],
    columns: &[Vec<usize>],
    drops_hints: bool,
) {
    let (first, own) = members[0];
    let old = program.env.signature(first).clone();
    let original = &program[first].body;
    let mut body = original.clone();
    let mut replacements = FxHashMap::default();
    for places in columns {
        let param = body.add_param(Block::ENTRY, body.ty(own[places[0]]));
        replacements.extend(places.iter().map(|&place| (place, param)));
    }
    let mut places = 0..;
    for block in body.blocks.keys() {
        body.map_uses(block, |value| match original.bits(value) {
            Some(_) => places
                .next()
                .and_then(|place| replacements.get(&place).copied())
                .unwrap_or(value),
            _ => value,
        });
    }
    let mut entries = program[first].entries;
    for &(func, _) in &members[1..] {
        let other = &program[func].body;
        hot::absorb((&mut body, &mut entries), (other, program[func].entries));
        body.frame_is_edited |= other.frame_is_edited;
        trace::merge_similar(&mut body, other);
        for ((_, inst), (_, twin)) in original.all_insts().zip(other.all_insts()) {
            let merged = body[inst].note.merged(other[twin].note);
            let hint = if drops_hints {
                merged.hint
            } else {
                body[inst].note.hint
            };
            body[inst].note = Note { hint, ..merged };
        }
    }

    let depths = members.iter().map(|&(func, _)| program[func].origin.depth);
    let (depth, locals) = (depths.max().unwrap_or(0), program[first].origin.locals);
    let shared = program.add(body, old.results.clone());
    let function = &mut program[shared];
    function.entries = entries;
    (function.origin.depth, function.origin.locals) = (depth, locals);
    function.origin.named_after = Some(first);

    for &(func, constants) in members {
        let is_forbidden = program.env.funcs[func].steer == Steer::Never;
        let function = &mut program[func];
        let mut wrapper = Body::with_params(&old.params);
        let mut args = Values::from_slice(wrapper.params());
        for constant in columns.iter().map(|places| constants[places[0]]) {
            args.push(wrapper.constant(function.body[constant].op, function.body.ty(constant)));
        }
        let call = wrapper.append(
            Block::ENTRY,
            Op::Call(Callee::Direct(shared), Frame::NONE),
            &args,
            &old.results,
        );
        wrapper[call].note.steer = if is_forbidden {
            Steer::Never
        } else {
            Steer::Auto
        };
        let results: Values = wrapper.results(call).collect();
        wrapper.append(Block::ENTRY, Op::Return, &results, &[]);
        wrapper.trace_instead_of(&function.body);
        function.rewrite(wrapper);
    }
}
