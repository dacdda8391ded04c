//! Finds the tables that never change, so that calls with a constant table index can become direct.

use crate::ir::{Callee, Item};
use crate::module::Links;
use crate::program::{Program, Usage};

/// Records their entries in `program.env`. Marks stale the functions that can gain, and returns
/// whether there are any.
pub fn learn_tables(program: &mut Program, links: &Links, usage: &Usage) -> bool {
    let entries = &mut program.env.fixed_entries;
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
    let mut found = false;
    for function in program.funcs.values_mut().flatten() {
        let body = &function.body;
        let gains = function.code.calls.iter().any(|&call| {
            match (body[call].op.callee(), body.args(call).last()) {
                (Some(callee @ Callee::Indirect { .. }), Some(&index)) => {
                    program.env.certain_target(callee, body[index].op).is_some()
                }
                _ => false,
            }
        });
        function.is_stale |= gains;
        // The inliner must see the new direct calls.
        function.is_deferred &= !gains;
        found |= gains;
    }
    found
}
