//! Optimizes frames on the shadow stack: promotes their slots to SSA values, and lays out what
//! remains.
//!
//! During optimization, a body's frames are a table plus `Op::Frame` instructions, which inlining
//! copies. `place` turns them back into arithmetic on the stack pointer. `docs/assumptions.md`
//! lists what this assumes of a program.

mod bulk;
mod dead;
mod depths;
mod events;
mod forward;
mod moves;
mod pieces;
mod place;
mod promote;
mod split;
mod unused;
mod usage;
mod wipes;

use crate::analysis::Addresses;
use crate::ir::{Body, Env, Value};
pub use bulk::expand_bulk;
use events::Events;
pub use place::{PROLOGUE_BYTES, place};
pub use unused::drop_unused;
pub use usage::{Prologue, Usage, prologue, usage};

/// Each group of frames takes a pass over the whole body, so this cap avoids quadratic time.
const MAX_GROUPS: usize = 16;

/// Removes redundant loads from frames and dead stores to them. Returns whether it changed the
/// body.
pub fn remove_traffic(env: &Env, body: &mut Body) -> bool {
    // Skip bodies with a try: a handler could read a frame after any instruction that throws.
    if !body.has_frames() || body.regions.len() > 1 || body.skips_value_numbering {
        return false;
    }
    let insts = body.all_insts().map(|(_, inst)| inst);
    let frames: Vec<Value> = insts.filter(|&it| body.frame_bytes(it) > Some(0)).collect();
    let mut changed = false;
    for frames in frames.chunks(Addresses::MAX_ROOTS).take(MAX_GROUPS) {
        changed |= remove_from(env, body, frames).unwrap_or(false);
    }
    changed
}

fn remove_from(env: &Env, body: &mut Body, frames: &[Value]) -> Option<bool> {
    let mut events = Events::new(env, body, frames)?;
    if body.may_grow {
        for prepare in [split::split_loads, promote::bracket_cold_uses] {
            if prepare(body, &events) {
                body.debug_verify(env, "preparing frames");
                events = Events::new(env, body, frames)?;
            }
        }
    }
    let forwarded = forward::forward(body, &mut events);
    Some(dead::drop_dead_stores(env, body, &events) || forwarded)
}
