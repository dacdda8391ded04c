//! The order of the functions in the output.

use cranelift_entity::PrimaryMap;

use super::likeness::chain;
use crate::ir::{Func, Item, table};
use crate::program::{Program, Usage};

/// The first indices that take two and three bytes.
const LONGER_FROM: [usize; 2] = [1 << 7, 1 << 14];

/// The most called functions get the short indices. Within each index length, similar functions are
/// placed together, which compresses better.
pub fn function_order(program: &Program, usage: &Usage) -> Vec<Func> {
    let mut calls: PrimaryMap<Func, u32> = table(program.funcs.len(), 0);
    for (_, function) in program.defined() {
        function
            .code
            .callees()
            .for_each(|callee| calls[callee] += 1);
    }
    let is_import = |&(func, function): &(Func, &Option<_>)| {
        function.is_none() && usage.live.contains(&Item::Func(func))
    };
    let imports = program.funcs.iter().filter(is_import).count();
    let mut order: Vec<Func> = program.defined().map(|(func, _)| func).collect();
    order.sort_by_key(|&func| std::cmp::Reverse(calls[func]));
    // After compression, nearness to similar code is worth more than a short index.
    let longer_from = if program.env.goal.is_compressed() {
        [0; 2]
    } else {
        LONGER_FROM
    };
    let mut start = 0;
    for end in longer_from
        .map(|index| index.saturating_sub(imports))
        .into_iter()
        .chain([usize::MAX])
    {
        let end = end.min(order.len());
        let tier = &mut order[start..end];
        tier.sort_unstable();
        let bodies: Vec<&[u8]> = tier.iter().map(|&it| &program[it].code.bytes[..]).collect();
        let chained: Vec<Func> = chain(&bodies).into_iter().map(|it| tier[it]).collect();
        tier.copy_from_slice(&chained);
        start = end;
    }
    order
}
