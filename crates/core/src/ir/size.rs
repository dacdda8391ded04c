//! Estimates of encoded sizes, in bytes, for decisions that come before lowering.
//! A lowered function knows its true size.

use super::{Body, Env, Op, Type, Value, Width};

/// A `local.get`, `local.set` or `local.tee` with a one-byte index.
pub const LOCAL_ACCESS: u32 = 2;
/// An average instruction, with the code that pushes its operands.
pub const TYPICAL_INST: u32 = 4;
/// A small function without its instructions: its length, type index, count of locals and `end`.
pub const EMPTY_FUNCTION: u32 = 4;

/// `value` as an unsigned LEB128.
pub fn unsigned(value: u64) -> u32 {
    (64 - (value | 1).leading_zeros()).div_ceil(7)
}

/// `value` as a signed LEB128.
pub fn signed(value: i64) -> u32 {
    (65 - (value ^ (value >> 63)).leading_zeros()).div_ceil(7)
}

/// The instruction that pushes the constant `op`.
pub fn constant(op: Op, ty: Type) -> u32 {
    match (op, ty) {
        (Op::Const(bits), Type::I32) => 1 + signed(Width::W32.signed(bits)),
        (Op::Const(bits), Type::I64) => 1 + signed(bits as i64),
        (_, Type::F32) => 5,
        (_, Type::F64) => 9,
        (_, Type::V128) => 4,
        _ => 2,
    }
}

/// An opcode and its immediates, without operands. A jump is taken to fall through.
pub fn operator(env: &Env, op: Op) -> u32 {
    match op {
        Op::Jump => 0,
        Op::Load(access) | Op::Store(access) => 2 + unsigned(access.offset.into()),
        Op::Call(..) => call(env, 0),
        Op::GlobalGet(_) | Op::GlobalSet(_) => 2,
        Op::Rare(id) => env.rare[id as usize].bytes.len() as u32,
        _ => 1,
    }
}

/// The instruction that pushes `value`: a constant, or else a `local.get`.
pub fn operand(body: &Body, value: Value) -> u32 {
    match body[value].op {
        op if op.is_constant() => constant(op, body.ty(value)),
        _ => LOCAL_ACCESS,
    }
}

/// A direct call, and a `local.get` for each of `locals` arguments.
pub fn call(env: &Env, locals: u32) -> u32 {
    1 + env.func_index_size + locals * LOCAL_ACCESS
}

/// The direct call `inst` and its constant arguments.
pub fn call_with_constants(env: &Env, body: &Body, inst: Value) -> u32 {
    let args = body.args(inst).iter();
    let constants = args.filter(|&&arg| body[arg].op.is_constant());
    call(env, 0) + constants.map(|&arg| operand(body, arg)).sum::<u32>()
}
