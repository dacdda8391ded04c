//! Stores, fills and copies.

use super::body::Body;
use super::places::Place;
use super::signature::{Param, random_size};
use super::{get, int};

const STORES: [(&str, u32); 13] = [
    ("i32.store", 4),
    ("i32.store", 4),
    ("i32.store", 4),
    ("i32.store", 4),
    ("i64.store", 8),
    ("i64.store", 8),
    ("f32.store", 4),
    ("f64.store", 8),
    ("i32.store8", 1),
    ("i32.store16", 2),
    ("i64.store8", 1),
    ("i64.store16", 2),
    ("i64.store32", 4),
];

impl Body<'_> {
    pub(super) fn declare_slot(&mut self) -> Option<String> {
        if !self.frame.is_allowed {
            return None;
        }
        let size = if self.chance(10) {
            48
        } else {
            random_size(self.rng)
        };
        let slot = self.frame.new_slot(size);
        let code = self.initialize(&slot);
        self.places.push(slot);
        Some(code)
    }

    /// Writes every byte of a place, and reads none.
    pub(super) fn initialize(&mut self, place: &Place) -> String {
        let is_loud = !self.is_leaf && !self.is_quiet;
        let code = match self.rng.u8(..20) {
            0..5 => self.call_to_write(Param::Out(place.size), place),
            5..8 => {
                let source = self.readable(place.size);
                Some(self.copy(place, &source))
            }
            8 | 9 => self.fill(place),
            10 if is_loud && self.program.host_has_memory => Some(format!(
                "(call $write {} {})",
                self.address(place),
                int(place.size)
            )),
            _ => None,
        };
        code.unwrap_or_else(|| {
            let (mut code, mut start) = (String::new(), 0);
            while start < place.size {
                let aligned = 1 << start.trailing_zeros().min(3);
                let (opcode, width) = self.store_within(aligned.min(place.size - start));
                code += &(self.store(opcode, place, start) + "\n");
                start += width;
            }
            code
        })
    }

    fn store_within(&mut self, size: u32) -> (&'static str, u32) {
        let mut stores = STORES.to_vec();
        stores.retain(|store| store.1 <= size);
        self.pick(&stores)
    }

    fn store(&mut self, opcode: &str, place: &Place, start: u32) -> String {
        let value = match &opcode[..3] {
            "i32" => self.value(),
            "i64" => self.wide_value(),
            "f32" => format!("(f32.reinterpret_i32 {})", self.value()),
            _ => format!("(f64.reinterpret_i64 {})", self.wide_value()),
        };
        self.access(opcode, place, start, &value)
    }

    pub(super) fn store_statement(&mut self) -> Option<String> {
        let (opcode, width) = self.store_within(8);
        let place = self.writable(width);
        let store = self.store(opcode, &place, 0);
        Some(match self.chance(20) {
            true => format!("(if {} (then {store}))", self.condition()),
            false => store,
        })
    }

    fn fill(&mut self, place: &Place) -> Option<String> {
        let byte = if self.chance(50) {
            int(0)
        } else {
            self.value()
        };
        let operands = format!("{} {byte} {}", self.address(place), int(place.size));
        match self.program.bulk_memory && self.chance(75) {
            true => Some(format!("(memory.fill {operands})")),
            false => (!self.is_leaf).then(|| format!("(drop (call $memset {operands}))")),
        }
    }

    /// The two may overlap.
    pub(super) fn copy_statement(&mut self) -> Option<String> {
        let size = if self.chance(25) {
            self.rng.u32(1..20)
        } else {
            random_size(self.rng)
        };
        let (target, source) = (self.writable(size), self.readable(size));
        match self.rng.u8(..8) {
            0 => self.fill(&target),
            1 if self.program.bulk_memory => Some(format!(
                "(memory.copy {} {} (i32.rem_u {} {}))",
                self.address(&target),
                self.address(&source),
                self.value(),
                int(size + 1)
            )),
            _ => Some(self.copy(&target, &source)),
        }
    }

    pub(super) fn copy(&mut self, target: &Place, source: &Place) -> String {
        let (to, from) = (self.address(target), self.address(source));
        let operands = format!("{to} {from} {}", int(target.size));
        match self.rng.u8(..10) {
            0..3 if self.program.bulk_memory => format!("(memory.copy {operands})"),
            3 | 4 if !self.is_leaf => {
                let function = self.pick(&["$memcpy", "$memcpy", "$memmove"]);
                format!("(drop (call {function} {operands}))")
            }
            _ => self.copy_in_pieces(target, source),
        }
    }

    fn copy_in_pieces(&mut self, target: &Place, source: &Place) -> String {
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < target.size {
            let (load, store, width) = match target.size - start {
                16.. if self.program.simd => ("v128.load", "v128.store", 16),
                8.. => ("i64.load", "i64.store", 8),
                4.. => ("i32.load", "i32.store", 4),
                2.. => ("i32.load16_u", "i32.store16", 2),
                _ => ("i32.load8_u", "i32.store8", 1),
            };
            let value = self.access(load, source, start, "");
            pieces.push(self.access(store, target, start, &value));
            start += width;
        }
        if self.chance(50) {
            pieces.reverse();
        }
        pieces.join("\n")
    }

    /// Moves a struct whose end was never written.
    pub(super) fn padded_copy(&mut self) -> Option<String> {
        if !self.frame.is_allowed {
            return None;
        }
        let (size, written) = self.pick(&[(8, 4), (8, 5), (16, 9), (16, 12), (24, 18)]);
        let (source, target) = (self.frame.new_slot(size), self.frame.new_slot(size));
        let code = self.initialize(&source.part(0, written)) + &self.copy(&target, &source);
        self.places.push(target.part(0, written));
        Some(code)
    }

    /// Adds `$h` to the global that the host watches.
    pub(super) fn publish(&self) -> String {
        format!(
            "(global.set $sum (i32.add (global.get $sum) {}))",
            get("$h")
        )
    }
}
