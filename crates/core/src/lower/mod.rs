//! Lowering: from SSA back to a function's bytes.

mod block_results;
mod code;
mod colour;
mod copies;
mod dataflow;
mod debug_map;
mod draft;
mod edges;
mod emit;
mod encode;
mod fall_through;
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

use crate::ir::{Block, Body, Env, Preds, Type, Value, Values};
pub use code::{Code, Hole, Mark};
use colour::Colours;
pub use colour::Numbering;
pub use debug_map::{DebugMap, Location, Role, Step};
pub use draft::{Draft, draft};
use liveness::Liveness;
pub use token::Hint;
use token::{Listing, Token};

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

/// A function as stack code, ready to encode.
struct Listed {
    body: Body,
    blocks: Blocks,
    listing: Listing,
    colours: Colours,
}

/// `results` are the types that the body returns.
pub fn lower(env: &Env, body: &Body, results: &[Type]) -> Code {
    finish(
        env,
        body,
        results,
        list(env, body, results, &mut colour::assign),
    )
}

/// Like [`lower`], with the locals that were chosen for this body's [`draft`].
pub fn lower_numbered(env: &Env, body: &Body, results: &[Type], numbering: &Numbering) -> Code {
    let mut colour =
        |body: &Body, live: Liveness<'_>| colour::separate(body, live).0.numbered(numbering);
    finish(env, body, results, list(env, body, results, &mut colour))
}

fn list(
    env: &Env,
    original: &Body,
    results: &[Type],
    colour: &mut dyn FnMut(&Body, Liveness) -> Colours,
) -> Listed {
    let mut body = original.clone();
    body.trace = None;
    crate::frame::place(env, &mut body);
    spelling::shorten(&mut body);
    if env.goal.is_compressed() {
        spelling::drop_alignments(&mut body);
    }
    let on_stack = edges::prepare(&mut body);
    let uses = body.use_counts();
    body.reorder(&layout::order(env, &body, &uses));
    let mut preds = Preds::new(&body);
    let mut blocks = edges::take_stack_params(&mut body, &preds, &on_stack);
    let try_vars = schedule::schedule(env, &mut body, &uses, &mut blocks);

    let mut live = Liveness::new(&body, &preds, &blocks, &try_vars);
    let pinned = copies::place(&body, &mut blocks, &try_vars, &mut live);
    let colours = colour(&body, live);
    if edges::bypass_empty(&mut body, &preds, &mut blocks) {
        let order = layout::order(env, &body, &uses);
        body.reorder(&order);
        preds = Preds::new(&body);
        blocks = order
            .iter()
            .map(|&block| std::mem::take(&mut blocks[block]))
            .collect();
    }

    let mut listing = emit::emit(&mut body, &preds, &blocks, &colours);
    stack::keep_on_stack(&mut body, &mut listing, &colours, &pinned, results.len());
    Listed {
        body,
        blocks,
        listing,
        colours,
    }
}

fn finish(env: &Env, original: &Body, results: &[Type], listed: Listed) -> Code {
    let Listed {
        body,
        blocks,
        listing,
        colours,
    } = listed;
    let trace = original.trace.as_ref();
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
