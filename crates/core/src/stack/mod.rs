//! Decides whether the assumptions about the shadow stack hold for a module, and if so turns its
//! functions' arithmetic on the stack pointer into frames. `docs/assumptions.md` lists them.

mod evidence;
mod pointer;
mod recover;
mod scanners;

use inline_opt_config::{Settings, ShadowStack};

use crate::StackAssumptions;
use crate::frame::{self, Usage};
use crate::ir::Func;
use crate::module::{FuncNames, Links, Producer};
use crate::program::Program;
use crate::support::parallel;

/// Information from the module's non-code sections.
pub struct Facts<'a> {
    pub links: &'a Links,
    pub names: &'a FuncNames<'a>,
    pub global_names: Vec<(u32, &'a str)>,
    pub producers: Vec<Producer<'a>>,
}

/// Edits nothing unless the result [`is_assumed`](StackAssumptions::is_assumed).
pub fn recover_frames(
    program: &mut Program,
    facts: &Facts<'_>,
    settings: &Settings,
) -> StackAssumptions {
    if settings.shadow_stack == ShadowStack::Off {
        return StackAssumptions::Off;
    }
    if (program.defined()).all(|(_, it)| it.origin.prologue.is_none()) {
        return StackAssumptions::NoStack;
    }
    let grounds = evidence::weigh(settings, &facts.producers);
    if !grounds.is_assumed() {
        return grounds;
    }
    if let Some(what) = unsupported(program, facts.links) {
        return StackAssumptions::Unsupported(what);
    }
    let Some(pointer) = pointer::find(program, facts) else {
        return StackAssumptions::NoStack;
    };
    let funcs: Vec<Func> = program.defined().map(|(func, _)| func).collect();
    let usages = parallel::map_funcs(funcs, |func| {
        let function = &program[func];
        let prologue = function.origin.prologue.filter(|it| it.global == pointer);
        let bytes = prologue.map(|it| it.bytes);
        (
            func,
            frame::usage(&program.env, &function.body, pointer, bytes),
        )
    });
    if let Some(func) = scanners::find(program, facts.links, pointer, &usages) {
        return StackAssumptions::Scanner(facts.names.display(func));
    }
    if !usages.iter().any(|(_, it)| matches!(it, Usage::Frame(_))) {
        return StackAssumptions::NoStack;
    }
    recover::recover(program, facts.links, pointer, &usages);
    grounds
}

fn unsupported(program: &Program, links: &Links) -> Option<&'static str> {
    // Asyncify leaves and enters functions in the middle.
    let is_asyncified = (links.exports.iter()).any(|(name, _)| name.starts_with("asyncify_"));
    let obstacles = [
        (is_asyncified, "Asyncify's exports"),
        (program.env.memory.shared, "a shared memory"),
        (program.env.memory.is_64, "a 64-bit memory"),
    ];
    (obstacles.into_iter()).find_map(|(is_present, what)| is_present.then_some(what))
}
