//! The function through which a host reads a profile out of an instance, word by word.

use wasm_encoder::{BlockType, Function, InstructionSink};

use super::counters::Counters;
use super::format::LENGTH_WORD;

/// The words returned by each reader function, limited so that none is slow to compile.
const CHUNK: usize = 1024;

/// Reads the profile of an instance so far. `word` calls its export
/// [`Profile::EXPORT`](super::Profile::EXPORT), which takes an `i32` and returns an `i64`.
pub fn collect_profile<E>(mut word: impl FnMut(u32) -> Result<u64, E>) -> Result<Vec<u8>, E> {
    let mut bytes = Vec::new();
    for index in 0..word(LENGTH_WORD as u32)? as u32 {
        bytes.extend(word(index)?.to_le_bytes());
    }
    Ok(bytes)
}

/// Builds the functions that return the words of `head`, followed by `count` counters. They get
/// indices from `first` on, and the last is the one to export.
pub fn readers(head: &[u64], counters: Counters, count: u32, first: u32) -> Vec<Function> {
    let length = head.len() + count as usize;
    let chunk = |start: usize| {
        let select = |code: &mut InstructionSink<'_>| _ = code.i32_rem_u();
        dispatch(CHUNK.min(length - start), select, |code, case| {
            match head.get(start + case) {
                Some(&word) => _ = code.i64_const(word as i64),
                None => counters.get(code, (start + case - head.len()) as u32),
            }
        })
    };
    let mut functions: Vec<Function> = (0..length).step_by(CHUNK).map(chunk).collect();
    let select = |code: &mut InstructionSink<'_>| _ = code.i32_div_u();
    functions.push(dispatch(functions.len(), select, |code, case| {
        code.local_get(0).call(first + case as u32);
    }));
    functions
}

/// Builds a function that switches on its parameter. `select` emits the operator that combines the
/// parameter and [`CHUNK`] into a case number. Past the last case the result is 0.
fn dispatch(
    cases: usize,
    select: impl FnOnce(&mut InstructionSink<'_>),
    result: impl Fn(&mut InstructionSink<'_>, usize),
) -> Function {
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    for _ in 0..=cases {
        code.block(BlockType::Empty);
    }
    select(code.local_get(0).i32_const(CHUNK as i32));
    code.br_table(0..cases as u32, cases as u32);
    for case in 0..cases {
        result(code.end(), case);
        code.return_();
    }
    code.end().i64_const(0).end();
    function
}
