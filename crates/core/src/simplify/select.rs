//! Turns a branch that only chooses between two cheap values into a `select`.
//!
//! ```text
//! b0: branch c, b1, b2(x)
//! b1: y = x + 1; jump b2(y)    =>    b0: y = x + 1; jump b2(select y, x, c)
//! ```

use crate::ir::{Block, Body, Edge, Env, Op, Preds, Type, Value, Width};
use crate::rules::Rule;

/// The most instructions to speculate, both arms together.
const MAX_SPECULATED: usize = 3;

pub fn form(env: &Env, body: &mut Body, preds: &Preds) -> bool {
    let mut changed = false;
    for block in body.blocks.keys().rev() {
        if body.terminator_op(block) != Op::Branch || !may_rejoin(body, block) {
            continue;
        }
        let [(first, mut then), (second, otherwise)] =
            [0, 1].map(|edge| arm(env, body, preds, block, edge));
        if then.target != otherwise.target || first.len() + second.len() > MAX_SPECULATED {
            continue;
        }
        let mut differing =
            (0..then.args.len()).filter(|&index| then.args[index] != otherwise.args[index]);
        let (Some(index), None) = (differing.next(), differing.next()) else {
            continue;
        };
        // A select on references needs a typed form, which the module may not use.
        let ty = body.ty(then.args[index]);
        if matches!(ty, Type::Ref(_)) {
            continue;
        }
        let branch = body.terminator(block);
        let args = [
            then.args[index],
            otherwise.args[index],
            body.args(branch)[0],
        ];
        let width = Width::of(ty).unwrap_or(Width::W32);
        let args = Rule::BranchToSelect.apply(width, args, |[a, b, test]| [b, a, test]);
        let select = body.make(Op::Select, &args, &[ty]);
        body.inherit_place(select, branch);
        for inst in first.into_iter().chain(second).chain([select]) {
            body.insert_last(block, inst);
        }
        then.args[index] = select;
        body.replace_with_jump(block, then);
        changed = true;
    }
    changed
}

/// A quick test that rules out most branches: both sides reach one block, in at most one jump.
fn may_rejoin(body: &Body, block: Block) -> bool {
    let [(a, after_a), (b, after_b)] = [0, 1].map(|edge| {
        let side = body[block].edges[edge].target;
        (side, body[side].edges.first().map_or(side, |it| it.target))
    });
    [a, after_a].iter().any(|it| [b, after_b].contains(it))
}

/// The instructions of one arm that can be hoisted above the branch, and the edge that follows
/// them.
fn arm(env: &Env, body: &Body, preds: &Preds, block: Block, edge: usize) -> (Vec<Value>, Edge) {
    let edge = &body[block].edges[edge];
    let (side, insts) = (&body[edge.target], body.straight(edge.target));
    let is_cheap = |&inst: &Value| {
        let divides = matches!(
            body[inst].op,
            Op::Int(op, _) if op.divides()
        );
        body.is_speculable(env, inst) && !divides
    };
    let liftable = preds.of(edge.target).len() == 1
        && side.params.is_empty()
        && body.terminator_op(edge.target) == Op::Jump
        && insts.len() <= MAX_SPECULATED
        && insts.iter().all(is_cheap);
    match liftable {
        true => (insts.to_vec(), side.edges[0].clone()),
        false => (Vec::new(), edge.clone()),
    }
}
