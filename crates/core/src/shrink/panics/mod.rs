//! Implements `panics = "trap"`: every entry to Rust's panic machinery traps at once. The machinery
//! is then unused, and is removed like any dead code.

mod arguments;
mod entries;
mod estimate;

use inline_opt_config::{Panics, Settings, ShadowStack};
use rustc_hash::FxHashSet;

use crate::ir::{Block, Body, Env, Func, Op};
use crate::module::{FuncNames, Links};
use crate::program::Program;
use crate::{Error, Report};

/// The edit that makes panics trap. By default it changes nothing.
#[derive(Default)]
pub struct Trapping {
    entries: FxHashSet<Func>,
    stack_pointer: Option<u32>,
    /// If it is not, it serves to estimate what it would save.
    pub is_applied: bool,
}

/// With `panics = "keep"` it edits nothing, and estimates what trapping would save.
/// `stack_pointer` is the global called `__stack_pointer`.
pub fn trap_panics(
    program: &mut Program,
    links: &Links,
    names: &FuncNames<'_>,
    stack_pointer: Option<u32>,
    settings: &Settings,
    report: &mut Report,
) -> Result<Trapping, Error> {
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
        return Ok(Trapping::default());
    }
    match entries::unwinder(program, names, &entries) {
        Some(func) if traps => return Err(Error::PanicsUnwind(names.display(func))),
        Some(_) => return Ok(Trapping::default()),
        None => {}
    }
    if !traps {
        let trapping = Trapping {
            entries,
            stack_pointer,
            is_applied: false,
        };
        trapping.estimate(program, links, &|_| true, report);
        return Ok(trapping);
    }
    report.panics.entries = entries.len();
    let trapping = Trapping {
        entries,
        stack_pointer: stack_pointer.filter(|_| settings.shadow_stack != ShadowStack::Off),
        is_applied: true,
    };
    for (func, function) in program.funcs.iter_mut() {
        if let Some(function) = function
            && trapping.cut(&program.env, func, &mut function.body)
        {
            let body = std::mem::take(&mut function.body);
            function.rewrite(body);
        }
    }
    // Even where the stores of a panic's arguments stay, nothing reads them.
    Ok(Trapping {
        stack_pointer,
        ..trapping
    })
}

impl Trapping {
    /// Reports how much code it would remove. No function stays for which `may_stay` is false.
    pub fn estimate(
        &self,
        program: &Program,
        links: &Links,
        may_stay: &dyn Fn(Func) -> bool,
        report: &mut Report,
    ) {
        let share = estimate::removable_share(program, links, &self.entries, may_stay);
        report.panics.removable_code = (share * report.code_before as f64) as usize;
    }

    /// Makes the panics in the body of `func` trap. Returns whether it had any.
    pub fn cut(&self, env: &Env, func: Func, body: &mut Body) -> bool {
        if self.entries.contains(&func) {
            // Stub it rather than remove it: a table or an export may still refer to it.
            *body = Body::trapping(&env.signature(func).params);
            return true;
        }
        let blocks = Vec::from_iter(panicking_blocks(body, &self.entries));
        for &block in &blocks {
            let insts = &mut body[block].insts;
            insts.remove(insts.len() - 2);
        }
        if let Some(pointer) = self.stack_pointer.filter(|_| !blocks.is_empty()) {
            arguments::remove(env, body, &blocks, pointer);
        }
        !blocks.is_empty()
    }
}

/// How many formatting functions the program has.
pub fn count_formatting(program: &Program, names: &FuncNames<'_>) -> usize {
    (program.defined())
        .filter(|&(func, it)| !it.only_traps() && entries::is_formatting(&names.display(func)))
        .count()
}

/// The blocks that end with a call to an entry, and then `unreachable`.
fn panicking_blocks(body: &Body, entries: &FxHashSet<Func>) -> impl Iterator<Item = Block> {
    body.blocks.keys().filter(|&block| {
        let last = || body[*body.straight(block).last()?].op.direct_callee();
        body.terminator_op(block) == Op::Unreachable
            && last().is_some_and(|it| entries.contains(&it))
    })
}
