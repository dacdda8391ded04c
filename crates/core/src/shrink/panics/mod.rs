//! Implements `panics = "trap"`: every entry to Rust's panic machinery traps at once. The machinery
//! is then unused, and is removed like any dead code.

mod arguments;
mod entries;
mod reach;

use inline_opt_config::{Panics, Settings, ShadowStack};
use rustc_hash::FxHashSet;

use crate::ir::{Block, Body, Func, Op};
use crate::module::{FuncNames, Links};
use crate::program::Program;
use crate::{Error, Report};
pub use entries::{THROWING_IMPORTS, is_panic_entry};

/// With `panics = "keep"` it edits nothing, and estimates what trapping would save.
/// `stack_pointer` is the global called `__stack_pointer`.
pub fn trap_panics(
    program: &mut Program,
    links: &Links,
    names: &FuncNames<'_>,
    stack_pointer: Option<u32>,
    settings: &Settings,
    report: &mut Report,
) -> Result<(), Error> {
    let traps = settings.panics == Panics::Trap;
    report.panics.trap = traps;
    let entries = entries::find(program, names);
    if entries.is_empty() {
        // Warn only if the module may panic at all: every panic call is followed by `unreachable`.
        let mut insts = program.defined().flat_map(|(_, it)| it.body.insts.values());
        if traps && !names.has_name_section() && insts.any(|it| it.op == Op::Unreachable) {
            report.warnings.push(
                "`panics = \"trap\"` does nothing, since the module has no names; build it unstripped, and set `names = \"strip\"`".to_owned(),
            );
        }
        return Ok(());
    }
    match entries::unwinder(program, names, &entries) {
        Some(func) if traps => return Err(Error::PanicsUnwind(names.display(func))),
        Some(_) => return Ok(()),
        None => {}
    }
    let survivors = reach::reachable(program, links, &entries);
    if !traps {
        let share = reach::removable_share(program, links, &entries, &survivors);
        report.panics.removable_code = (share * report.code_before as f64) as usize;
        return Ok(());
    }
    let formats = |&&func: &&Func| {
        !program[func].only_traps() && entries::is_formatting(&names.display(func))
    };
    report.panics.entries = entries.len();
    report.panics.formatting_left = survivors.iter().filter(formats).count();
    let stack_pointer = stack_pointer.filter(|_| settings.shadow_stack != ShadowStack::Off);
    for (func, function) in program.funcs.iter_mut() {
        let Some(function) = function else { continue };
        if entries.contains(&func) {
            // Stub it rather than remove it: a table or an export may still refer to it.
            let mut body = Body::with_params(&program.env.signature(func).params);
            body.append(Block::ENTRY, Op::Unreachable, &[], &[]);
            function.rewrite(body);
        } else if !panicking_blocks(&function.body, &entries).is_empty() {
            let mut body = std::mem::take(&mut function.body);
            trap_in(&mut body, &entries, stack_pointer);
            function.rewrite(body);
        }
    }
    Ok(())
}

/// The blocks that end with a call to an entry, and then `unreachable`.
fn panicking_blocks(body: &Body, entries: &FxHashSet<Func>) -> Vec<Block> {
    let panics = |&block: &Block| {
        let last = body.straight(block).last();
        let callee = last.and_then(|&inst| body[inst].op.direct_callee());
        body.terminator_op(block) == Op::Unreachable
            && callee.is_some_and(|it| entries.contains(&it))
    };
    body.blocks.keys().filter(panics).collect()
}

fn trap_in(body: &mut Body, entries: &FxHashSet<Func>, stack_pointer: Option<u32>) {
    let blocks = panicking_blocks(body, entries);
    for &block in &blocks {
        let insts = &mut body[block].insts;
        insts.remove(insts.len() - 2);
    }
    if let Some(pointer) = stack_pointer {
        arguments::remove(body, &blocks, pointer);
    }
}
