//! Splits edges so that only jumps carry arguments. One argument per edge may be passed on the
//! operand stack, as a block's result; the others go through locals.

use cranelift_entity::PrimaryMap;

use super::token::Token;
use super::{BlockCode, Blocks, block_results};
use crate::ir::{Block, Body, Edge, Op, Preds, Value, table};

/// Splits each conditional edge that has arguments. Returns the block parameters that will be
/// passed on the operand stack.
pub fn prepare(body: &mut Body) -> Vec<Value> {
    let on_stack = block_results::choose(body);
    let count = body.blocks.len();
    for block in body.blocks.keys() {
        if body.terminator_op(block) == Op::Jump {
            continue;
        }
        for index in 0..body[block].edges.len() {
            if body[block].edges[index].args.is_empty() {
                continue;
            }
            let edge = body[block].edges[index].clone();
            let between = body.add_block(body[block].region);
            body[between].runs = body[block].runs.min(body[edge.target].runs);
            body[block].edges[index] = Edge::new(between, &[]);
            match returned_param(body, edge.target)
                .filter(|param| on_stack.binary_search(param).is_ok())
            {
                Some(_) => drop(body.append(between, Op::Return, &edge.args, &[])),
                None => body.append_jump(between, edge),
            }
        }
    }
    if body.blocks.len() > count {
        body.restore_order();
    }
    on_stack
}

/// Whether the block is just a `return` with no values. A branch to it can target the function's
/// own label instead.
pub fn is_plain_exit(body: &Body, preds: &Preds, block: Block) -> bool {
    matches!(body[block].insts[..], [exit] if body[exit].op == Op::Return && body.args(exit).is_empty())
        && !preds.is_entry(body, block)
}

/// The block's one parameter, if all it does is return that.
fn returned_param(body: &Body, block: Block) -> Option<Value> {
    let (&[exit], &[param]) = (&body[block].insts[..], &body[block].params[..]) else {
        return None;
    };
    (body[exit].op == Op::Return && body.args(exit) == [param]).then_some(param)
}

/// Moves the parameters in `on_stack`, and the caught values of landing blocks, from the blocks'
/// parameter lists to their `incoming` lists.
pub fn take_stack_params(body: &mut Body, preds: &Preds, on_stack: &[Value]) -> Blocks {
    let mut blocks: Blocks = body.blocks.keys().map(|_| BlockCode::default()).collect();
    for block in body.blocks.keys().skip(1) {
        if preds.is_entry(body, block) {
            blocks[block].incoming = std::mem::take(&mut body[block].params);
        }
        let Some(index) = body[block]
            .params
            .iter()
            .position(|it| on_stack.binary_search(it).is_ok())
        else {
            continue;
        };
        blocks[block]
            .incoming
            .push(body[block].params.remove(index));
        for pred in preds.of(block) {
            let arg = body[pred.block].edges[0].args.remove(index);
            body.set_args(body.terminator(pred.block), &[arg]);
        }
    }
    blocks
}

/// Redirects edges past the blocks that ended up with no code. Returns whether there were any.
pub fn bypass_empty(body: &mut Body, preds: &Preds, blocks: &mut Blocks) -> bool {
    let mut onward: PrimaryMap<Block, Option<Block>> = table(body.blocks.len(), None);
    let mut changed = false;
    for block in body.blocks.keys().rev() {
        for edge in &mut body[block].edges {
            edge.target = onward[edge.target].unwrap_or(edge.target);
        }
        let code = &mut blocks[block];
        if body.terminator_op(block) == Op::Branch
            && body[block].edges[0].target == body[block].edges[1].target
        {
            code.tokens.push(Token::Drop);
            body.replace_with_jump(block, body[block].edges[0].clone());
        }
        if code.tokens.is_empty()
            && code.copies.is_empty()
            && code.incoming.is_empty()
            && body.terminator_op(block) == Op::Jump
            && !preds.is_loop_header(block)
            && !preds.is_entry(body, block)
        {
            onward[block] = body[block].edges.pop().map(|edge| edge.target);
            changed = true;
        }
    }
    changed
}
