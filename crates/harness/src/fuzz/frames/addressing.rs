//! Picks places, and writes the code that addresses them.

use super::body::Body;
use super::places::Place;
use super::{HEAP, HEAP_SIZE, KEPT_CELL, int};

impl Body<'_> {
    /// `size` bytes of a place in scope, most often the newest. The heap is the last resort.
    pub(super) fn find_place(&mut self, size: u32, accept: impl Fn(&Place) -> bool) -> Place {
        let mut found = self.places.clone();
        found.retain(|place| place.size >= size && accept(place));
        if self.program.keeps && !self.is_quiet && size <= 8 && self.chance(20) {
            let cell = format!("(i32.load {})", int(KEPT_CELL));
            let base = self.pick(&["(global.get $kept)", &cell]).to_owned();
            found = vec![Place::outside(base, 8)];
        } else if found.is_empty() || !self.is_quiet && self.chance(8) {
            found = vec![Place::outside(int(HEAP), HEAP_SIZE)];
        }
        let newest = found.len() - 1;
        let index = if self.chance(40) {
            newest
        } else {
            self.rng.usize(..=newest)
        };
        let start = self.position(found[index].size, size);
        found[index].part(start, size)
    }

    pub(super) fn readable(&mut self, size: u32) -> Place {
        self.find_place(size, |_| true)
    }

    pub(super) fn writable(&mut self, size: u32) -> Place {
        self.find_place(size, |place| place.writable)
    }

    /// Where `size` bytes start among `room`: aligned, as a rule.
    pub(super) fn position(&mut self, room: u32, size: u32) -> u32 {
        let step = if self.chance(6) { 1 } else { size.min(4) };
        self.rng.u32(..=(room - size) / step) * step
    }

    pub(super) fn address(&mut self, place: &Place) -> String {
        match place.offset {
            0 => place.base.clone(),
            // LLVM knows that a frame's low bits are zero.
            1..16 if place.is_slot() && self.chance(15) => {
                format!("(i32.or {} {})", place.base, int(place.offset))
            }
            offset => format!("(i32.add {} {})", place.base, int(offset)),
        }
    }

    /// A load, or a store of `value`, at `start` in the place.
    pub(super) fn access(
        &mut self,
        opcode: &str,
        place: &Place,
        start: u32,
        value: &str,
    ) -> String {
        let place = place.part(start, 0);
        match place.offset >= 0 && self.chance(85) {
            true => format!("({opcode} offset={} {} {value})", place.offset, place.base),
            false => format!("({opcode} {} {value})", self.address(&place)),
        }
    }
}
