//! Saves the dead stores that may be wipes, such as those of `zeroize` and `explicit_bzero`.
//!
//! Nothing marks a store as volatile after linking. So every dead store stays that overwrites data
//! which is really in memory: put there by a store that stays, or by a callee. It then stores zero.
//! That needs no value computed, and leaves nothing for the next dead store to wipe.

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;

use super::events::{Action, Events, access_of};
use crate::ir::{Block, Body, Op, Type, Value, table};

/// Takes the wipes out of `dead`, a set of instructions. Tells whether it changed what one stores.
pub fn keep(body: &mut Body, events: &Events<'_>, dead: &mut FixedBitSet) -> bool {
    if dead.is_clear() {
        return false;
    }
    let mut changed = false;
    for store in find(body, events, dead) {
        dead.remove(store.0 as usize);
        if !stores_zero(body, store) {
            let access = access_of(body, store);
            // The zero of a float takes more bytes.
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

/// A forward analysis of the cells that may hold data.
fn find(body: &Body, events: &Events<'_>, dead: &FixedBitSet) -> Vec<Value> {
    let mut dirty = FixedBitSet::with_capacity(events.cells.len());
    let mut on_entry: PrimaryMap<Block, FixedBitSet> = table(body.blocks.len(), dirty.clone());
    let clears_stack = |store: Value, cell: usize| {
        let frame = body.frame_begun_by(events.frames[events.cells[cell].frame]);
        frame.is_some_and(|it| body.frames[it].is_write_only)
            && body.bits(body.args(store)[1]).is_some()
    };
    let mut wipes = Vec::new();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        wipes.clear();
        for (block, data) in body.blocks.iter() {
            dirty.clone_from(&on_entry[block]);
            for event in &events.of[block] {
                match event.action {
                    Action::Begin(ref cells) => dirty.remove_range(cells.clone()),
                    Action::Store(cell) => {
                        let is_dead = dead.contains(event.inst.0 as usize);
                        if is_dead && (dirty.contains(cell) || clears_stack(event.inst, cell)) {
                            wipes.push(event.inst);
                        }
                        match is_dead || stores_zero(body, event.inst) {
                            true => events.covered(cell).for_each(|it| dirty.remove(it)),
                            false => dirty.extend(events.overlapping(cell)),
                        }
                    }
                    Action::Use {
                        ref cells,
                        writes: true,
                        ..
                    } => dirty.insert_range(cells.clone()),
                    Action::Use { .. } | Action::Load(_) => {}
                }
            }
            for edge in &data.edges {
                is_settled &= edge.target > block || dirty.is_subset(&on_entry[edge.target]);
                on_entry[edge.target].union_with(&dirty);
            }
        }
    }
    wipes
}
