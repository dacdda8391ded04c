//! The function simplifier. Each pass copies the body into a fresh one, folding as it goes, then
//! removes dead code and simplifies the CFG. Inlining is the same copy, continued into the callee.

mod bits;
mod branches;
mod builder;
mod carry;
mod contents;
mod copy;
mod fact_table;
mod facts;
mod fold_compare;
mod fold_int;
mod fold_numeric;
mod memory;
mod read_only;
mod select;
mod sweep;
mod tails;
mod thread;
mod tries;

use crate::frame;
use crate::ir::{Body, Env, Value};
pub use copy::{Copied, Plan};

/// Each pass can expose work for the next; real code settles within this many.
const MAX_PASSES: usize = 5;

/// Returns a simplified copy of `source`.
pub fn simplify(env: &Env, source: &Body) -> Body {
    simplify_with(env, source, &Plan::default())
        .expect("a copy without a limit ends")
        .body
}

/// Simplifies while carrying out `plan`. `None` if the copy outgrows the plan's limit.
pub fn simplify_with(env: &Env, source: &Body, plan: &Plan<'_>) -> Option<Copied> {
    let mut copied = copy::copy(env, source, plan)?;
    let body = &mut copied.body;
    for pass in 1..=MAX_PASSES {
        body.debug_verify(env, "copying");
        let mut replaced = sweep::sweep(env, body);
        body.debug_verify(env, "sweeping");
        if pass < MAX_PASSES && (frame::expand_bulk(env, body) | frame::remove_traffic(env, body)) {
            body.debug_verify(env, "removing frame traffic");
            sweep::sweep(env, body);
            replaced = true;
        }
        if pass == MAX_PASSES || !(reshape(env, body) || replaced) {
            break;
        }
        *body = copy::copy(env, body, &Plan::default())?.body;
    }
    Some(copied)
}

/// A single pass, to cheaply cut the memory that a newly lifted body takes.
pub fn compact(env: &Env, source: &Body) -> Body {
    let mut body = copy::copy(env, source, &Plan::default())
        .expect("a copy without a limit ends")
        .body;
    sweep::sweep(env, &mut body);
    reshape(env, &mut body);
    body.shrink_to_fit();
    body
}

/// Runs the CFG simplifications. Returns whether any changed the body.
fn reshape(env: &Env, body: &mut Body) -> bool {
    type Edit = fn(&Env, &mut Body) -> bool;
    const EDITS: [(&str, Edit); 4] = [
        ("threading jumps", thread::thread_jumps),
        ("tidying branches", branches::tidy),
        ("forming selects", select::form),
        ("merging tails", tails::merge),
    ];
    let mut changed = false;
    if body.blocks.len() > 1 {
        for (name, edit) in EDITS {
            if edit(env, body) {
                body.restore_order();
                body.debug_verify(env, name);
                changed = true;
            }
        }
    }
    changed
}

/// The matching entry of `args` if `value` is one of `params`; otherwise `value`.
fn substitute(value: Value, params: &[Value], args: &[Value]) -> Value {
    let place = params.iter().position(|&param| param == value);
    place.map_or(value, |place| args[place])
}
