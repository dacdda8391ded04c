//! Copies of a module whose stack pointer the host can follow.

use anyhow::Result;
use inline_opt_edit::Editor;
use inline_opt_verify::stack::Globals;
use wasm_encoder::{ExportKind, InstructionSink, ValType};
use wasmparser::Operator::{GlobalGet, GlobalSet, I32Const, I32Sub};

/// The exports that are added. `node/trace.mts` has the same names.
pub const POINTER: &str = "oracle:pointer";
/// The host sets this before a call, and the probes lower it.
pub const LOWEST: &str = "oracle:lowest";

/// Finds the stack pointer in an input and in its outputs, where globals have other indices.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    top: u32,
    /// No other global of the input has the pointer's first value, so that tells it without a name.
    is_alone: bool,
}

impl Probe {
    /// The probe, and the input with it. `None` if the pointer can't be told from another global.
    pub fn of_input(wasm: &[u8], top: u32) -> Result<Option<(Self, Vec<u8>)>> {
        let is_alone = Globals::of(wasm, top)?.candidates.len() == 1;
        let probe = Self { top, is_alone };
        Ok(probe.add(wasm, true)?.map(|probed| (probe, probed)))
    }

    /// `None` if the output has no pointer left, or it can't be told from another global.
    pub fn of_output(self, wasm: &[u8]) -> Result<Option<Vec<u8>>> {
        self.add(wasm, false)
    }

    /// A leaf takes its frame without moving the pointer, which `counts_leaves` notes too. That is
    /// wrong for an output, which may count its addresses from lower down than it goes.
    fn add(self, wasm: &[u8], counts_leaves: bool) -> Result<Option<Vec<u8>>> {
        let globals = Globals::of(wasm, self.top)?;
        let mut candidates = globals.candidates.into_iter();
        let Some(pointer) = candidates.find(|&it| self.is_alone || globals.named == Some(it))
        else {
            return Ok(None);
        };
        let lowest = globals.count;
        // Sets `lowest` to the minimum of itself and the level `below` bytes under the pointer.
        let note = |code: &mut InstructionSink<'_>, below: i32| {
            for _ in 0..2 {
                code.global_get(pointer).i32_const(below).i32_sub();
                code.global_get(lowest);
            }
            code.i32_lt_u().select().global_set(lowest);
        };
        let global_index = pointer;
        let mut editor = Editor::new(wasm)?;
        editor.instrument(|site| {
            if site.previous == Some(&GlobalSet { global_index }) {
                note(&mut site.before(), 0);
            }
            if counts_leaves
                && *site.operator == (GlobalGet { global_index })
                && let [_, I32Const { value }, I32Sub] = site.ahead(3)[..]
            {
                note(&mut site.before(), value);
            }
        })?;
        editor.add_global(ValType::I32);
        editor.add_export(LOWEST, ExportKind::Global, lowest);
        editor.add_export(POINTER, ExportKind::Global, pointer);
        Ok(Some(editor.finish()))
    }
}
