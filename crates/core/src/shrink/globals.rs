//! Finds the globals that never change, and those that nobody reads.

use rustc_hash::FxHashSet;

use crate::ir::{Item, Op, Value, size};
use crate::module::Links;
use crate::program::{Function, Program};

/// Records the findings in `program.env`, and marks stale the functions that can gain.
pub fn learn_globals(program: &mut Program, links: &Links) {
    let count = program.env.globals.len();
    let (mut reads, mut changes) = (vec![0u32; count], vec![false; count]);
    let mut sizes = vec![0; count];
    for (_, function) in program.defined() {
        let body = &function.body;
        for &inst in own_accesses(function) {
            match (body[inst].op, body[inst].ty) {
                (Op::GlobalGet(global), Some(ty)) => {
                    reads[global as usize] += 1;
                    let bits = links.initial_values[global as usize].unwrap_or(0);
                    sizes[global as usize] = size::constant(Op::Const(bits), ty);
                }
                (Op::GlobalSet(global), _) => {
                    changes[global as usize] |=
                        body.bits(body.args(inst)[0]) != links.initial_values[global as usize];
                }
                _ => {}
            }
        }
    }
    let exported: FxHashSet<Item> = links.exports.iter().map(|&(_, item)| item).collect();
    let mut improved = vec![false; count];
    let stack_pointer = program.env.stack_pointer.map(|it| it as usize);
    let globals = program.env.globals.iter_mut().enumerate();
    for (index, global) in globals.filter(|&(index, _)| Some(index) != stack_pointer) {
        let is_private = !global.imported && !exported.contains(&Item::Global(index as u32));
        let is_fixed = !global.mutable || (is_private && !changes[index]);
        // Propagating a long constant to many reads would take more bytes than the global.
        let pays = sizes[index].saturating_sub(3) * reads[index] <= sizes[index] + 3;
        let constant = global
            .constant
            .or(links.initial_values[index].filter(|_| is_fixed && pays));
        let unread = is_private && (reads[index] == 0 || constant.is_some());
        improved[index] = (constant, unread) != (global.constant, global.unread);
        (global.constant, global.unread) = (constant, unread);
    }
    for function in program.funcs.values_mut().flatten() {
        let gains = own_accesses(function).any(|&inst| {
            matches!(function.body[inst].op, Op::GlobalGet(global) | Op::GlobalSet(global) if improved[global as usize]) });
        function.is_stale |= gains;
    }
}

/// The function's global accesses, except those to the stack pointer that lowering adds.
fn own_accesses(function: &Function) -> impl Iterator<Item = &Value> {
    let accesses = function.code.global_accesses.iter();
    accesses.filter(|&&inst| function.body.insts.is_valid(inst))
}
