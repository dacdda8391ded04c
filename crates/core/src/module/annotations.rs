//! Reads the custom sections that attach data to single instructions.

use rustc_hash::FxHashMap;
use wasmparser::{BinaryReader, BinaryReaderError, CustomSectionReader};

use crate::ir::{Body, Func, Op};

pub const BRANCH_HINTS: &str = "metadata.code.branch_hint";

#[derive(Default)]
pub struct Annotations {
    /// Whether a branch is likely, by function and by offset from its locals' declaration.
    hints: FxHashMap<(Func, u32), bool>,
}

impl Annotations {
    /// Takes nothing from a malformed section.
    pub(super) fn read(
        &mut self,
        section: &CustomSectionReader<'_>,
    ) -> Result<(), BinaryReaderError> {
        let mut reader = BinaryReader::new(section.data(), section.data_offset());
        let mut hints = Vec::new();
        for _ in 0..reader.read_var_u32()? {
            let func = Func(reader.read_var_u32()?);
            for _ in 0..reader.read_var_u32()? {
                let offset = reader.read_var_u32()?;
                let size = reader.read_var_u32()?;
                if let &[value @ (0 | 1)] = reader.read_bytes(size as usize)? {
                    hints.push(((func, offset), value == 1));
                }
            }
        }
        self.hints.extend(hints);
        Ok(())
    }

    /// Annotates a body that was just lifted from the bytes at `start`.
    pub fn apply(&self, func: Func, start: u32, body: &mut Body) {
        if self.hints.is_empty() {
            return;
        }
        for inst in body.insts.values_mut().filter(|inst| inst.op == Op::Branch) {
            inst.note.hint = self.hints.get(&(func, inst.loc - start)).copied();
        }
    }
}
