//! Tells the wipes from the other dead stores.

use cranelift_entity::PrimaryMap;
use fixedbitset::FixedBitSet;

use super::stores_zero;
use crate::frame::events::{Action, Events};
use crate::ir::{Block, Body, Value, table};

/// Finds the wipes among the dead stores, by a forward analysis of which cells may hold data.
pub fn find(body: &Body, events: &Events<'_>, dead: &FixedBitSet) -> Vec<Value> {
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
