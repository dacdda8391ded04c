//! Uses the symbols and relocations that `wasm-ld --emit-relocs` leaves in a linked module.
//!
//! They give each data object's extent and every reference to an object or a table entry. So the
//! linker's garbage collection can be repeated on the code that remains, and they say which data is
//! read-only. Nothing moves: every address and table index stays the same.

mod code;
mod flow;
mod layout;
mod linked;
mod liveness;
mod ranges;
mod references;

use inline_opt_edit::remove_custom_sections;
use wasm_encoder::{CustomSection, Section};

use crate::module::LINKED_SECTION;
pub use layout::Layout;
pub use liveness::{Remaining, remove_dead_data};

/// Appends the `linked` module to `rewritten`, which a tool such as wasm-bindgen has made of it.
/// Rewriting leaves the relocations out of date; with this, [`optimize`](crate::optimize) can still
/// use them.
pub fn attach_relocations(rewritten: &mut Vec<u8>, linked: &[u8]) {
    if let Ok(data) = remove_custom_sections(linked, &|name| !linked::SECTIONS.contains(&name)) {
        let (name, data) = (LINKED_SECTION.into(), data.into());
        CustomSection { name, data }.append_to(rewritten);
    }
}
