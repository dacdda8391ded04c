//! The original module, compiled with probes, and the facts needed to run it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use wasmparser::{Dylink0Subsection, KnownCustom, Operator, Parser, Payload, TypeRef};
use wasmtime::{ExternType, Module};

use crate::blocks::Block;
use crate::probes;
use crate::removed::Contents;
use crate::stack::{IMPORTED_STACK_TOP, STACK_POINTER, Stack};
use crate::{Options, host};

/// The original's native stack. Optimizing changes stack use, so the optimized module gets eight
/// times as much.
const TIGHT_STACK: usize = host::AMPLE_STACK / 8;
/// Where a side module's data goes: above the stack that it is given.
pub const MEMORY_BASE: u32 = IMPORTED_STACK_TOP.next_multiple_of(1 << 16);
const PAGE_BYTES: u64 = 1 << 16;

pub struct Subject {
    pub module: Module,
    /// Kept for compiling `following`, the form that also traces accesses, which few checks need.
    wasm: Vec<u8>,
    following: OnceLock<Module>,
    pub blocks: Vec<Block>,
    /// `None` if there is no shadow stack, or it must match exactly.
    pub stack: Option<Stack>,
    /// The integers in the code. Branches often test for them.
    pub constants: Vec<i64>,
    /// Where the static data is, if the optimizer may have relied on what reaches it.
    pub static_data: Option<Range<usize>>,
    pub room: Room,
}

/// The memory and table sizes that a run provides.
#[derive(Clone, Copy, Default)]
pub struct Room {
    /// A side module leaves it to the loader to make its imported memory and table large enough.
    pub imported_pages: u64,
    pub imported_elements: u64,
    pub max_bytes: usize,
}

impl Subject {
    pub fn new(wasm: &[u8], options: &Options) -> Result<Self> {
        let (mut constants, mut room, mut pages) = (BTreeSet::new(), Room::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        if let TypeRef::Memory(memory) = import.ty {
                            pages = pages.max(memory.initial);
                        } else if import.name == STACK_POINTER {
                            room.reserve(0, 0);
                        }
                    }
                }
                Payload::MemorySection(section) => {
                    for memory in section {
                        pages = pages.max(memory?.initial);
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    for operator in body.get_operators_reader()? {
                        constants.extend(match operator? {
                            Operator::I32Const { value } => Some(value.into()),
                            Operator::I64Const { value } => Some(value),
                            _ => None,
                        });
                    }
                }
                Payload::CustomSection(section) => {
                    if let KnownCustom::Dylink0(parts) = section.as_known() {
                        for part in parts.into_iter().map_while(Result::ok) {
                            if let Dylink0Subsection::MemInfo(needs) = part {
                                room.reserve(needs.memory_size, needs.table_size);
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        let bytes = pages.max(room.imported_pages).saturating_mul(PAGE_BYTES);
        room.max_bytes = usize::try_from(bytes.saturating_add(host::MAX_GROWTH_BYTES))?;
        let stack = Stack::movable(wasm)?
            .filter(|stack| u64::from(stack.top) <= bytes && !options.exact_stack);
        let (probed, blocks) = probes::insert(wasm, stack.as_ref(), false)?;
        Ok(Self {
            module: Module::new(&host::engine(TIGHT_STACK)?, probed)?,
            wasm: wasm.to_vec(),
            following: OnceLock::new(),
            blocks,
            stack,
            constants: constants.into_iter().collect(),
            static_data: Contents::read(wasm)?
                .data_span()
                .filter(|_| options.data_may_go),
            room,
        })
    }

    pub fn following_accesses(&self) -> Result<&Module> {
        if let Some(module) = self.following.get() {
            return Ok(module);
        }
        let (probed, _) = probes::insert(&self.wasm, self.stack.as_ref(), true)?;
        let module = Module::new(self.module.engine(), probed)?;
        Ok(self.following.get_or_init(|| module))
    }

    pub fn exports_functions(&self) -> bool {
        let mut own = (self.module.exports()).filter(|it| !it.name().starts_with(probes::PREFIX));
        own.any(|export| matches!(export.ty(), ExternType::Func(_)))
    }
}

impl Room {
    fn reserve(&mut self, bytes: u32, elements: u32) {
        let pages = (u64::from(MEMORY_BASE) + u64::from(bytes)).div_ceil(PAGE_BYTES);
        self.imported_pages = self.imported_pages.max(pages);
        // Table index 0 stays null.
        self.imported_elements = self.imported_elements.max(u64::from(elements) + 1);
    }
}
