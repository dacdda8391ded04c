//! "Rare" operators, which no rewrite rule inspects (SIMD, atomics, GC, tables, bulk memory). They
//! are kept encoded, with their effects and the module items that they refer to.

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wasm_encoder::Encode;
use wasm_encoder::reencode::{Error, Reencode};
use wasmparser::Operator;

use crate::ir::{Effects, Func, Item, Op, Rare};

const GC_PREFIX: u8 = 0xfb;
const MISC_PREFIX: u8 = 0xfc;
const SIMD_PREFIX: u8 = 0xfd;
const ATOMIC_PREFIX: u8 = 0xfe;

/// Interns rare operators, across all the threads that lift.
pub struct RareTable {
    entries: Mutex<Entries>,
    has_shared_memory: bool,
}

#[derive(Default)]
struct Entries {
    ids: FxHashMap<Vec<u8>, u32>,
    list: Vec<Rare>,
}

impl RareTable {
    pub fn new(has_shared_memory: bool) -> Self {
        Self {
            entries: Mutex::default(),
            has_shared_memory,
        }
    }

    pub fn intern(&self, operator: &Operator<'_>, results: u32) -> Op {
        let (bytes, items) = Rare::encode(operator, |_, index| index);
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let Entries { ids, list } = &mut *entries;
        Op::Rare(*ids.entry(bytes).or_insert_with_key(|bytes| {
            let touches_memory = items.iter().any(|item| matches!(item, Item::Memory(_)));
            let effects = match touches_memory && self.has_shared_memory {
                true => Effects::BARRIER,
                false => effects(operator, bytes[0], touches_memory, results),
            };
            let allocates = bytes[0] == GC_PREFIX && effects.contains(Effects::ALLOCATES);
            list.push(Rare {
                bytes: bytes.clone(),
                effects,
                items,
                allocates,
            });
            list.len() as u32 - 1
        }))
    }

    /// Appends to `list` the operators interned since it was last updated.
    pub fn update(&self, list: &mut Vec<Rare>) {
        let entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        list.extend_from_slice(&entries.list[list.len()..]);
    }
}

fn effects(operator: &Operator<'_>, prefix: u8, touches_memory: bool, results: u32) -> Effects {
    use Operator::*;
    let (reads, writes, traps) = (
        Effects::READS_MEMORY,
        Effects::WRITES_MEMORY,
        Effects::TRAPS,
    );
    match operator {
        MemorySize { .. } | TableSize { .. } => reads,
        MemoryGrow { .. } | TableGrow { .. } => Effects::BARRIER,
        RefIsNull | RefEq | RefI31 | RefTestNonNull { .. } | RefTestNullable { .. } => {
            Effects::empty()
        }
        AnyConvertExtern | ExternConvertAny => Effects::empty(),
        I32TruncSatF32S | I32TruncSatF32U | I32TruncSatF64S | I32TruncSatF64U => Effects::empty(),
        I64TruncSatF32S | I64TruncSatF32U | I64TruncSatF64S | I64TruncSatF64U => Effects::empty(),
        I64Add128 | I64Sub128 | I64MulWideS | I64MulWideU => Effects::empty(),
        RefAsNonNull | RefCastNonNull { .. } | RefCastNullable { .. } => traps,
        I31GetS | I31GetU | ArrayLen => traps,
        StructNew { .. } | StructNewDefault { .. } | ArrayNewFixed { .. } => Effects::ALLOCATES,
        ArrayNew { .. } | ArrayNewDefault { .. } => Effects::ALLOCATES | traps,
        ArrayNewData { .. } | ArrayNewElem { .. } => Effects::ALLOCATES | reads | traps,
        StructGet { .. } | StructGetS { .. } | StructGetU { .. } | TableGet { .. } => reads | traps,
        ArrayGet { .. } | ArrayGetS { .. } | ArrayGetU { .. } => reads | traps,
        _ if prefix == ATOMIC_PREFIX => Effects::BARRIER,
        _ if touches_memory && prefix != MISC_PREFIX => {
            Effects::OUT_OF_BOUNDS | if results > 0 { reads } else { writes }
        }
        _ if prefix == SIMD_PREFIX => Effects::empty(),
        _ => reads | writes | traps,
    }
}

impl Rare {
    /// Encodes an operator with each index replaced by `renumber`; also gives the items it names.
    pub fn encode(
        operator: &Operator<'_>,
        renumber: impl Fn(Item, u32) -> u32,
    ) -> (Vec<u8>, Vec<Item>) {
        let mut encoder = Renumbering {
            renumber,
            items: Vec::new(),
        };
        let mut bytes = Vec::new();
        let instruction = encoder.instruction(operator.clone());
        instruction
            .expect("a parsed operator encodes")
            .encode(&mut bytes);
        (bytes, encoder.items)
    }
}

struct Renumbering<F> {
    renumber: F,
    items: Vec<Item>,
}

macro_rules! renumber {
    ($($method:ident $item:expr;)*) => {$(
        fn $method(&mut self, index: u32) -> Result<u32, Error> {
            let item = $item(index);
            self.items.push(item);
            Ok((self.renumber)(item, index))
        }
    )*};
}

impl<F: Fn(Item, u32) -> u32> Reencode for Renumbering<F> {
    type Error = Infallible;

    renumber! {
        function_index |index| Item::Func(Func(index));
        type_index Item::Type;
        global_index Item::Global;
        table_index Item::Table;
        memory_index Item::Memory;
        tag_index Item::Tag;
        data_index Item::Data;
        element_index Item::Element;
    }
}
