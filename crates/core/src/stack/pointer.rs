//! Finds the stack pointer.
//!
//! Other globals can move in the same way, such as the top of an interpreter's stack, and the bytes
//! below those are not dead. So a global that is not named `__stack_pointer` must match all of
//! LLVM's conventions.

use super::Facts;
use crate::analysis::Addresses;
use crate::ir::{Body, Op, STACK_ALIGNMENT, Value};
use crate::program::Program;

const NAME: &str = "__stack_pointer";
/// No static data lies this close below the top of a real stack.
const MIN_STACK_BYTES: u64 = 1024;

impl Facts<'_> {
    /// The global that the linker named as the stack pointer.
    pub fn named_pointer(&self) -> Option<u32> {
        let named = self.global_names.iter().find(|&&(_, name)| name == NAME);
        named.map(|&(global, _)| global)
    }
}

pub fn find(program: &Program, facts: &Facts<'_>) -> Option<u32> {
    let pointer = facts.named_pointer().or_else(|| unnamed(program, facts))?;
    let global = program.env.globals.get(pointer as usize)?;
    global.mutable.then_some(pointer)
}

fn unnamed(program: &Program, facts: &Facts<'_>) -> Option<u32> {
    // wasm-ld defines it before every other global.
    let pointer = program.env.globals.iter().position(|it| !it.imported)? as u32;
    let top = facts.links.initial_values[pointer as usize]?;
    let has_other_name = facts.global_names.iter().any(|it| it.0 == pointer);
    if has_other_name || top < MIN_STACK_BYTES || top % u64::from(STACK_ALIGNMENT) != 0 {
        return None;
    }
    let stack = top - MIN_STACK_BYTES..top;
    if (facts.links.static_data.iter()).any(|it| it.start < stack.end && stack.start < it.end) {
        return None;
    }
    let (mut frames, mut needed) = (0, 0);
    for (_, function) in program.defined() {
        let body = &function.body;
        if fixed_addresses(body).any(|it| stack.contains(&it)) {
            return None;
        }
        match function.origin.prologue {
            None => {}
            Some(prologue) if prologue.global == pointer => {
                frames += 1;
                needed += usize::from(needs_memory(body, pointer));
            }
            // A second global is used like a stack pointer, and either could be the real one.
            Some(prologue) if program.env.globals[prologue.global as usize].mutable => return None,
            Some(_) => {}
        }
    }
    (4 * needed > 3 * frames).then_some(pointer)
}

/// The constant addresses that the body loads from or stores to.
fn fixed_addresses(body: &Body) -> impl Iterator<Item = u64> {
    body.all_insts().filter_map(|(_, inst)| {
        let (Op::Load(access) | Op::Store(access)) = body[inst].op else {
            return None;
        };
        Some(body.bits(body.args(inst)[0])? + u64::from(access.offset))
    })
}

/// Whether an address in the frame is passed, stored or indexed. A compiler would have no other
/// reason to put a variable in a frame.
fn needs_memory(body: &Body, pointer: u32) -> bool {
    let Some((addresses, _)) = Addresses::from_global(body, pointer) else {
        return false;
    };
    let is_address = |&value: &Value| addresses[value].roots != 0;
    let is_indexed = |base: &Value| is_address(base) && addresses[*base].exact().is_none();
    body.all_insts()
        .any(|(_, inst)| match (body[inst].op, body.args(inst)) {
            (Op::Load(_), [base]) => is_indexed(base),
            (Op::Store(_), [base, value]) => is_indexed(base) || is_address(value),
            (Op::Call(..) | Op::Rare(_), args) => args.iter().any(is_address),
            _ => false,
        })
}
