//! Branches, loops, cold paths and exceptions.

use std::mem;

use super::body::Body;
use super::places::Place;
use super::{Exceptions, KEPT_CELL, get, int};

impl Body<'_> {
    pub(super) fn branch(&mut self) -> Option<String> {
        let (condition, then) = (self.condition(), self.block(&[]));
        let otherwise = if self.chance(50) {
            self.block(&[])
        } else {
            String::new()
        };
        Some(format!("(if {condition} (then {then}) (else {otherwise}))"))
    }

    /// The trip count is small, and most often constant. The counter may index an array.
    pub(super) fn counted_loop(&mut self) -> Option<String> {
        let trips = self.pick(&[1, 2, 3, 3, 4, 4, 5, 8]);
        if !self.can_afford(trips * 3) {
            return None;
        }
        let (counter, done, next) = (self.new_local(), self.new_label(), self.new_label());
        let (start, step, end) = match self.rng.u8(..4) {
            0 => (trips.cast_signed(), -1, 0),
            1 => (-4 * trips.cast_signed(), 4, 0),
            _ => (0, 1, trips.cast_signed()),
        };
        let mut places = Vec::new();
        if step > 0 && self.chance(50) {
            let array = self.readable(trips * 4);
            let distance = if step == 1 {
                format!("(i32.shl {} (i32.const 2))", get(&counter))
            } else {
                get(&counter)
            };
            let base = self.address(&array.part(start.unsigned_abs(), 0));
            places.push(Place {
                base: format!("(i32.add {base} {distance})"),
                offset: 0,
                size: 4,
                ..array
            });
        }
        let first = match trips > 1 && self.chance(20) {
            true => format!(
                "(select {} {} {})",
                int(start),
                int(start + step),
                self.condition()
            ),
            false => int(start),
        };
        self.values.push(counter.clone());
        let body = self.loop_body(trips, &done, &places);
        self.values.pop();
        let advance = format!(
            "(local.tee {counter} (i32.add {} {}))",
            get(&counter),
            int(step)
        );
        let end = int(end);
        let turn = match self.chance(50) {
            true => format!("{body}(br_if {next} (i32.ne {advance} {end}))"),
            false => format!(
                "(br_if {done} (i32.eq {} {end}))\n{body}(drop {advance}) (br {next})",
                get(&counter)
            ),
        };
        Some(format!(
            "(local.set {counter} {first})\n(block {done} (loop {next}\n{turn}))"
        ))
    }

    /// Walks an array up to the address one past its end, or swaps two addresses on each turn.
    pub(super) fn pointer_loop(&mut self) -> Option<String> {
        let (stride, trips) = self.pick(&[(4, 2), (4, 3), (4, 4), (8, 2), (8, 3), (4, 6)]);
        if !self.can_afford(trips * 3) {
            return None;
        }
        let (cursor, done, next) = (self.new_local(), self.new_label(), self.new_label());
        let array = self.readable(stride * trips);
        let (start, end) = (
            self.address(&array),
            self.address(&array.part(array.size, 0)),
        );
        let mut code = format!("(local.set {cursor} {start})\n");
        let mut places = vec![Place {
            base: get(&cursor),
            offset: 0,
            size: stride,
            ..array
        }];
        let mut swap = String::new();
        if self.chance(30) {
            let (front, back) = (self.new_local(), self.new_local());
            for local in [&front, &back] {
                let place = self.writable(4);
                code += &format!("(local.set {local} {})\n", self.address(&place));
            }
            swap = format!(
                "{} {} (local.set {front}) (local.set {back})",
                get(&front),
                get(&back)
            );
            places.push(Place::own(get(&front), 4));
        }
        let body = self.loop_body(trips, &done, &places);
        let test = self.pick(&["ne", "lt_u"]);
        Some(format!(
            "{code}(block {done} (loop {next}\n{body}{swap}\n\
             (br_if {next} (i32.{test} (local.tee {cursor} (i32.add {} {})) {end}))))",
            get(&cursor),
            int(stride)
        ))
    }

    fn loop_body(&mut self, trips: u32, done: &str, places: &[Place]) -> String {
        self.repeats *= trips;
        self.exits.push(done.to_owned());
        let code = self.block(places);
        self.exits.pop();
        self.repeats /= trips;
        code
    }

    pub(super) fn early_exit(&mut self) -> Option<String> {
        let label = self.rng.choice(&self.exits)?.clone();
        Some(format!("(br_if {label} {})", self.rarely(2)))
    }

    /// An address escapes only here, and then the function traps or returns.
    pub(super) fn cold_path(&mut self) -> Option<String> {
        let place = self.readable(8);
        let address = self.address(&place);
        let (bits, path) = match self.rng.u8(..8) {
            0 => {
                let division = format!("(i32.div_u (local.get $h) {})", self.bits(6));
                return Some(self.consume(&division));
            }
            1..4 if !self.is_leaf => (5, format!("(call $panic {address}) unreachable")),
            _ if self.must_stay => return None,
            _ => {
                let was_quiet = mem::replace(&mut self.is_quiet, false);
                let escape = self.visit_host().unwrap_or_default();
                self.is_quiet = was_quiet;
                (3, escape + &self.finish(false))
            }
        };
        Some(format!("(if {} (then {path}))", self.rarely(bits)))
    }

    pub(super) fn throw(&mut self) -> Option<String> {
        if !self.may_throw {
            return None;
        }
        let throw = match self.is_leaf || self.chance(70) {
            true => "(throw $error (local.get $h))",
            false => "(call $throw)",
        };
        Some(format!("(if {} (then {throw}))", self.rarely(3)))
    }

    pub(super) fn try_statement(&mut self) -> Option<String> {
        if self.program.exceptions == Exceptions::None || self.is_leaf {
            return None;
        }
        let (save, restore) = self.state_across_throw();
        let outer = mem::replace(&mut self.may_throw, true);
        let body = self.block(&[]) + &self.throw().unwrap_or_default();
        self.may_throw = outer;
        let handler = restore + &self.consume(&int(99)) + &self.block(&[]);
        // A cleanup, as for a destructor, passes the exception on.
        let rethrows = self.may_throw && self.chance(40);
        if self.program.exceptions == Exceptions::Legacy {
            let end = if rethrows { "rethrow 0" } else { "" };
            return Some(format!("{save}try {body}\ncatch_all {handler}{end} end"));
        }
        let (done, caught) = (self.new_label(), self.new_label());
        let (result, catch, end) = match rethrows {
            true => ("(result exnref)", "catch_all_ref", "throw_ref"),
            false => ("", "catch_all", ""),
        };
        Some(format!(
            "{save}(block {done} (block {caught} {result}\n\
             (try_table ({catch} {caught}) {body}) (br {done}))\n{handler}{end})"
        ))
    }

    /// Code for before a `try` and for its handler. Unwinding skips epilogues, and the code that
    /// takes back a kept address.
    fn state_across_throw(&mut self) -> (String, String) {
        let (mut save, mut restore) = (String::new(), String::new());
        if self.frame.is_extended || !self.frame.is_allowed {
            let saved = self.new_local();
            save += &format!("(local.set {saved} (global.get $__stack_pointer))\n");
            restore += &format!("(global.set $__stack_pointer {})\n", get(&saved));
        } else {
            self.frame.require();
            // Outside a loop, that can be left to the epilogue.
            if self.repeats > 1 || self.chance(70) {
                restore += "(global.set $__stack_pointer (local.get $fp))\n";
            }
        }
        if self.program.keeps {
            let (global, heap, cell) = (self.new_local(), self.new_local(), int(KEPT_CELL));
            save += &format!(
                "(local.set {global} (global.get $kept)) (local.set {heap} (i32.load {cell}))\n"
            );
            restore += &format!(
                "(global.set $kept {}) (i32.store {cell} {})\n",
                get(&global),
                get(&heap)
            );
        }
        (save, restore)
    }
}
