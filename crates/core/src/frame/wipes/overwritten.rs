//! Drops the wipes that a later store makes needless.

use fixedbitset::FixedBitSet;

use crate::frame::events::{Action, Events};
use crate::ir::{Body, Effects, Env};

/// Drops a wipe if a kept store later in the block covers it, and nothing in between can call the
/// host, loop forever or trap (other than on an out-of-bounds access).
pub fn drop_overwritten(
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
