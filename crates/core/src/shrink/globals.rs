//! Finds the globals and tables that never change, and the globals that nobody reads.

use rustc_hash::FxHashSet;

use super::Usage;
use crate::ir::{Callee, Item, Op, signed_size};
use crate::module::Links;
use crate::program::Program;

/// Records the findings in the environment; the functions that can gain go stale.
pub fn learn_constants(program: &mut Program, links: &Links, usage: &Usage) {
    let count = program.env.globals.len();
    let (mut reads, mut changes) = (vec![0u32; count], vec![false; count]);
    for (_, function) in program.defined() {
        let body = &function.body;
        for (_, inst) in body.all_insts() {
            match body[inst].op {
                Op::GlobalGet(global) => reads[global as usize] += 1,
                Op::GlobalSet(global) => {
                    changes[global as usize] |=
                        body.bits(body.args(inst)[0]) != links.initial_values[global as usize];
                }
                _ => {}
            }
        }
    }
    let exported: FxHashSet<Item> = links.exports.iter().map(|&(_, item)| item).collect();
    let mut improved = vec![false; count];
    for (index, global) in program.env.globals.iter_mut().enumerate() {
        let is_private = !global.imported && !exported.contains(&Item::Global(index as u32));
        let is_fixed = !global.mutable || (is_private && !changes[index]);
        // A long constant that is read often is shorter in its global.
        let pays = |&bits: &u64| {
            let size = signed_size(bits as i64)
                .min(signed_size((bits as i32).into()).max(1 + 8 * u32::from(bits >> 32 != 0)));
            size.saturating_sub(2) * reads[index] <= size + 4
        };
        let constant = global.constant.or(links.initial_values[index]
            .filter(|_| is_fixed)
            .filter(pays));
        let unread = is_private && (reads[index] == 0 || constant.is_some());
        improved[index] = (constant, unread) != (global.constant, global.unread);
        (global.constant, global.unread) = (constant, unread);
    }

    let entries = &mut program.env.fixed_entries;
    let had_entries = !entries.is_empty();
    entries.clear();
    for (table, data) in (0..).zip(&links.tables) {
        let item = Item::Table(table);
        if usage.live.contains(&item) && !usage.named_by_code.contains(&item) {
            entries.extend(
                data.entries
                    .iter()
                    .flatten()
                    .map(|&(index, func)| ((table, index), func)),
            );
        }
    }
    let has_new_entries = !had_entries && !entries.is_empty();

    for function in program.funcs.values_mut().flatten() {
        let body = &function.body;
        function.is_stale |= body.all_insts().any(|(_, inst)| match body[inst].op {
            Op::GlobalGet(global) | Op::GlobalSet(global) => improved[global as usize],
            Op::Call(Callee::Indirect { .. }) | Op::TailCall(Callee::Indirect { .. }) => {
                has_new_entries
                    && body
                        .args(inst)
                        .last()
                        .is_some_and(|&index| body.bits(index).is_some())
            }
            _ => false,
        });
    }
}
