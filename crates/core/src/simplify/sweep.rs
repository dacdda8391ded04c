//! Dead code elimination: removes unused instructions, dead stores, and block parameters that are
//! unused or redundant.

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use crate::frame;
use crate::ir::{Access, Block, Body, Effects, Env, Op, Preds, Value, table};

/// Each level of loop nesting can need another iteration; the next sweep finds the rest.
const MAX_ALIAS_TURNS: usize = 6;
/// Parameters are compared in pairs only up to this many.
const MAX_COMPARED_PARAMS: usize = 16;
const MAX_TRACKED_WRITES: usize = 16;

/// Returns whether a block parameter was replaced, which can enable more folding.
pub fn sweep(env: &Env, body: &mut Body) -> bool {
    let preds = Preds::new(body);
    let replaced = replace_redundant_params(body, &preds);
    drop_overwritten(env, body);
    let mut live = mark(env, body, &preds);
    frame::drop_unused(env, body, &mut live);
    for block in body.blocks.keys() {
        if !body[block].insts.iter().all(|&inst| live[inst]) {
            body[block].insts.retain(|inst| live[*inst]);
        }
        if body[block].params.iter().all(|&param| live[param]) || preds.is_entry(body, block) {
            continue;
        }
        let params = std::mem::take(&mut body[block].params);
        for &pred in preds.of(block) {
            let mut params = params.iter();
            let args = &mut body[pred].args;
            args.retain(|_| params.next().is_some_and(|&param| live[param]));
        }
        body[block].params = params.into_iter().filter(|&param| live[param]).collect();
    }
    replaced
}

/// Replaces a block parameter that receives only one value besides itself, or the same values as an
/// earlier parameter of its block.
fn replace_redundant_params(body: &mut Body, preds: &Preds) -> bool {
    let mut alias: PrimaryMap<Value, Option<Value>> = PrimaryMap::new();
    let root = |alias: &PrimaryMap<Value, Option<Value>>, mut value: Value| {
        while let Some(&Some(next)) = alias.get(value) {
            value = next;
        }
        value
    };
    for _ in 0..MAX_ALIAS_TURNS {
        let mut changed = false;
        for (block, data) in body.blocks.iter() {
            if data.params.is_empty() || preds.is_entry(body, block) {
                continue;
            }
            for (index, &param) in data.params.iter().enumerate() {
                if root(&alias, param) != param {
                    continue;
                }
                let args = |index: usize| {
                    let edges = preds.of(block).iter().map(|&it| &body[it]);
                    edges
                        .map(|edge| root(&alias, edge.args[index]))
                        .collect::<SmallVec<[Value; 8]>>()
                };
                let own = args(index);
                let mut others = own.iter().copied().filter(|&arg| arg != param);
                let only = others
                    .next()
                    .filter(|&first| others.all(|arg| arg == first));
                let twin = || {
                    let first_edge = &body[preds.of(block)[0]];
                    let earlier = data.params[..index]
                        .iter()
                        .enumerate()
                        .take(MAX_COMPARED_PARAMS);
                    earlier
                        .filter(|&(other, _)| root(&alias, first_edge.args[other]) == own[0])
                        .find(|&(other, &twin)| {
                            body.ty(twin) == body.ty(param) && args(other) == own
                        })
                        .map(|(_, &twin)| root(&alias, twin))
                        .filter(|&twin| twin != param)
                };
                if let Some(value) = only.or_else(twin) {
                    if alias.is_empty() {
                        alias = table(body.insts.len(), None);
                    }
                    alias[param] = Some(value);
                    changed = true;
                }
            }
        }
        if !changed {
            break;
        }
    }
    if !alias.is_empty() {
        body.trace_replacements(|value| root(&alias, value));
        for block in body.blocks.keys() {
            body.map_uses(block, |value| root(&alias, value));
        }
    }
    !alias.is_empty()
}

/// Block-local dead store elimination, for memory and globals: removes a write that a later one
/// covers, if nothing in between can read it or trap.
fn drop_overwritten(env: &Env, body: &mut Body) {
    let mut globals: Vec<u32> = Vec::new();
    let mut stores: Vec<(Value, Access)> = Vec::new();
    for block in body.blocks.keys() {
        globals.clear();
        stores.clear();
        let mut dead = Vec::new();
        let is_write = |inst: &&Value| matches!(body[**inst].op, Op::Store(_) | Op::GlobalSet(_));
        let insts = body.straight(block).iter().rev();
        for &inst in insts.skip_while(|it| !is_write(it)) {
            let effects = body.effects(env, inst);
            if effects.exposes_globals() {
                globals.clear();
            }
            if effects.exposes_memory() {
                stores.clear();
            }
            match body[inst].op {
                Op::GlobalSet(global) if globals.contains(&global) => dead.push(inst),
                Op::GlobalSet(global) if globals.len() < MAX_TRACKED_WRITES => globals.push(global),
                Op::Store(access) if effects == Effects::WRITES_MEMORY => {
                    let base = body.args(inst)[0];
                    let covers = |&(other_base, other): &(Value, Access)| {
                        other_base == base
                            && other.offset <= access.offset
                            && access.end() <= other.end()
                    };
                    if stores.iter().any(covers) {
                        dead.push(inst);
                    } else if stores.len() < MAX_TRACKED_WRITES {
                        stores.push((base, access));
                    }
                }
                _ => {}
            }
        }
        if !dead.is_empty() {
            body.trace_overwritten(env, block, &dead);
            (body[block].insts).retain(|inst| dead.pop_if(|next| next == inst).is_none());
        }
    }
}

fn mark(env: &Env, body: &Body, preds: &Preds) -> PrimaryMap<Value, bool> {
    let mut live = table(body.insts.len(), false);
    let mut param_places: PrimaryMap<Value, (Block, u32)> =
        table(body.insts.len(), (Block::ENTRY, 0));
    let mut try_var_writes = vec![Vec::new(); body.try_vars.len()];
    // Uses mostly follow definitions, so one walk backwards finds nearly all. What is live through
    // a block parameter or a try variable is left for a worklist.
    let mut work = Vec::new();
    for (block, data) in body.blocks.iter().rev() {
        live[body.terminator(block)] = true;
        for &inst in data.insts.iter().rev() {
            match body[inst].op {
                Op::TryVarSet(try_var) => try_var_writes[try_var as usize].push(inst),
                Op::TryVarGet(_) if live[inst] => work.push(inst),
                _ if live[inst]
                    || body.results(inst).any(|it| live[it])
                    || body.effects(env, inst).is_observable() =>
                {
                    live[inst] = true;
                    body.args(inst).iter().for_each(|&arg| live[arg] = true);
                }
                _ => {}
            }
        }
        for (index, &param) in (0..).zip(&data.params) {
            param_places[param] = (block, index);
            work.extend(live[param].then_some(param));
        }
    }
    while let Some(value) = work.pop() {
        let mut need = |value: Value| {
            if !std::mem::replace(&mut live[value], true) {
                work.push(value);
            }
        };
        match body[value].op {
            Op::Param => {
                let (block, index) = param_places[value];
                let edges = preds.of(block).iter().map(|&it| &body[it]);
                (edges.filter_map(|edge| edge.args.get(index as usize).copied())).for_each(need);
            }
            Op::TryVarGet(try_var) => try_var_writes[try_var as usize].drain(..).for_each(need),
            _ => body.args(value).iter().for_each(|&arg| need(arg)),
        }
    }
    live
}
