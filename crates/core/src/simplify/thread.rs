//! Jump threading: redirects an edge past a branch whose outcome is known on that edge.
//!
//! ```text
//! b1: jump b3(1, y)                 b1: jump b4, where p is y
//! b3(x, p): branch x, b4, b5   =>
//! ```

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::substitute;
use crate::ir::{Block, Body, Edge, Env, Op, Pred, Preds, Value, Values, Variables};
use crate::rules::Rule;

/// The most instructions that a bypassed block may have before its branch.
const MAX_TEST_INSTS: usize = 3;
const MAX_PARAMS: usize = 32;

pub fn thread_jumps(env: &Env, body: &mut Body, preds: &Preds) -> bool {
    let mut uses = None;
    // Maps each parameter of a bypassed block, and each copy of it, to the original parameter.
    let mut originals: FxHashMap<Value, Value> = FxHashMap::default();
    let mut changed = false;
    for test in body.blocks.keys() {
        let data = &body[test];
        // Bypassing a loop's header would give the loop a second entry.
        if preds.of(test).len() < 2
            || preds.is_loop_header(test)
            || data.insts.len() > MAX_TEST_INSTS + 1
            || data.params.len() > MAX_PARAMS
            || !matches!(body.terminator_op(test), Op::Branch | Op::Switch(_))
            || !body
                .straight(test)
                .iter()
                .all(|&inst| body.is_speculable(env, inst))
        {
            continue;
        }
        let outcomes: Vec<(Pred, usize)> = (preds.of(test).iter())
            .filter_map(|&pred| Some((pred, decided_edge(body, pred)?)))
            .collect();
        if outcomes.is_empty()
            || !only_feeds_its_test(body, test, uses.get_or_insert_with(|| body.use_counts()))
        {
            continue;
        }
        let mut bypasses = FxHashMap::default();
        for (pred, taken) in outcomes {
            let bypass = *bypasses
                .entry(taken)
                .or_insert_with(|| add_bypass(body, test, taken, &mut originals));
            body[bypass].runs = body[bypass]
                .runs
                .max(body[pred.block].runs.min(body[test].runs));
            body[pred].target = bypass;
        }
        changed = true;
    }
    if !originals.is_empty() {
        body.restore_order();
        rejoin(body, &originals);
    }
    changed
}

/// The edge that a branch or a switch takes when its block is entered by `pred`, if that is certain.
pub fn decided_edge(body: &Body, pred: Pred) -> Option<usize> {
    let Edge {
        target: test,
        ref args,
    } = body[pred];
    let came_by = body.terminator(pred.block);
    let branched_on = (body[came_by].op == Op::Branch).then(|| body.args(came_by)[0]);
    let mut computed: SmallVec<[(Value, u64); MAX_TEST_INSTS]> = SmallVec::new();
    let bits = |computed: &[(Value, u64)], value: Value| {
        let known = computed
            .iter()
            .find(|(inst, _)| *inst == value)
            .map(|&(_, bits)| bits);
        let value = substitute(value, &body[test].params, args);
        known
            .or(body.bits(value))
            .or((branched_on == Some(value) && pred.edge == 1).then_some(0))
    };
    for &inst in body.straight(test) {
        let (Op::Int(op, width), operands @ &[first, ..]) = (body[inst].op, body.args(inst)) else {
            continue;
        };
        let (Some(a), Some(b)) = (bits(&computed, first), bits(&computed, *operands.last()?))
        else {
            continue;
        };
        let bits = Rule::ThreadByFolding.apply(width, op.eval(width, a, b)?, |bits| bits ^ 1);
        computed.push((inst, bits));
    }
    let terminator = body.terminator(test);
    let operand = body.args(terminator)[0];
    match body[terminator].op {
        Op::Switch(id) => {
            let cases = &body.cases[id as usize];
            Some(cases[bits(&computed, operand)?.min(cases.len() as u64 - 1) as usize] as usize)
        }
        _ if branched_on == Some(substitute(operand, &body[test].params, args)) => {
            Some(pred.edge as usize)
        }
        _ => Some(usize::from(bits(&computed, operand)? == 0)),
    }
}

fn only_feeds_its_test(body: &Body, test: Block, uses: &PrimaryMap<Value, u32>) -> bool {
    let operands = || body[test].insts.iter().flat_map(|&inst| body.args(inst));
    let mut results = body.straight(test).iter().flat_map(|&it| body.results(it));
    results.all(|it| operands().filter(|&&arg| arg == it).count() == uses[it] as usize)
}

/// Adds a block with the same parameters as `test` that jumps straight along its edge `taken`.
fn add_bypass(
    body: &mut Body,
    test: Block,
    taken: usize,
    originals: &mut FxHashMap<Value, Value>,
) -> Block {
    let bypass = body.add_block(body[test].region);
    let params = body[test].params.clone();
    let copies: Values = params
        .iter()
        .map(|&param| body.add_param(bypass, body.ty(param)))
        .collect();
    originals.extend(
        params
            .iter()
            .chain(&copies)
            .copied()
            .zip(params.iter().copied().cycle()),
    );
    let edge = &body[test].edges[taken];
    let args = edge
        .args
        .iter()
        .map(|&arg| substitute(arg, &params, &copies))
        .collect();
    body.append_jump(
        bypass,
        Edge {
            target: edge.target,
            args,
        },
    );
    bypass
}

/// Repairs SSA: a later use of a bypassed block's parameter may now be reached by a copy instead.
fn rejoin(body: &mut Body, originals: &FxHashMap<Value, Value>) {
    let mut variables = Variables::default();
    for block in body.blocks.keys() {
        let params = body[block].params.clone();
        for &param in &params {
            if let Some(original) = originals.get(&param) {
                variables.write(original.0, block, param);
            }
        }
        variables.read_uses(body, block, |value| {
            originals.get(&value) == Some(&value) && !params.contains(&value)
        });
    }
    // These values don't change inside a try, so a handler sees the value from before the try.
    variables.resolve(body, |_, _, before| before);
}
