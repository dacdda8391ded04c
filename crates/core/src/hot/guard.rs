//! Indirect call promotion: tests for a call's most frequent table index, and then calls that
//! function directly.

use crate::ir::{Block, Body, Callee, Edge, Env, Func, IntOp, Op, Type, Value, Values, Width};
use crate::profile::FuncCounts;

/// The smallest share of a call's executions that the target must have.
const MIN_SHARE: f32 = 0.6;

/// For each indirect call with a dominant target in a newly lifted body: the call's input offset,
/// the table index, and its share of the calls.
pub fn dominant_targets(body: &Body, counts: &FuncCounts) -> Vec<(u32, (u32, f32))> {
    let dominant = |(_, call): (Block, Value)| {
        let (Op::Call(Callee::Indirect { .. }, _), loc) = (body[call].op, body[call].loc) else {
            return None;
        };
        let target = counts.targets(loc).first()?;
        let share = (target.count as f32 / counts.runs(loc).max(1) as f32).min(1.0);
        (share >= MIN_SHARE).then_some((loc, (target.element?, share)))
    };
    body.all_insts().filter_map(dominant).collect()
}

pub struct Guard {
    pub block: Block,
    call: Value,
    element: u32,
    target: Func,
    pub share: f32,
}

/// The hot calls that can be promoted, in order. The profile only picks the table index; the
/// function at that index is known statically.
pub fn guards(env: &Env, body: &Body) -> Vec<Guard> {
    let guard = |(block, call): (Block, Value)| {
        let Op::Call(callee @ Callee::Indirect { .. }, _) = body[call].op else {
            return None;
        };
        let &(element, share) = env.dominant_targets.get(&body[call].loc)?;
        let target = env.certain_target(callee, Op::Const(element.into()))?;
        (body.is_hot(block) && !body[call].note.is_guarded).then_some(Guard {
            block,
            call,
            element,
            target,
            share,
        })
    };
    body.all_insts().filter_map(guard).collect()
}

/// `guards` must be in program order. Renumbers the blocks.
pub fn insert_guards(env: &Env, body: &mut Body, guards: &[Guard]) {
    let mut merged = rustc_hash::FxHashMap::default();
    for guard in guards.iter().rev() {
        let (block, call) = (guard.block, guard.call);
        let (region, runs) = (body[block].region, body[block].runs);
        let [direct, indirect, rest] = [guard.share, 1.0 - guard.share, 1.0].map(|share| {
            let added = body.add_block(region);
            body[added].runs = runs * share;
            added
        });
        let place = body[block]
            .insts
            .iter()
            .position(|&it| it == call)
            .expect("in its block");
        body[rest].insts = body[block].insts.drain(place..).skip(1).collect();
        body[rest].edges = std::mem::take(&mut body[block].edges);
        for result in body.results(call) {
            merged.insert(result, body.add_param(rest, body.ty(result)));
        }

        let (args, types) = (Values::from_slice(body.args(call)), body.result_types(call));
        let (note, loc, op) = (body[call].note, body[call].loc, body[call].op);
        let (&index, direct_args) = args.split_last().expect("an index");
        let width = Width::of(body.ty(index)).expect("an integer");
        let element = body.int(width, guard.element.into());
        let test = body.append(
            block,
            Op::Int(IntOp::Eq, width),
            &[index, element],
            &[Type::I32],
        );
        let branch = body.append(block, Op::Branch, &[test], &[]);
        body[block].edges = [direct, indirect]
            .iter()
            .map(|&it| Edge::new(it, &[]))
            .collect();
        (body[test].loc, body[branch].loc) = (loc, loc);

        let arms = [
            (direct, op.redirected(guard.target), direct_args),
            (indirect, op, &args[..]),
        ];
        for (arm, op, args) in arms {
            let copy = body.append(arm, op, args, &types);
            (body[copy].note, body[copy].loc) = (note, loc);
            match arm == direct {
                true => body[copy].note.steer = note.steer.max(env.funcs[guard.target].steer),
                false => body[copy].note.is_guarded = true,
            }
            let results: Values = body.results(copy).collect();
            body.append_jump(arm, Edge::new(rest, &results));
        }
    }
    for block in body.blocks.keys() {
        body.map_uses(block, |value| *merged.get(&value).unwrap_or(&value));
    }
    body.restore_order();
}
