//! Where an instrumented module keeps its counters, and the code that accesses them.

use wasm_encoder::{InstructionSink, MemArg};

/// Counters have 64 bits, and each instance has its own, so threads don't race for them.
#[derive(Clone, Copy)]
pub enum Counters {
    /// Works on every engine.
    Globals { first: u32 },
    /// For more counters than engines allow globals. Needs multiple memories.
    Memory { index: u32 },
}

impl Counters {
    pub const BYTES: u64 = 8;

    pub fn get(self, code: &mut InstructionSink<'_>, counter: u32) {
        match self {
            Self::Globals { first } => code.global_get(first + counter),
            Self::Memory { index } => code.i32_const(0).i64_load(place(index, counter)),
        };
    }

    pub fn set(
        self,
        code: &mut InstructionSink<'_>,
        counter: u32,
        value: impl FnOnce(&mut InstructionSink<'_>),
    ) {
        match self {
            Self::Globals { first } => {
                value(code);
                code.global_set(first + counter);
            }
            Self::Memory { index } => {
                value(code.i32_const(0));
                code.i64_store(place(index, counter));
            }
        }
    }

    pub fn increment(self, code: &mut InstructionSink<'_>, counter: u32) {
        self.set(code, counter, |code| {
            self.get(code, counter);
            code.i64_const(1).i64_add();
        });
    }
}

fn place(memory_index: u32, counter: u32) -> MemArg {
    MemArg {
        offset: u64::from(counter) * Counters::BYTES,
        align: Counters::BYTES.ilog2(),
        memory_index,
    }
}
