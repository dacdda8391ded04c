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
        body[block].insts.retain(|inst| live[*inst]);
        if preds.is_entry(body, block) || body[block].params.iter().all(|&param| live[param]) {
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
        for &inst in body.straight(block).iter().rev() {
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
        body.trace_overwritten(env, block, &dead);
        body[block]
            .insts
            .retain(|inst| dead.pop_if(|next| next == inst).is_none());
    }
}

fn mark(env: &Env, body: &Body, preds: &Preds) -> PrimaryMap<Value, bool> {
    let mut live = table(body.insts.len(), false);
    let mut param_places: PrimaryMap<Value, (Block, u32)> =
        table(body.insts.len(), (Block::ENTRY, 0));
    let mut try_var_writes = vec![Vec::new(); body.try_vars.len()];
    let mut work = Vec::new();
    for (block, data) in body.blocks.iter() {
        for (index, &param) in (0..).zip(&data.params) {
            param_places[param] = (block, index);
        }
        for &inst in body.straight(block) {
            match body[inst].op {
                Op::TryVarSet(try_var) => try_var_writes[try_var as usize].push(inst),
                _ if body.effects(env, inst).is_observable() => work.push(inst),
                _ => {}
            }
        }
        work.push(body.terminator(block));
    }
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        match body[value].op {
            Op::Param => {
                let (block, index) = param_places[value];
                let edges = preds.of(block).iter().map(|&it| &body[it]);
                work.extend(edges.filter_map(|edge| edge.args.get(index as usize)));
            }
            Op::TryVarGet(try_var) => work.append(&mut try_var_writes[try_var as usize]),
            _ => work.extend(body.args(value).iter().filter(|&&arg| !live[arg])),
        }
    }
    live
}
