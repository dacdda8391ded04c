//! Wipes a word with one store, where the input took several.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::frame::events::{Action, Events};
use crate::ir::{Access, Body, Op, Type, Values};

const WORD_BYTES: u32 = 8;

/// Merges narrow wipes that cover an aligned word, with no call between them: the last stores the
/// whole word, and the others are removed from `wipes`. Returns whether it merged any.
pub fn widen(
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
