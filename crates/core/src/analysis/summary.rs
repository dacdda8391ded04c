//! Computes a function's summary: its effects, whether it returns, and any constant result.

use crate::ir::{Body, Effects, Env, Frame, Op, Summary};

/// Builds on the callees' summaries as they stand, so a recursive function keeps the unknown
/// effects that it starts with.
pub fn summarize(env: &Env, body: &Body) -> Summary {
    let mut effects = Effects::empty();
    let mut results = Vec::new();
    let mut leaks_stack = false;
    for (block, data) in body.blocks.iter() {
        for &inst in &data.insts {
            effects |= body.effects(env, inst);
            if let Op::Call(callee, Frame::NONE) | Op::TailCall(callee) = body[inst].op {
                leaks_stack |= env.may_leak_stack(callee);
            }
        }
        let inst = body.terminator(block);
        match body[inst].op {
            Op::Return => results.push(match *body.args(inst) {
                [result] => body.bits(result),
                _ => None,
            }),
            Op::TailCall(callee) if env.summary(callee).returns => {
                results.push(env.summary(callee).result);
            }
            Op::Jump | Op::Branch | Op::Switch(_)
                if body[block].edges.iter().any(|edge| edge.target <= block) =>
            {
                // A loop may never end.
                effects |= Effects::TRAPS;
            }
            _ => {}
        }
    }
    results.dedup();
    Summary {
        effects: effects.seen_by_caller(),
        leaks_stack,
        returns: !results.is_empty(),
        result: results
            .first()
            .copied()
            .flatten()
            .filter(|_| results.len() == 1),
    }
}
