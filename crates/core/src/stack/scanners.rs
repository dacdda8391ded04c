//! Looks for functions that depend on other functions' frames, as a conservative collector does.
//!
//! This is a second line of defence after `evidence.rs`, and finds only the common forms.

use rustc_hash::FxHashSet;

use crate::analysis::Addresses;
use crate::frame::Usage;
use crate::ir::{Body, Func, IntOp, Item, Op, STACK_ALIGNMENT, Value, Width};
use crate::module::Links;
use crate::program::Program;
use crate::support::parallel;

pub fn find(
    program: &Program,
    links: &Links,
    pointer: u32,
    usages: &[(Func, Usage)],
) -> Option<Func> {
    let with = |wanted: fn(Usage) -> bool| {
        (usages.iter()).filter_map(move |&(func, usage)| wanted(usage).then_some(func))
    };
    let irregular: FxHashSet<Func> = with(|it| it == Usage::Irregular).collect();
    let search = Search {
        program,
        pointer,
        top: links.initial_values[pointer as usize],
    };
    first_callable(program, links, &irregular).or_else(|| {
        let funcs = with(|it| matches!(it, Usage::Frame(_) | Usage::Private)).collect();
        let found = parallel::map_funcs(funcs, |func| search.scans(func).then_some(func));
        found.into_iter().flatten().next()
    })
}

/// The first of `funcs` that the module's own code may call. Those that only the host calls are
/// harmless: it does so when no frame is live, or restores the pointer.
fn first_callable(program: &Program, links: &Links, funcs: &FxHashSet<Func>) -> Option<Func> {
    if funcs.is_empty() {
        return None;
    }
    let listed = links
        .needs
        .values()
        .flatten()
        .filter_map(|item| match *item {
            Item::Func(func) => Some(func),
            _ => None,
        });
    let insts = program.defined().flat_map(|(_, it)| it.body.insts.values());
    let named = insts.filter_map(|inst| match inst.op {
        Op::RefFunc(func) => Some(func),
        op => op.direct_callee(),
    });
    listed.chain(named).filter(|it| funcs.contains(it)).min()
}

struct Search<'a> {
    program: &'a Program,
    pointer: u32,
    /// The stack pointer's initial value.
    top: Option<u64>,
}

impl Search<'_> {
    /// Whether `func` or a direct callee walks from an address in its frame to the top of the stack.
    fn scans(&self, func: Func) -> bool {
        let body = &self.program[func].body;
        let Some((addresses, _)) = Addresses::from_global(body, self.pointer) else {
            return true;
        };
        let is_address = |value: Value| addresses[value].roots != 0;
        let walks_in_callee = |call: Value, callee: Func| {
            let args = body.args(call);
            let places = |wanted: &dyn Fn(Value) -> bool| {
                Vec::from_iter((0..args.len()).filter(|&it| wanted(args[it])))
            };
            let starts = places(&is_address);
            !starts.is_empty() && self.walks(callee, &starts, &places(&|it| self.is_top(body, it)))
        };
        let measures_stack = |inst: Value| match (body[inst].op, body.args(inst)) {
            (Op::Int(IntOp::Sub, Width::W32), &[end, start]) => {
                self.is_top(body, end) && addresses[start].exact().is_some()
            }
            _ => false,
        };
        loop_bounds(body, &addresses).any(|it| self.is_top(body, it))
            || body.all_insts().any(|(_, inst)| measures_stack(inst))
            || (body.direct_calls()).any(|(_, call, callee)| walks_in_callee(call, callee))
    }

    /// Whether `func` loops from one of the parameters `starts` up to the top of the stack. The
    /// parameters `ends` are known to hold that top.
    fn walks(&self, func: Func, starts: &[usize], ends: &[usize]) -> bool {
        // Bounds the work: a scanner is a short loop, and a callee is searched once for each call.
        const MAX_VALUES: usize = 400;
        let function = self.program.funcs[func].as_ref();
        let Some(body) = (function.map(|it| &it.body)).filter(|it| it.insts.len() <= MAX_VALUES)
        else {
            return false;
        };
        let starts = starts.iter().take(Addresses::MAX_ROOTS);
        let roots: Vec<Value> = starts.map(|&it| body.params()[it]).collect();
        let is_end = |value: Value| ends.iter().any(|&it| body.params()[it] == value);
        Addresses::new(body, &roots).is_some_and(|addresses| {
            loop_bounds(body, &addresses).any(|it| self.is_top(body, it) || is_end(it))
        })
    }

    /// Whether `value` may be the top of the stack: that constant, or a static or global variable.
    fn is_top(&self, body: &Body, value: Value) -> bool {
        match body[value].op {
            Op::Const(bits) => {
                (self.top).is_some_and(|top| top.abs_diff(bits) <= STACK_ALIGNMENT.into())
            }
            Op::Load(access) => access.bytes() == 4 && body.bits(body.args(value)[0]).is_some(),
            Op::GlobalGet(global) => global != self.pointer,
            _ => false,
        }
    }
}

/// The values that cursors are compared with. A cursor is a block parameter that derives from a
/// root of `addresses` and is loaded from.
fn loop_bounds<'a>(body: &'a Body, addresses: &'a Addresses) -> impl Iterator<Item = Value> + 'a {
    let base = |value: Value| match (body[value].op, body.args(value)) {
        (Op::Int(IntOp::Add, _), &[inner, step]) if body.bits(step).is_some() => inner,
        _ => value,
    };
    let insts = || body.all_insts().map(|(_, inst)| inst);
    let loads = insts().filter(|&inst| matches!(body[inst].op, Op::Load(_)));
    let cursors: FxHashSet<Value> = (loads.map(|load| base(body.args(load)[0])))
        .filter(|&it| body[it].op == Op::Param && addresses[it].roots != 0)
        .filter(|&it| addresses[it].exact().is_none())
        .collect();
    insts().filter_map(move |inst| match (body[inst].op, body.args(inst)) {
        (Op::Int(op, _), &[a, b]) if op.is_test() && cursors.contains(&base(a)) => Some(b),
        (Op::Int(op, _), &[a, b]) if op.is_test() && cursors.contains(&base(b)) => Some(a),
        _ => None,
    })
}
