//! Numbers: loaded at every width and type, computed, and gathered in `$h`.

use inline_opt_verify::arguments;

use super::body::Body;
use super::places::Place;
use super::{get, int, optional};

const LOADS: [(&str, u32); 18] = [
    ("i32.load", 4),
    ("i32.load", 4),
    ("i32.load", 4),
    ("i32.load", 4),
    ("i64.load", 8),
    ("i64.load", 8),
    ("f32.load", 4),
    ("f64.load", 8),
    ("i32.load8_u", 1),
    ("i32.load8_s", 1),
    ("i32.load16_u", 2),
    ("i32.load16_s", 2),
    ("i64.load8_u", 1),
    ("i64.load8_s", 1),
    ("i64.load16_u", 2),
    ("i64.load16_s", 2),
    ("i64.load32_u", 4),
    ("i64.load32_s", 4),
];

impl Body<'_> {
    /// An `i32` that has no effects and does not depend on any address.
    pub(super) fn value(&mut self) -> String {
        match self.rng.u8(..10) {
            0 | 1 => int(arguments::integer(self.rng, 32)),
            2..5 if !self.places.is_empty() => {
                let place = self.readable(4);
                self.load(&place)
            }
            5 | 6 => {
                let operator = self.pick(&["add", "sub", "mul", "xor", "rotl"]);
                format!("(i32.{operator} {} {})", self.variable(), self.value())
            }
            _ => self.variable(),
        }
    }

    fn variable(&mut self) -> String {
        get(&self.values[self.rng.usize(..self.values.len())])
    }

    pub(super) fn wide_value(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => format!("(i64.const {})", arguments::integer(self.rng, 64)),
            1 => format!("(i64.extend_i32_s {})", self.value()),
            _ => format!(
                "(i64.mul (i64.extend_i32_u {}) (i64.const {}))",
                self.value(),
                self.rng.i64(..) | 1
            ),
        }
    }

    /// Evenly spread below `1 << bits`, even if the value that it comes from is small.
    pub(super) fn bits(&mut self, bits: u32) -> String {
        let (salt, value) = (int(self.rng.i32(..)), self.value());
        format!(
            "(i32.shr_u (i32.mul (i32.xor {value} {salt}) (i32.const 0x2c1b3c6d)) {})",
            int(32 - bits)
        )
    }

    pub(super) fn condition(&mut self) -> String {
        match self.rng.u8(..4) {
            0 => format!("(i32.lt_u {} {})", self.value(), self.value()),
            1 => format!("(i32.and {} (i32.const 1))", self.value()),
            _ => self.bits(1),
        }
    }

    /// True once in `1 << bits`.
    pub(super) fn rarely(&mut self, bits: u32) -> String {
        format!("(i32.eqz {})", self.bits(bits))
    }

    /// Some bytes of the place, as an `i32`.
    pub(super) fn load(&mut self, place: &Place) -> String {
        let mut loads = LOADS.to_vec();
        loads.retain(|load| load.1 <= place.size);
        let (opcode, width) = self.pick(&loads);
        let start = self.position(place.size, width);
        let load = self.access(opcode, place, start, "");
        let wide = match &opcode[..3] {
            "i32" => return load,
            "f32" => return format!("(i32.reinterpret_f32 {load})"),
            "f64" => format!("(i64.reinterpret_f64 {load})"),
            _ => load,
        };
        match self.chance(25) {
            true => format!("(i32.wrap_i64 {wide})"),
            false => format!("(i32.wrap_i64 (i64.rem_u {wide} (i64.const 4294967291)))"),
        }
    }

    pub(super) fn consume(&self, value: &str) -> String {
        format!("(local.set $h (i32.add {value} (i32.mul (local.get $h) (i32.const 31))))")
    }

    /// Reads all, some or none of the place, so that a wrong byte shows and some stores are dead.
    pub(super) fn observe(&mut self, place: &Place) -> String {
        let share = self.pick(&[0, 50, 100, 100]);
        let mut code = String::new();
        for start in (0..place.size / 4).map(|word| word * 4) {
            if self.chance(share) {
                let word = self.access("i32.load", place, start, "");
                code += &(optional(&self.consume(&word)) + "\n");
            }
        }
        code
    }

    pub(super) fn load_statement(&mut self) -> Option<String> {
        let size = self.pick(&[4, 8]);
        let place = self.readable(size);
        let value = self.load(&place);
        Some(self.consume(&value))
    }
}
