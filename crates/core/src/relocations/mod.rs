//! Uses the relocations that `wasm-ld --emit-relocs` leaves in a linked module.
//!
//! They give each data object's extent and every reference to it, so the linker's garbage collection
//! can be repeated without what only panics refer to. Edits keep every offset, so debug info still fits.

mod code;
mod linked;
mod liveness;

use inline_opt_config::{Panics, Settings};
use inline_opt_edit::remove_custom_sections;
use wasm_encoder::{CustomSection, Section};

use crate::module::PRUNED_SECTION;
use linked::{Linked, is_for_linking};

const UNREACHABLE: u8 = 0x00;
const NOP: u8 = 0x01;

/// A linked module without its relocations; `None` for anything else, such as an object file.
///
/// With `panics = "trap"`, the data that only panics reach is zeroed, and such functions trap.
/// [`optimize`](crate::optimize) does this itself. Call it first if another tool, such as wasm-bindgen,
/// is to rewrite the module, which loses the relocations.
pub fn consume_relocations(wasm: &[u8], settings: &Settings) -> Option<Vec<u8>> {
    let linked = Linked::read(wasm)?;
    let mut output = wasm.to_vec();
    let dead = (settings.panics == Panics::Trap).then(|| liveness::find_dead(wasm, &linked));
    let dead = dead.flatten();
    if let Some(dead) = &dead {
        (dead.data.iter()).for_each(|&offset| output[offset] = 0);
        for operators in dead.code.iter().filter(|it| !it.is_empty()) {
            output[operators.clone()].fill(NOP);
            output[operators.start] = UNREACHABLE;
        }
    }
    let mut output = remove_custom_sections(&output, &is_for_linking).ok()?;
    if dead.is_some() {
        let marker = CustomSection {
            name: PRUNED_SECTION.into(),
            data: (&[]).into(),
        };
        marker.append_to(&mut output);
    }
    Some(output)
}
