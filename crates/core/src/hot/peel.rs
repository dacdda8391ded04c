//! Switch peeling: tests for a switch's most frequent case first. Engines make a switch an indirect
//! jump, which costs more than a branch and is mispredicted more often.

use crate::ir::{Block, Body, Edge, Env, IntOp, Note, Op, Type, Width};
use crate::profile::FuncCounts;

/// The smallest share of a switch's executions that the case must have.
const MIN_SHARE: f32 = 0.4;

/// For each switch with a dominant edge in a newly lifted body: its input offset, one case that
/// takes that edge, and the edge's share.
pub fn dominant_cases(body: &Body, counts: &FuncCounts) -> Vec<(u32, (u32, f32))> {
    let dominant = |block: Block| {
        let loc = body[body.terminator(block)].loc;
        let cases = (0..).zip(counts.cases(loc));
        let (case, &count) = cases.max_by_key(|it| it.1)?;
        let share = (count as f32 / counts.runs(loc).max(1) as f32).min(1.0);
        (share >= MIN_SHARE).then_some((loc, (case, share)))
    };
    let switches =
        (body.blocks.keys()).filter(|&it| matches!(body.terminator_op(it), Op::Switch(_)));
    switches.filter_map(dominant).collect()
}

pub struct Peel {
    pub block: Block,
    edge: u32,
    /// The first and the last index that take the edge. No other does.
    range: (u32, u32),
    pub share: f32,
}

/// The hot switches whose dominant edge one comparison can test for.
pub fn peels(env: &Env, body: &Body) -> Vec<Peel> {
    let peel = |block: Block| {
        let switch = &body[body.terminator(block)];
        let Op::Switch(id) = switch.op else {
            return None;
        };
        let &(case, share) = env.dominant_targets.get(&switch.loc)?;
        let cases = &body.cases[id as usize];
        let edge = cases[(case as usize).min(cases.len() - 1)];
        let first = cases.iter().position(|&it| it == edge)?;
        let last = cases.iter().rposition(|&it| it == edge)?;
        let is_range = cases[first..last].iter().all(|&it| it == edge);
        let last = if last + 1 == cases.len() {
            u32::MAX
        } else {
            last as u32
        };
        (is_range && body.is_hot(block) && !switch.note.is_guarded).then_some(Peel {
            block,
            edge,
            range: (first as u32, last),
            share,
        })
    };
    body.blocks.keys().filter_map(peel).collect()
}

/// Renumbers the blocks.
pub fn peel_cases(body: &mut Body, peels: &[Peel]) {
    for &Peel {
        block,
        edge,
        range: (first, last),
        share,
    } in peels
    {
        let switch = body.terminator(block);
        let (op, index) = (body[switch].op, body.args(switch)[0]);
        let rest = body.add_block(body[block].region);
        let copy = body.append(rest, op, &[index], &[]);
        body.inherit_place(copy, switch);
        body[copy].note.is_guarded = true;
        body[rest].edges = body[block].edges.clone();
        body[rest].runs = body[block].runs * (1.0 - share);

        let args = [index, body.int(Width::W32, first.into())];
        let offset = body.make(Op::Int(IntOp::Sub, Width::W32), &args, &[Type::I32]);
        body.inherit_place(offset, switch);
        body.insert_last(block, offset);
        let args = [offset, body.int(Width::W32, (last - first).into())];
        let edges = [
            body[block].edges[edge as usize].clone(),
            Edge::new(rest, &[]),
        ];
        body.replace_with_branch(block, Op::Int(IntOp::LeU, Width::W32), args, edges);
        body[switch].note.bias = Note::bias_of((share * 1e6) as u64, ((1.0 - share) * 1e6) as u64);
    }
    body.restore_order();
}
