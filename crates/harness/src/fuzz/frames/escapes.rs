//! Addresses that are computed with, stored, kept, or shown to the host.

use std::mem;

use super::body::Body;
use super::places::Place;
use super::signature::random_size;
use super::{KEPT_CELL, get, int};

impl Body<'_> {
    /// A new way to reach bytes that are in scope.
    pub(super) fn derive_address(&mut self) -> Option<String> {
        let (size, local) = (self.pick(&[4, 4, 8]), self.new_local());
        let (first, second) = (self.writable(size), self.writable(size));
        let (first, second) = (self.address(&first), self.address(&second));
        let (mut code, mut base) = (String::new(), get(&local));
        let address = match self.rng.u8(..8) {
            0 | 1 => format!("(select {first} {second} {})", self.condition()),
            2 => format!(
                "(if (result i32) {} (then {first}) (else {second}))",
                self.condition()
            ),
            3..6 if self.frame.is_allowed => {
                let cell = self.frame.new_slot(4);
                code += &self.access("i32.store", &cell, 0, &first);
                if self.chance(40) {
                    let (condition, cell) = (self.condition(), self.address(&cell));
                    let store = if self.is_leaf {
                        "i32.store"
                    } else {
                        "call $store"
                    };
                    code += &format!("(if {condition} (then ({store} {cell} {second})))");
                }
                let mut holder = cell;
                if self.chance(30) {
                    let moved = self.frame.new_slot(4);
                    code += &self.copy(&moved, &holder);
                    holder = moved;
                }
                let load = self.access("i32.load", &holder, 0, "");
                if self.chance(50) {
                    base = load.clone();
                }
                load
            }
            _ => {
                let bits = self.rng.u32(1..=2);
                let array = self.writable(size - 4 + (4 << bits));
                self.element(&array, bits)
            }
        };
        self.places.push(Place::own(base, size));
        Some(format!("{code}(local.set {local} {address})"))
    }

    /// The address of one of the first `1 << bits` words.
    fn element(&mut self, array: &Place, bits: u32) -> String {
        format!(
            "(i32.add {} (i32.shl {} (i32.const 2)))",
            self.address(array),
            self.bits(bits)
        )
    }

    pub(super) fn compare_addresses(&mut self) -> Option<String> {
        let (first, second) = (self.readable(4), self.readable(4));
        let in_one_frame = first.is_slot() && second.is_slot();
        let (first, second) = (self.address(&first), self.address(&second));
        let operator = self.pick(&["sub", "lt_u", "ge_u", "ne"]);
        let value = match self.rng.u8(..5) {
            0 => format!("(i32.and {first} {})", int(self.pick(&[3, 7, 15]))),
            1 => format!("(i32.eqz {first})"),
            2 => {
                let array = self.readable(16);
                format!(
                    "(i32.{operator} {} {})",
                    self.element(&array, 2),
                    self.element(&array, 2)
                )
            }
            _ if in_one_frame => format!("(i32.{operator} {first} {second})"),
            _ => format!("(i32.eq {first} {second})"),
        };
        Some(self.consume(&value))
    }

    pub(super) fn visit_host(&mut self) -> Option<String> {
        if self.is_quiet {
            return None;
        }
        if self.is_leaf {
            return Some(self.publish());
        }
        let size = random_size(self.rng);
        let place = self.writable(size);
        let (address, size) = (self.address(&place), int(size));
        Some(match (self.rng.u8(..10), self.program.callback) {
            (0..3, Some(callback)) => {
                self.cost += self.program.functions[callback].cost * self.repeats;
                let place = self.writable(8);
                let address = self.address(&place);
                self.consume(&format!("(call $call_back {address})"))
            }
            (0 | 3, _) => format!("(call $write {address} {size})"),
            (1 | 4, _) if self.program.keeps => {
                format!("(call $read_through {} (i32.const 8))", int(KEPT_CELL))
            }
            (5, _) if self.frame.is_allowed => {
                let cell = self.frame.new_slot(4);
                let store = self.access("i32.store", &cell, 0, &address);
                format!("{store}(call $read_through {} {size})", self.address(&cell))
            }
            (6 | 7, _) => "(call $log (local.get $h))".to_owned(),
            _ => format!("(call $read {address} {size})"),
        })
    }

    /// For a while, any function may reach the place through a global or through the heap.
    pub(super) fn keep_address(&mut self) -> Option<String> {
        if !self.program.keeps {
            return None;
        }
        let (place, saved, cell) = (self.writable(8), self.new_local(), int(KEPT_CELL));
        let (kept, keep) = match (self.chance(50), self.is_leaf || self.chance(40)) {
            (true, true) => (
                "(global.get $kept)".to_owned(),
                "global.set $kept".to_owned(),
            ),
            (true, false) => ("(global.get $kept)".to_owned(), "call $keep".to_owned()),
            (false, true) => (format!("(i32.load {cell})"), format!("i32.store {cell}")),
            (false, false) => (format!("(i32.load {cell})"), format!("call $store {cell}")),
        };
        let address = self.address(&place);
        let body = self.without_leaving(&[Place::own(kept.clone(), 8)]);
        Some(format!(
            "(local.set {saved} {kept}) ({keep} {address})\n{body}({keep} {})",
            get(&saved)
        ))
    }

    /// Takes room below the frame: as `alloca` does, or through Emscripten's or wasm-bindgen's helpers.
    pub(super) fn allocate_dynamically(&mut self) -> Option<String> {
        if !self.program.irregular || self.is_leaf {
            return None;
        }
        let (saved, area) = (self.new_local(), self.new_local());
        let size = format!(
            "(i32.shl (i32.add {} (i32.const 1)) (i32.const 4))",
            self.bits(2)
        );
        let (take, give_back) = match self.rng.u8(..3) {
            0 => (
                format!(
                    "(global.set $__stack_pointer (local.tee {area}\n\
                     (i32.sub (local.tee {saved} (global.get $__stack_pointer)) {size})))"
                ),
                format!("(global.set $__stack_pointer {})", get(&saved)),
            ),
            1 => (
                format!(
                    "(local.set {saved} (call $stack_save)) (local.set {area} (call $stack_alloc {size}))"
                ),
                format!("(call $stack_restore {})", get(&saved)),
            ),
            _ => (
                format!("(local.set {area} (call $add_to_stack_pointer (i32.const -16)))"),
                "(drop (call $add_to_stack_pointer (i32.const 16)))".to_owned(),
            ),
        };
        let place = Place::own(get(&area), 16);
        let outer = mem::replace(&mut self.frame.is_extended, true);
        let body = self.initialize(&place) + &self.without_leaving(&[place]);
        self.frame.is_extended = outer;
        Some(format!("{take}\n{body}{give_back}"))
    }

    /// A block that only its end, a trap or an exception leaves.
    fn without_leaving(&mut self, places: &[Place]) -> String {
        let outer = (
            mem::take(&mut self.exits),
            mem::replace(&mut self.must_stay, true),
        );
        let code = self.block(places);
        (self.exits, self.must_stay) = outer;
        code
    }
}
