//! Traces the addresses of plain loads and stores in the memory that holds the stack.
//!
//! A hash map that is seeded with a stack address takes the same branches wherever the frame is,
//! but puts its entries elsewhere. Only the addresses reveal that dependence.

use inline_opt_edit::Site;
use wasm_encoder::Function;

use super::{Added, Flag, Helper, frames};
use crate::stack::Stack;

/// Passes the address of a load or store to [`on_access`].
pub fn follow(site: &mut Site<'_>, added: Added) {
    let Some(access) = site.access().filter(|it| it.memarg.memory == 0) else {
        return;
    };
    let offset = access.memarg.offset as i32;
    let first_scratch = added.global + Flag::ALL.len() as u32;
    access.with_address(&mut site.before(), first_scratch, |code| {
        code.i32_const(offset).i32_add();
        code.call(added.helper(Helper::Access));
        code.i32_const(offset).i32_sub();
    });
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
