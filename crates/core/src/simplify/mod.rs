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
use crate::ir::{Body, Env, Preds, Value};
pub use copy::{Copied, Plan};
pub use thread::decided_edge;

/// Each pass can expose work for the next; real code settles within this many.
const MAX_PASSES: usize = 5;
const LARGE_BODY_VALUES: usize = 128;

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
    let is_specialized = !(plan.inline.is_empty() && plan.known_params.is_empty());
    for pass in 1..=MAX_PASSES {
        body.debug_verify(env, "copying");
        let mut replaced = sweep::sweep(env, body);
        body.debug_verify(env, "sweeping");
        if pass < MAX_PASSES && (frame::expand_bulk(env, body) | frame::remove_traffic(env, body)) {
            body.debug_verify(env, "removing frame traffic");
            sweep::sweep(env, body);
            replaced = true;
        }
        if pass == MAX_PASSES {
            break;
        }
        let reshaped = reshape(env, body);
        // In a large body, another copy is a lot of work for the few bytes that a tidier CFG gives.
        // It does pay after threading jumps in newly specialized code.
        let is_worth_a_copy = match reshaped {
            Reshaped::No => false,
            Reshaped::Threaded if is_specialized => true,
            _ => body.insts.len() < LARGE_BODY_VALUES || body.has_hot_code(),
        };
        if !(replaced || is_worth_a_copy) {
            if reshaped != Reshaped::No {
                sweep::sweep(env, body);
            }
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

/// The most that the CFG simplifications did to a body.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reshaped {
    No,
    Tidied,
    Threaded,
}

/// Runs the CFG simplifications.
fn reshape(env: &Env, body: &mut Body) -> Reshaped {
    type Edit = fn(&Env, &mut Body, &Preds) -> bool;
    const EDITS: [(&str, Edit, Reshaped); 4] = [
        ("threading jumps", thread::thread_jumps, Reshaped::Threaded),
        ("tidying branches", branches::tidy, Reshaped::Tidied),
        ("forming selects", select::form, Reshaped::Tidied),
        ("merging tails", tails::merge, Reshaped::Tidied),
    ];
    let mut changed = Reshaped::No;
    if body.blocks.len() > 1 {
        let mut preds = None;
        for (name, edit, outcome) in EDITS {
            let current = preds.get_or_insert_with(|| Preds::new(body));
            if edit(env, body, current) {
                body.restore_order();
                preds = None;
                body.debug_verify(env, name);
                changed = changed.max(outcome);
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
