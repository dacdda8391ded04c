//! The helpers that are called before the stack pointer is read or written. Each returns its
//! argument, and takes the same branches whether or not it fills the new frame.

use wasm_encoder::{BlockType, Function, InstructionSink, ValType};

use super::{Added, Flag};
use crate::stack::Stack;

const ARGUMENT: u32 = 0;
const START: u32 = 1;
const END: u32 = 2;
const LENGTH: u32 = 3;

/// Its argument is the number of bytes below the pointer that the function may use without moving
/// it.
pub fn on_read(stack: &Stack, added: Added) -> Function {
    helper(|code| {
        code.global_get(stack.pointer).local_tee(END);
        code.local_get(ARGUMENT).i32_sub().local_set(START);
        open_frame(code, stack, added);
    })
}

/// Its argument is the pointer's new value. `marks` is the offset of the frame-end markers in the
/// probes' memory.
pub fn on_write(stack: &Stack, added: Added, marks: usize) -> Function {
    helper(|code| {
        code.global_get(stack.pointer).local_set(END);
        code.local_get(ARGUMENT).local_set(START);

        is_outside(code, stack, START);
        let escaped = added.flag(Flag::Escaped);
        code.global_get(escaped).i32_or().global_set(escaped);

        open_frame(code, stack, added);
        code.local_get(START).i32_const(marks as i32).i32_add();
        code.i32_const(0).local_get(END).local_get(START).i32_sub();
        fill(code, added, added.memory);
        code.local_get(END)
            .i32_const(1)
            .i32_store8(added.mark(marks));
    })
}

fn helper(body: impl FnOnce(&mut InstructionSink<'_>)) -> Function {
    let mut function = Function::new([(3, ValType::I32)]);
    let mut code = function.instructions();
    code.block(BlockType::Empty);
    body(&mut code);
    code.end().local_get(ARGUMENT).end();
    function
}

/// Records and optionally fills the new frame `START..END`. Exits the helper if that is not a frame
/// within the stack.
fn open_frame(code: &mut InstructionSink<'_>, stack: &Stack, added: Added) {
    for bound in [START, END] {
        is_outside(code, stack, bound);
        code.br_if(0);
    }
    code.local_get(START).local_get(END).i32_ge_u().br_if(0);

    let depth = added.flag(Flag::Depth);
    for _ in 0..2 {
        code.i32_const(stack.top as i32).local_get(START).i32_sub();
        code.global_get(depth);
    }
    code.i32_gt_u().select().global_set(depth);

    code.local_get(START).global_get(added.flag(Flag::Filler));
    code.local_get(END).local_get(START).i32_sub();
    code.global_get(added.flag(Flag::Fills)).i32_mul();
    fill(code, added, 0);
}

fn fill(code: &mut InstructionSink<'_>, added: Added, memory: u32) {
    let filled = added.flag(Flag::Filled);
    code.local_tee(LENGTH).memory_fill(memory);
    code.global_get(filled)
        .local_get(LENGTH)
        .i32_add()
        .global_set(filled);
}

pub fn is_outside(code: &mut InstructionSink<'_>, stack: &Stack, local: u32) {
    code.local_get(local)
        .i32_const(stack.floor as i32)
        .i32_sub();
    code.i32_const((stack.top - stack.floor) as i32).i32_gt_u();
}
