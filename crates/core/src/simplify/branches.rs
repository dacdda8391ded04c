//! CFG simplification: bypasses blocks that only jump, and simplifies branches and switches.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::substitute;
use crate::analysis::Ordering;
use crate::ir::{Block, BlockData, Body, Edge, Env, IntOp, Op, Preds, Value, Values, Width};
use crate::rules::Rule;

pub fn tidy(_env: &Env, body: &mut Body, preds: &Preds) -> bool {
    let has_only_jump = |data: &BlockData| data.insts.len() == 1 && !data.params.is_empty();
    let uses = match body.blocks.values().skip(1).any(has_only_jump) {
        true => body.use_counts(),
        false => PrimaryMap::new(),
    };
    let mut bypassed = crate::ir::table(body.blocks.len(), false);
    let mut changed = false;
    // Backwards, so that a chain of empty blocks collapses in one walk.
    for block in body.blocks.keys().rev() {
        // Checked before the block's edges are rewritten, while `uses` is still accurate for it.
        let own_params_only = keeps_params_to_itself(body, block, &uses);
        if body.terminator_op(block) == Op::Try {
            continue;
        }
        for index in 0..body[block].edges.len() {
            let edge = &body[block].edges[index];
            if edge.target > block && bypassed[edge.target] {
                let through = &body[edge.target];
                let onward = &through.edges[0];
                let args = onward
                    .args
                    .iter()
                    .map(|&arg| substitute(arg, &through.params, &edge.args));
                body[block].edges[index] = Edge {
                    target: onward.target,
                    args: args.collect(),
                };
                changed = true;
            }
        }
        changed |= match body.terminator_op(block) {
            Op::Jump => return_directly(body, block),
            Op::Branch if body[block].edges[0] == body[block].edges[1] => {
                body.replace_with_jump(block, body[block].edges[0].clone());
                true
            }
            Op::Switch(id) => {
                branch_on_order(body, block, id as usize) || tidy_switch(body, block, id as usize)
            }
            _ => false,
        };
        let data = &body[block];
        bypassed[block] = data.insts.len() == 1
            && body.terminator_op(block) == Op::Jump
            && own_params_only
            && !preds.is_entry(body, block)
            && !preds.is_loop_header(block)
            // Arguments other than its parameters may need copies. Keeping the block lets several
            // predecessors share them.
            && (preds.of(block).len() == 1 || data.edges[0].args.iter().all(|arg| data.params.contains(arg)));
    }
    changed
}

/// Whether the block is a lone terminator whose parameters have no uses in other blocks.
fn keeps_params_to_itself(body: &Body, block: Block, uses: &PrimaryMap<Value, u32>) -> bool {
    const MAX_PARAMS: usize = 64;
    let params = &body[block].params;
    if block == Block::ENTRY || body[block].insts.len() > 1 || params.len() > MAX_PARAMS {
        return false;
    }
    let mut own = 0;
    body.for_each_use(block, |value| own += u32::from(params.contains(&value)));
    own == params.iter().map(|&param| uses[param]).sum::<u32>()
}

/// Replaces a jump with its target's terminator, if the target only returns its parameters or only
/// traps.
fn return_directly(body: &mut Body, block: Block) -> bool {
    let edge = &body[block].edges[0];
    let target = &body[edge.target];
    let &[exit] = &target.insts[..] else {
        return false;
    };
    if !matches!(body[exit].op, Op::Return | Op::Unreachable)
        || !body
            .args(exit)
            .iter()
            .all(|arg| target.params.contains(arg))
    {
        return false;
    }
    let args: Values = body
        .args(exit)
        .iter()
        .map(|&arg| substitute(arg, &target.params, &edge.args))
        .collect();
    let jump = body.terminator(block);
    body[jump].op = body[exit].op;
    body.inherit_place(jump, exit);
    body.set_args(jump, &args);
    body[block].edges.clear();
    true
}

/// Merges equal edges, drops the cases that the default covers, and turns a two-way switch into a branch.
fn tidy_switch(body: &mut Body, block: Block, id: usize) -> bool {
    let old_edges = &body[block].edges;
    let mut numbers = FxHashMap::default();
    let mut edges: SmallVec<[Edge; 2]> = SmallVec::new();
    let renumbered: Vec<u32> = (old_edges.iter())
        .map(|edge| {
            *numbers.entry(edge).or_insert_with(|| {
                edges.push(edge.clone());
                edges.len() as u32 - 1
            })
        })
        .collect();
    let mut cases: Vec<u32> = body.cases[id]
        .iter()
        .map(|&case| renumbered[case as usize])
        .collect();
    while matches!(cases[..], [.., last, default] if last == default) {
        cases.pop();
    }
    let changed = edges.len() < old_edges.len();
    let switch = body.terminator(block);
    let (&default, listed) = cases.split_last().expect("a switch has a default");
    let Some(&other) = listed.last() else {
        body.replace_with_jump(block, edges.swap_remove(0));
        return true;
    };
    let first_other = listed.iter().position(|&case| case != default).unwrap_or(0);
    let test = match listed[first_other..].iter().all(|&case| case == other) {
        true if first_other + 1 == listed.len() => Some((Rule::SwitchToEq, IntOp::Eq, first_other)),
        true if first_other == 0 => Some((Rule::SwitchToLtU, IntOp::LtU, listed.len())),
        _ => None,
    };
    let Some((rule, op, bound)) = test else {
        body[block].edges = edges;
        body.cases[id] = cases.into();
        return changed;
    };
    let bound = rule.apply(Width::W32, bound, |bound| bound + 1);
    let args = [body.args(switch)[0], body.int(Width::W32, bound as u64)];
    let edges = [other, default].map(|it| edges[it as usize].clone());
    body.replace_with_branch(block, Op::Int(op, Width::W32), args, edges);
    true
}

/// Turns a switch on a three-way comparison into branches, the most frequent case first.
fn branch_on_order(body: &mut Body, block: Block, id: usize) -> bool {
    let switch = body.terminator(block);
    let index = body.args(switch)[0];
    let Some(ordering) = Ordering::of(body, body[index].op, body.args(index)) else {
        return false;
    };
    let cases = &body.cases[id];
    let taken = (ordering.outcomes).map(|it| cases[it.min(cases.len() as u64 - 1) as usize]);
    let taken = Rule::SwitchOnOrder.apply(ordering.width, taken, |[a, b, c]| [b, c, a]);
    let edges = body[block].edges.clone();
    let edge = |it: u32| edges[it as usize].clone();
    // Equality is usually the rarest case.
    let mut order = [taken[0], taken[2], taken[1]];
    if body.is_hot(block) {
        let runs = |it: &u32| body[edge(*it).target].runs;
        order.sort_by(|a, b| runs(b).total_cmp(&runs(a)));
    }
    let (first, last) = (order[0], order[2]);
    let branch = |body: &mut Body, block, chosen: u32, otherwise: Edge| {
        let Some(op) = ordering.test(taken.map(|it| it == chosen)) else {
            return body.replace_with_jump(block, edge(chosen));
        };
        let (op, args) = (Op::Int(op, ordering.width), [ordering.left, ordering.right]);
        body.replace_with_branch(block, op, args, [edge(chosen), otherwise]);
    };
    let otherwise = match order[1] {
        second if second == first => edge(last),
        second if second == last || first == last => edge(second),
        second => {
            let rest = body.add_block(body[block].region);
            body[rest].runs = (body[block].runs - body[edge(first).target].runs).max(0.0);
            let test = body.append(rest, Op::Branch, &[], &[]);
            body.inherit_place(test, switch);
            branch(body, rest, second, edge(last));
            Edge::new(rest, &[])
        }
    };
    branch(body, block, first, otherwise);
    true
}
