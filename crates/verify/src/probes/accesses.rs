//! Traces the addresses of plain loads and stores in the memory that holds the stack.
//!
//! A hash map that is seeded with a stack address takes the same branches wherever the frame is,
//! but puts its entries elsewhere. Only the addresses reveal that dependence.

use anyhow::Result;
use wasm_encoder::{ConstExpr, Function, InstructionSink, ValType};
use wasmparser::BinaryReader;

use super::{Added, Flag, Helper, frames};
use crate::stack::Stack;

/// One global per type, after the [`Flag`] globals, to hold a store's value while its address is
/// traced.
pub fn scratch_globals() -> [(ValType, ConstExpr); 4] {
    [
        (ValType::I32, ConstExpr::i32_const(0)),
        (ValType::I64, ConstExpr::i64_const(0)),
        (ValType::F32, ConstExpr::f32_const(0.0.into())),
        (ValType::F64, ConstExpr::f64_const(0.0.into())),
    ]
}

/// If `bytes` encode a load or store to memory 0, emits the probe that goes before it.
pub fn follow(code: &mut InstructionSink<'_>, bytes: &[u8], added: Added) -> Result<()> {
    const HAS_MEMORY_INDEX: u32 = 1 << 6;
    let mut reader = BinaryReader::new(bytes, 0);
    let stored_type = match reader.read_u8()? {
        0x28..=0x35 => None,
        0x36 | 0x3a | 0x3b => Some(0),
        0x37 | 0x3c..=0x3e => Some(1),
        0x38 => Some(2),
        0x39 => Some(3),
        _ => return Ok(()),
    };
    if reader.read_var_u32()? & HAS_MEMORY_INDEX != 0 && reader.read_var_u32()? != 0 {
        return Ok(());
    }
    let offset = reader.read_var_u64()? as i32;
    let scratch = stored_type.map(|index| added.global + Flag::ALL.len() as u32 + index);
    scratch.inspect(|&global| _ = code.global_set(global));
    code.i32_const(offset).i32_add();
    code.call(added.helper(Helper::Access));
    code.i32_const(offset).i32_sub();
    scratch.inspect(|&global| _ = code.global_get(global));
    Ok(())
}

/// The helper that records an accessed address, and returns it.
pub fn on_access(stack: &Stack, added: Added) -> Function {
    const ADDRESS: u32 = 0;
    let (trail, escaped) = (added.flag(Flag::Trail), added.flag(Flag::Escaped));
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    frames::is_outside(code, stack, ADDRESS);
    code.local_get(ADDRESS).i32_mul();
    code.global_get(trail).i32_const(31).i32_mul();
    code.i32_add().global_set(trail);

    // Flag an access to the bytes that shifting the frames left vacant: no frame is there.
    code.i32_const((stack.top - 1) as i32)
        .local_get(ADDRESS)
        .i32_sub();
    code.global_get(added.flag(Flag::Shift)).i32_lt_u();
    code.global_get(escaped).i32_or().global_set(escaped);
    code.local_get(ADDRESS).end();
    function
}
