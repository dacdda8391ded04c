//! Keeps the dead stores that may be wiping a secret, such as those of `zeroize` and
//! `explicit_bzero`.
//!
//! After linking, nothing marks a store as volatile. So a dead store is kept if it overwrites data
//! that really is in memory, written by a kept store or by a callee. It is changed to store zero,
//! which needs no computed value and leaves nothing for the next dead store to wipe.

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::events::{Action, Events, access_of};
use crate::ir::{Access, Block, Body, Effects, Env, Op, Type, Value, Values, table};

const WORD_BYTES: u32 = 8;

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

/// Drops a wipe if a kept store later in the block covers it, and nothing in between can call the
/// host, loop forever or trap (other than on an out-of-bounds access).
fn drop_overwritten(
    env: &Env,
    body: &Body,
    events: &Events<'_>,
    dead: &FixedBitSet,
    wipes: &mut FixedBitSet,
) {
    let mut overwritten = FixedBitSet::with_capacity(events.cells.len());
    for (block, listed) in events.of.iter().filter(|(_, it)| !it.is_empty()) {
        overwritten.clear();
        let mut listed = listed.iter().rev().peekable();
        for &inst in body[block].insts.iter().rev() {
            if body
                .effects(env, inst)
                .intersects(Effects::TRAPS | Effects::THROWS)
            {
                overwritten.clear();
            }
            let index = inst.0 as usize;
            while let Some(event) = listed.next_if(|it| it.inst == inst) {
                match event.action {
                    Action::Store(cell) if wipes.contains(index) && overwritten.contains(cell) => {
                        wipes.remove(index)
                    }
                    Action::Store(cell) if wipes.contains(index) || !dead.contains(index) => {
                        overwritten.extend(events.covered(cell));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Merges narrow wipes that cover an aligned word, with no call between them: the last stores the
/// whole word, and the others are removed from `wipes`. Returns whether it merged any.
fn widen(
    body: &mut Body,
    events: &Events<'_>,
    dead: &FixedBitSet,
    wipes: &mut FixedBitSet,
) -> bool {
    let mut changed = false;
    for (block, listed) in events.of.iter() {
        // By frame and word: a bit for each byte that is wiped so far, and the stores that did it.
        let mut words: FxHashMap<(usize, u32), (u32, Values)> = FxHashMap::default();
        let mut listed = listed.iter().peekable();
        for inst in body[block].insts.clone() {
            if body[inst].op.callee().is_some() {
                words.clear();
            }
            while let Some(event) = listed.next_if(|it| it.inst == inst) {
                let cell = match event.action {
                    Action::Store(cell) => events.cells[cell],
                    Action::Load(_) => continue,
                    Action::Begin(_) | Action::Use { .. } => {
                        words.clear();
                        continue;
                    }
                };
                let [first, last] =
                    [cell.offset, cell.end() - 1].map(|it| (cell.frame, it / WORD_BYTES));
                if !dead.contains(inst.0 as usize) {
                    words.remove(&first);
                    words.remove(&last);
                } else if wipes.contains(inst.0 as usize)
                    && first == last
                    && cell.bytes < WORD_BYTES
                {
                    let (bytes, stores) = words.entry(first).or_default();
                    *bytes |= ((1 << cell.bytes) - 1) << (cell.offset % WORD_BYTES);
                    if bytes.count_ones() < WORD_BYTES {
                        stores.push(inst);
                        continue;
                    }
                    stores.iter().for_each(|it| wipes.remove(it.0 as usize));
                    words.remove(&first);
                    let access = Access::load(Type::I64, WORD_BYTES, first.1 * WORD_BYTES);
                    let args = [events.frames[cell.frame], body.zero(Type::I64)];
                    body[inst].op = Op::Store(access.as_store());
                    body.set_args(inst, &args);
                    changed = true;
                }
            }
        }
    }
    changed
}

fn stores_zero(body: &Body, store: Value) -> bool {
    body.bits(body.args(store)[1]) == Some(0)
}

/// Finds the wipes among the dead stores, by a forward analysis of which cells may hold data.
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
