//! Instruments the original module. The optimized one runs unchanged.
//!
//! The probes mark the blocks that run, track the stack pointer, and can fill each new frame with a
//! byte of the host's choice. Everything is appended, so no index changes. The start function
//! becomes an export, so that the host can set the probes up first.

mod accesses;
mod frames;
mod readings;

use anyhow::Result;
use wasm_encoder::{
    ConstExpr, Encode, ExportKind, InstructionSink, MemArg, MemoryType, SectionId, ValType,
};
use wasmparser::{FunctionBody, Operator};

use crate::blocks::{self, Block};
use crate::interface::Interface;
use crate::sections::Sections;
use crate::stack::{self, Stack};
pub use readings::{Probes, Readings, Variant};

/// Starts the name of each export that is added.
pub const PREFIX: &str = "inline-opt-verify:";
const START: &str = "start";
/// The probes' memory: a coverage byte for each block, then a byte for each stack address, which is
/// 1 where a frame ends.
const MARKS: &str = "marks";
const STACK_MEMORY: &str = "memory";
const POINTER: &str = "pointer";
/// What LLVM lets a leaf function use below the stack pointer.
const RED_ZONE: u32 = 128;

/// The globals that are added.
#[derive(Clone, Copy, Debug)]
enum Flag {
    /// A thread was about to wait, and there is no other to wake it.
    Waited,
    /// The stack pointer has left the stack.
    Escaped,
    /// Bytes of the stack that have been in use.
    Depth,
    /// 1 if new frames are to be filled.
    Fills,
    Filler,
    /// How far the frames are moved down.
    Shift,
    /// How many bytes the probes have filled. Each costs a unit of fuel, which is discounted later.
    Filled,
    /// A hash of the addresses outside the stack that were loaded from or stored to.
    Trail,
}

/// The functions that are added.
enum Helper {
    Read,
    Write,
    Access,
}

/// The indices of the first items that are added.
#[derive(Clone, Copy)]
struct Added {
    func: u32,
    global: u32,
    memory: u32,
}

impl Flag {
    const ALL: [Self; 8] = [
        Self::Waited,
        Self::Escaped,
        Self::Depth,
        Self::Fills,
        Self::Filler,
        Self::Shift,
        Self::Filled,
        Self::Trail,
    ];

    fn name(self) -> String {
        format!("{self:?}")
    }
}

impl Added {
    fn flag(self, flag: Flag) -> u32 {
        self.global + flag as u32
    }

    fn helper(self, helper: Helper) -> u32 {
        self.func + helper as u32
    }

    fn mark(self, offset: usize) -> MemArg {
        MemArg {
            offset: offset as u64,
            align: 0,
            memory_index: self.memory,
        }
    }
}

/// Returns the instrumented module and its blocks. `follows_accesses` makes it several times
/// slower, and requires a `stack`.
pub fn insert(
    wasm: &[u8],
    stack: Option<&Stack>,
    follows_accesses: bool,
) -> Result<(Vec<u8>, Vec<Block>)> {
    let types = Interface::validator().validate_all(wasm)?;
    let types = types.as_ref();
    let added = Added {
        func: types.function_count(),
        global: types.global_count(),
        memory: types.memory_count(),
    };
    let (mut sections, bodies) = Sections::read(wasm)?;
    sections.customs.clear();
    let mut blocks = Vec::new();
    for body in &bodies {
        let code = probe(wasm, body, added, stack, follows_accesses, &mut blocks)?;
        code.encode(sections.append(SectionId::Code));
    }
    if let Some(start) = sections.start.take() {
        export(&mut sections, START, ExportKind::Func, start);
    }
    for flag in Flag::ALL {
        sections.add_global(ValType::I32, &ConstExpr::i32_const(0));
        export(
            &mut sections,
            &flag.name(),
            ExportKind::Global,
            added.flag(flag),
        );
    }
    for (ty, zero) in accesses::scratch_globals() {
        sections.add_global(ty, &zero);
    }
    let marks = blocks.len() as u64 + stack.map_or(0, |stack| u64::from(stack.top) + 1);
    let memory = MemoryType {
        minimum: marks.div_ceil(1 << 16),
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    memory.encode(sections.append(SectionId::Memory));
    export(&mut sections, MARKS, ExportKind::Memory, added.memory);

    if let Some(stack) = stack {
        const I32_TO_I32: [u8; 5] = [0x60, 1, 0x7f, 1, 0x7f];
        sections.append(SectionId::Type).extend(I32_TO_I32);
        let ty = types.core_type_count_in_module();
        let helpers = [
            frames::on_read(stack, added),
            frames::on_write(stack, added, blocks.len()),
            accesses::on_access(stack, added),
        ];
        for helper in helpers {
            ty.encode(sections.append(SectionId::Function));
            helper.encode(sections.append(SectionId::Code));
        }
        export(&mut sections, STACK_MEMORY, ExportKind::Memory, 0);
        export(&mut sections, POINTER, ExportKind::Global, stack.pointer);
    }
    Ok((sections.finish(), blocks))
}

fn export(sections: &mut Sections<'_>, name: &str, kind: ExportKind, index: u32) {
    sections.add_export(&format!("{PREFIX}{name}"), kind, index);
}

fn probe(
    wasm: &[u8],
    body: &FunctionBody<'_>,
    added: Added,
    stack: Option<&Stack>,
    follows_accesses: bool,
    blocks: &mut Vec<Block>,
) -> Result<Vec<u8>> {
    use Operator::*;
    let (code, offsets) = blocks::decode(body)?;
    let is_pointer = |global: u32| stack.is_some_and(|stack| stack.pointer == global);
    let mut output = wasm[body.range().start..offsets[0]].to_vec();
    for (index, operator) in code.iter().enumerate() {
        let bytes = &wasm[offsets[index]..offsets[index + 1]];
        let mut sink = InstructionSink::new(&mut output);
        if blocks::add(blocks, &code, index, bytes.len()) {
            (sink.i32_const(0).i32_const(1)).i32_store8(added.mark(blocks.len() - 1));
        }
        match *operator {
            GlobalGet { global_index } if is_pointer(global_index) => {
                let size = stack::prologue(&code[index..]).map_or(RED_ZONE, |(_, size)| size);
                sink.i32_const(size as i32)
                    .call(added.helper(Helper::Read))
                    .drop();
            }
            GlobalSet { global_index } if is_pointer(global_index) => {
                sink.call(added.helper(Helper::Write));
            }
            MemoryAtomicWait32 { .. } | MemoryAtomicWait64 { .. } => {
                let waited = added.flag(Flag::Waited);
                sink.i32_const(1).global_set(waited).unreachable();
            }
            _ if follows_accesses => accesses::follow(&mut sink, bytes, added)?,
            _ => {}
        }
        output.extend(bytes);
    }
    Ok(output)
}
