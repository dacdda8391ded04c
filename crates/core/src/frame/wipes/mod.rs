//! Keeps the dead stores that may be wiping a secret, such as those of `zeroize` and
//! `explicit_bzero`.
//!
//! After linking, nothing marks a store as volatile. So a dead store is kept if it overwrites data
//! that really is in memory, written by a kept store or by a callee. It is changed to store zero,
//! which needs no computed value and leaves nothing for the next dead store to wipe.

mod find;
mod overwritten;
mod widen;

use fixedbitset::FixedBitSet;

use super::events::{Events, access_of};
use crate::ir::{Body, Env, Op, Type, Value};
use find::find;
use overwritten::drop_overwritten;
use widen::widen;

/// Removes the wipes from `dead`, the set of dead stores. Returns whether it rewrote any store.
pub fn keep(env: &Env, body: &mut Body, events: &Events<'_>, dead: &mut FixedBitSet) -> bool {
    if dead.is_clear() {
        return false;
    }
    let mut wipes = FixedBitSet::with_capacity(dead.len());
    wipes.extend(find(body, events, dead).iter().map(|it| it.0 as usize));
    if wipes.is_clear() {
        return false;
    }
    drop_overwritten(env, body, events, dead, &mut wipes);
    let mut changed = widen(body, events, dead, &mut wipes);
    dead.difference_with(&wipes);
    for store in wipes.ones().map(|it| Value(it as u32)) {
        if !stores_zero(body, store) {
            let access = access_of(body, store);
            // An integer zero is shorter than a float zero.
            let ty = if access.bytes() == 8 {
                Type::I64
            } else {
                Type::I32
            };
            let access = access.retyped(ty, false).expect("an integer of every size");
            body[store].op = Op::Store(access);
            body.args_mut(store)[1] = body.zero(ty);
            changed = true;
        }
    }
    changed
}

fn stores_zero(body: &Body, store: Value) -> bool {
    body.bits(body.args(store)[1]) == Some(0)
}
