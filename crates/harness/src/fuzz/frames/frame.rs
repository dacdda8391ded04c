//! A function's frame: its slots, its prologue and its epilogue.

use fastrand::Rng;

use super::places::Place;
use super::{Layout, Role, get, int};

pub(super) struct Frame {
    pub is_allowed: bool,
    /// Where the next slot goes.
    pub top: u32,
    /// The stack pointer is below the frame at the moment.
    pub is_extended: bool,
    size: u32,
    /// Beyond the 16 bytes that the stack pointer has.
    alignment: Option<i32>,
    /// If it turns out to be a leaf, it leaves the stack pointer alone.
    uses_red_zone: bool,
}

impl Frame {
    /// Stands for the epilogue until the frame's size is known.
    pub(super) const EPILOGUE: &'static str = "@epilogue";

    pub(super) fn random(rng: &mut Rng, role: Role) -> Self {
        // With no names, an entry's frame is what gives the stack pointer away.
        let is_entry = role == Role::Entry;
        let is_realigned = !is_entry && rng.u8(..6) == 0;
        Self {
            is_allowed: is_entry || rng.u8(..5) != 0,
            top: 0,
            is_extended: false,
            size: if is_entry { 16 } else { 0 },
            alignment: is_realigned.then(|| 32 << rng.u8(..2)),
            uses_red_zone: !is_entry && rng.u8(..5) != 0,
        }
    }

    /// Bytes that are not written yet.
    pub(super) fn new_slot(&mut self, size: u32) -> Place {
        let offset = (self.top).next_multiple_of(if size.is_multiple_of(8) { 8 } else { 4 });
        self.top = offset + size;
        self.size = self.size.max(self.top.next_multiple_of(16));
        Place {
            offset: offset.cast_signed(),
            ..Place::own(get("$fp"), size)
        }
    }

    /// Makes sure that there is a prologue and an epilogue.
    pub(super) fn require(&mut self) {
        self.size = self.size.max(16);
    }

    pub(super) fn surround(&self, code: &str, layout: Layout) -> String {
        if self.size == 0 {
            return code.replace(Self::EPILOGUE, "");
        }
        let (size, rubbish) = match layout {
            Layout::Plain => (self.size, String::new()),
            Layout::Disturbed => (self.size + 48, rubbish(self.size + 48)),
        };
        let size = int(size);
        let (address, previous) = match self.alignment {
            Some(alignment) => (
                format!(
                    "(i32.and (i32.sub (local.tee $base (global.get $__stack_pointer)) {size}) {})",
                    int(-alignment)
                ),
                get("$base"),
            ),
            None => (
                format!("(i32.sub (global.get $__stack_pointer) {size})"),
                format!("(i32.add (local.get $fp) {size})"),
            ),
        };
        let is_leaf = !code.contains("call") && !code.contains("$__stack_pointer");
        let (prologue, epilogue) = match is_leaf && self.uses_red_zone {
            true => (format!("(local.set $fp {address})"), String::new()),
            false => (
                format!("(global.set $__stack_pointer (local.tee $fp {address}))"),
                format!("(global.set $__stack_pointer {previous})"),
            ),
        };
        let code = code.replace(Self::EPILOGUE, &format!("{rubbish}{epilogue}"));
        format!("{prologue}{rubbish}\n{code}")
    }
}

fn rubbish(size: u32) -> String {
    let store = |offset| {
        format!("(i64.store offset={offset} (local.get $fp) (i64.const 0x5d3c6b7a19e8f7c5))")
    };
    (0..size).step_by(8).map(store).collect()
}
