//! Dead store elimination for frames: removes stores that are overwritten, or whose frame ends,
//! before any read.

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;

use super::events::{Action, Events};
use super::wipes;
use crate::ir::{Block, Body, Env, table};

/// Returns whether it changed the body.
pub fn drop_dead_stores(env: &Env, body: &mut Body, events: &Events<'_>) -> bool {
    let mut live = FixedBitSet::with_capacity(events.cells.len());
    let mut on_exit: PrimaryMap<Block, FixedBitSet> = table(body.blocks.len(), live.clone());
    let mut dead = FixedBitSet::with_capacity(body.insts.len());
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        dead.clear();
        for block in body.blocks.keys().rev() {
            live.clone_from(&on_exit[block]);
            for event in events.of[block].iter().rev() {
                match event.action {
                    Action::Begin(ref cells) => live.remove_range(cells.clone()),
                    Action::Load(cell) => live.extend(events.overlapping(cell)),
                    Action::Store(cell) => {
                        dead.set(event.inst.0 as usize, !live.contains(cell));
                        events.covered(cell).for_each(|it| live.remove(it));
                    }
                    Action::Use {
                        ref cells,
                        writes: false,
                        ..
                    } => live.insert_range(cells.clone()),
                    Action::Use { .. } => {}
                }
            }
            for pred in events.preds.of(block) {
                is_settled &= pred.block < block || live.is_subset(&on_exit[pred.block]);
                on_exit[pred.block].union_with(&live);
            }
        }
    }
    let has_new_wipes = wipes::keep(env, body, events, &mut dead);
    for data in body.blocks.values_mut() {
        data.insts.retain(|inst| !dead.contains(inst.0 as usize));
    }
    has_new_wipes || !dead.is_clear()
}
