//! The liberties that come with the assumptions about the shadow stack: dead stack contents, the
//! addresses of slots, and the stack pointer after a trap. Their limits too: depth and wipes.
//!
//! This needs no engine. It shares no code with the optimizer's own search for the stack pointer,
//! so that a mistake there shows.
//!
//! The stack's bytes are not compared, but everything that the program or a stub reads there is. A value
//! that points into the stack may differ, except in its low four bits. Each call is also checked for:
//!
//! - depth: the output's stack is at most 1,024 bytes deeper than the input's;
//! - balance: if the input restores the pointer, the output returns with it no lower;
//! - wipes: if the input leaves a declared secret nowhere in the stack, neither does the output.
//!
//! Depth and balance go unchecked if the output's pointer can't be found by its name or first value.

pub(super) mod probe;

mod depth;
mod secrets;
mod view;

use std::ops::Range;

pub use depth::MAX_SWELLING;
use inline_opt_verify::stack;
pub use inline_opt_verify::stack::IMPORTED_STACK_TOP;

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
    /// `None` if the module has no shadow stack.
    pub fn find(wasm: &[u8]) -> wasmparser::Result<Option<Self>> {
        Ok(stack::Stack::find(wasm)?.map(|found| Self {
            bytes: found.floor.max(found.top / 2)..found.top,
            pointer_names: found.pointer_names,
            memory_names: found.memory_names,
        }))
    }

    /// What is left of a value once slots may move: of an address in the stack, its alignment.
    pub fn alignment_of(&self, value: u32) -> Option<u32> {
        // An address may be one past the end of the first frame.
        (self.bytes.start..=self.bytes.end)
            .contains(&value)
            .then_some(value % 16)
    }
}
