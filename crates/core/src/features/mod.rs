//! Rewrites the instructions of features that the output may not use.
//!
//! This runs after optimization, which understands the original instructions better and removes
//! many of them. Anything that can't be rewritten is left for the host check to report.

mod bulk_memory;
mod multi_value;
mod saturation;
mod sign_extension;

use std::collections::BTreeMap;

use wasmparser::WasmFeatures;

use crate::ir::{Body, Bulk, Callee, Env, Frame, Func, Op, Signature};
use crate::module::Declarations;
use crate::program::{Function, Program};

/// A function that does the work of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Helper {
    Copy,
    Fill,
    /// A saturating conversion, by the second byte of its opcode.
    Saturation(u8),
}

/// Requires that no function is stale, and marks the edited ones stale. `declarations` may gain
/// globals.
pub fn lower_features(
    program: &mut Program,
    declarations: &mut Declarations,
    allowed: WasmFeatures,
) {
    if !allowed.multi_value() {
        multi_value::lower(program, declarations);
    }
    if !allowed.sign_extension() {
        sign_extension::lower(program);
    }
    call_helpers(program, allowed);
}

fn call_helpers(program: &mut Program, allowed: WasmFeatures) {
    let mut sites: BTreeMap<Helper, Vec<_>> = BTreeMap::new();
    for (func, Function { body, .. }) in program.defined() {
        for (_, inst) in body.all_insts() {
            if let Some(helper) = Helper::of(&program.env, body[inst].op, allowed) {
                sites.entry(helper).or_default().push((func, inst));
            }
        }
    }
    for (helper, sites) in sites {
        let callee = Callee::Direct(add_function(program, helper.build(&program.env)));
        for (func, inst) in sites {
            let function = &mut program[func];
            function.body[inst].op = Op::Call(callee, Frame::ANY);
            function.code.calls.push(inst);
            function.is_stale = true;
        }
    }
}

impl Helper {
    fn of(env: &Env, op: Op, allowed: WasmFeatures) -> Option<Self> {
        match (env.bulk(op), op) {
            (Some(_), _) if allowed.bulk_memory_opt() => None,
            (Some(Bulk::Copy), _) => Some(Self::Copy),
            (Some(Bulk::Fill), _) => Some(Self::Fill),
            (None, Op::Rare(id)) if !allowed.saturating_float_to_int() => {
                match env.rare[id as usize].bytes[..] {
                    [0xfc, code @ 0..=7] => Some(Self::Saturation(code)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn build(self, env: &Env) -> (Signature, Body) {
        match self {
            Self::Copy => bulk_memory::copy(env.memory),
            Self::Fill => bulk_memory::fill(env.memory),
            Self::Saturation(code) => saturation::conversion(code),
        }
    }
}

fn add_function(program: &mut Program, (signature, body): (Signature, Body)) -> Func {
    let func = program.add(body.clone(), signature.results);
    // Its callers need its summary at once: they must know that it uses no stack.
    program.install_plain(func, body);
    program[func].is_stale = true;
    func
}
