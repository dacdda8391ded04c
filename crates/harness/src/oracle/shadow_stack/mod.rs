//! The liberties that `shadow-stack = "auto"` gives: dead stack contents, the addresses of slots,
//! and the stack pointer after a trap.
//!
//! This needs no engine. It shares no code with the optimizer's own search for the stack pointer,
//! so that a mistake there shows.

mod find;
mod view;

use std::ops::Range;

/// Where the host puts the top of the stack, for a module that imports its stack pointer.
pub const IMPORTED_STACK_TOP: u32 = 0x1_f000;
pub(crate) const STACK_POINTER: &str = "__stack_pointer";

/// A module's stack in linear memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// A module does not say where its stack ends. This reaches from the stack pointer's first
    /// value down to the nearest data segment, but at most halfway to zero, so that small numbers
    /// are never taken for addresses.
    pub bytes: Range<u32>,
    /// What a trace calls the stack pointer and its memory, if the host holds them.
    pointer_names: Vec<String>,
    memory_names: Vec<String>,
}

impl Stack {
    /// What is left of a value once slots may move: of an address in the stack, its alignment.
    pub fn alignment_of(&self, value: u32) -> Option<u32> {
        // An address may be one past the end of the first frame.
        (self.bytes.start..=self.bytes.end)
            .contains(&value)
            .then_some(value % 16)
    }
}
