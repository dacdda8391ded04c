//! Instruments the original module. The optimized one runs unchanged.
//!
//! The probes mark the blocks that run, track the stack pointer, and can fill each new frame with a
//! byte of the host's choice. Everything is appended, so no index changes. The start function
//! becomes an export, so that the host can set the probes up first.

mod accesses;
mod frames;
mod readings;

use anyhow::Result;
use inline_opt_edit::{Access, Editor, Site};
use wasm_encoder::{Encode, ExportKind, MemArg, MemoryType, SectionId, ValType};
use wasmparser::Operator;

use crate::blocks::{self, Block};
use crate::interface::Interface;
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
    let mut editor = Editor::new(wasm)?;
    editor.remove_customs(&|_| true);
    let mut blocks = Vec::new();
    editor.instrument(|site| probe(site, added, stack, follows_accesses, &mut blocks))?;
    if let Some(start) = editor.take_start() {
        export(&mut editor, START, ExportKind::Func, start);
    }
    for flag in Flag::ALL {
        editor.add_global(ValType::I32);
        export(
            &mut editor,
            &flag.name(),
            ExportKind::Global,
            added.flag(flag),
        );
    }
    (Access::TYPES.into_iter()).for_each(|ty| editor.add_global(ty));
    let marks = blocks.len() as u64 + stack.map_or(0, |stack| u64::from(stack.top) + 1);
    let memory = MemoryType {
        minimum: marks.div_ceil(1 << 16),
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    };
    memory.encode(editor.append(SectionId::Memory));
    export(&mut editor, MARKS, ExportKind::Memory, added.memory);

    if let Some(stack) = stack {
        editor.add_type(&[ValType::I32], &[ValType::I32]);
        let ty = types.core_type_count_in_module();
        let helpers = [
            frames::on_read(stack, added),
            frames::on_write(stack, added, blocks.len()),
            accesses::on_access(stack, added),
        ];
        (helpers.iter()).for_each(|helper| editor.add_function(ty, helper));
        export(&mut editor, STACK_MEMORY, ExportKind::Memory, 0);
        export(&mut editor, POINTER, ExportKind::Global, stack.pointer);
    }
    Ok((editor.finish(), blocks))
}

fn export(editor: &mut Editor<'_>, name: &str, kind: ExportKind, index: u32) {
    editor.add_export(&format!("{PREFIX}{name}"), kind, index);
}

fn probe(
    site: &mut Site<'_>,
    added: Added,
    stack: Option<&Stack>,
    follows_accesses: bool,
    blocks: &mut Vec<Block>,
) {
    use Operator::*;
    let is_pointer = |global: u32| stack.is_some_and(|stack| stack.pointer == global);
    if blocks::add(blocks, site) {
        (site.before().i32_const(0).i32_const(1)).i32_store8(added.mark(blocks.len() - 1));
    }
    match *site.operator {
        GlobalGet { global_index } if is_pointer(global_index) => {
            let size = stack::prologue(&site.ahead(3)).map_or(RED_ZONE, |(_, size)| size);
            let read = added.helper(Helper::Read);
            site.before().i32_const(size as i32).call(read).drop();
        }
        GlobalSet { global_index } if is_pointer(global_index) => {
            site.before().call(added.helper(Helper::Write));
        }
        MemoryAtomicWait32 { .. } | MemoryAtomicWait64 { .. } => {
            let waited = added.flag(Flag::Waited);
            site.before().i32_const(1).global_set(waited).unreachable();
        }
        _ if follows_accesses => accesses::follow(site, added),
        _ => {}
    }
}
