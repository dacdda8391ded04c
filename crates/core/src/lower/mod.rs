//! Lowering: from SSA back to a function's bytes.

mod block_results;
mod code;
mod colour;
mod copies;
mod debug_map;
mod edges;
mod emit;
mod encode;
mod layout;
mod liveness;
mod locations;
mod nest;
mod ranges;
mod schedule;
mod spelling;
mod stack;
mod token;
mod writes;

use cranelift_entity::PrimaryMap;

use crate::ir::{Block, Body, Env, Type, Value, Values};
pub use code::{Code, Hole, Mark};
pub use debug_map::{DebugMap, Location, Role, Step};
pub use token::Hint;
use token::Token;

/// The stack code of one basic block, without its terminator.
#[derive(Clone, Default)]
struct BlockCode {
    /// The values that are on the operand stack when the block starts.
    incoming: Values,
    /// Leaves the terminator's operands on the stack.
    tokens: Vec<Token>,
    /// A parallel copy just before the terminator, as (destination, source) pairs.
    copies: Vec<(Value, Value)>,
}

type Blocks = PrimaryMap<Block, BlockCode>;

/// `results` are the types that the body returns.
pub fn lower(env: &Env, original: &Body, results: &[Type]) -> Code {
    let mut body = original.clone();
    let trace = body.trace.take();
    crate::frame::place(env, &mut body);
    spelling::shorten(&mut body);
    let on_stack = edges::prepare(&mut body);
    let uses = body.use_counts();
    body.reorder(&layout::order(&body, &uses));
    let mut blocks = edges::take_stack_params(&mut body, &on_stack);
    let try_vars = schedule::schedule(env, &mut body, &uses, &mut blocks);

    let mut live = liveness::Liveness::new(&body, &blocks, &try_vars);
    let pinned = copies::place(&body, &mut blocks, &try_vars, &mut live);
    let colours = colour::assign(&body, live);
    if edges::bypass_empty(&mut body, &mut blocks) {
        let order = layout::order(&body, &uses);
        body.reorder(&order);
        blocks = order
            .iter()
            .map(|&block| std::mem::take(&mut blocks[block]))
            .collect();
    }

    let mut listing = emit::emit(&mut body, &blocks, &colours);
    stack::keep_on_stack(&mut body, &mut listing, &colours, &pinned, results.len());
    let encoded = encode::encode(env, &body, &listing, &colours, results, trace.is_some());
    let mut code = encoded.code;
    if let Some(trace) = trace {
        let lowered = locations::Lowered {
            original,
            body: &body,
            blocks: &blocks,
            listing: &listing,
            local: &|value| encoded.indices[colours.get(value)? as usize],
            results: results.len(),
        };
        let locations = locations::find(lowered, trace.bound_values());
        code.debug_map = Some(Box::new(DebugMap::new(
            original,
            &listing,
            &encoded.starts,
            locations,
        )));
    }
    code
}
