//! Frames on the shadow stack: finds them, takes values out of them, and puts back what is left.
//!
//! `recover` replaces a function's arithmetic on the stack pointer with an [`Op::Frame`], which
//! inlining copies like any instruction. `place` turns those back into arithmetic. What all this
//! assumes of a program is in `docs/assumptions.md`.

mod bulk;
mod dead;
mod events;
mod forward;
mod pieces;
mod place;
mod promote;
mod split;
mod usage;

use crate::analysis::Addresses;
use crate::ir::{Body, Env, IntOp, Op, Value};
pub use bulk::expand_bulk;
use events::Events;
pub use place::{PROLOGUE_BYTES, place};
pub use usage::{ALIGNMENT, Prologue, Usage, prologue, usage};

/// The [`Op::Frame`]s of a body, in order.
pub fn frames(body: &Body) -> impl Iterator<Item = Value> {
    let insts = body.all_insts().map(|(_, inst)| inst);
    insts.filter(|&inst| matches!(body[inst].op, Op::Frame(_)))
}

/// Whether `value` is plainly an address in a frame.
pub fn is_address(body: &Body, value: Value) -> bool {
    let base = match body[value].op {
        Op::Int(IntOp::Add, _) => body.args(value)[0],
        _ => value,
    };
    matches!(body[base].op, Op::Frame(_))
}

/// Removes the loads and stores of frames that are not needed. Tells whether there were any.
pub fn remove_traffic(env: &Env, body: &mut Body) -> bool {
    // A handler could see a frame at any instruction that throws.
    if !body.has_frames || body.regions.len() > 1 || body.is_frugal {
        return false;
    }
    let frames: Vec<Value> = frames(body).collect();
    let mut changed = false;
    for frames in frames.chunks(Addresses::MAX_ROOTS) {
        changed |= remove_from(env, body, frames).unwrap_or(false);
    }
    changed
}

fn remove_from(env: &Env, body: &mut Body, frames: &[Value]) -> Option<bool> {
    let mut events = Events::new(env, body, frames)?;
    if body.has_hot_code() {
        for prepare in [split::split_loads, promote::bracket_cold_uses] {
            if prepare(body, &events) {
                body.debug_verify(env, "preparing frames");
                events = Events::new(env, body, frames)?;
            }
        }
    }
    let forwarded = forward::forward(body, &mut events);
    Some(dead::drop_dead_stores(body, &events) || forwarded)
}
