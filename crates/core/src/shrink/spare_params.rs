//! Fixes a function that needs more locals than its host allows, by giving it more parameters.
//!
//! Hosts limit the two separately, and an unused parameter can serve as a local. The code moves to
//! a new function with such parameters, and the old one calls it with zeroes.

use wasmparser::{BinaryReader, FunctionBody};

use crate::ir::{Block, Body, Callee, Frame, Func, Op, Type, Values};
use crate::lower::Code;
use crate::program::{Function, Program};

/// The most parameters that every engine accepts.
const ENGINE_PARAMS: u32 = 1_000;

/// Requires that no function is stale, and marks the edited ones stale.
pub fn turn_locals_into_params(program: &mut Program, max_locals: u32, max_params: u32) {
    let plan = |(func, function): (Func, &Function)| {
        let params = function.body.params().len();
        let excess = (function.code.locals as usize - params).checked_sub(max_locals as usize)?;
        let room = (max_params.min(ENGINE_PARAMS) as usize).checked_sub(params)?;
        let types = numeric_locals(&function.code);
        (1..=room).contains(&excess).then_some(())?;
        Some((func, types.get(..excess)?.to_vec()))
    };
    let plans: Vec<_> = program.defined().filter_map(plan).collect();
    for (func, types) in plans {
        widen(program, func, &types);
    }
}

/// The types of the declared locals. Empty if any is a reference, whose type index may not be
/// encoded yet.
fn numeric_locals(code: &Code) -> Vec<Type> {
    let declaration = BinaryReader::new(&code.bytes[..code.locals_size as usize], 0);
    let groups = FunctionBody::new(declaration).get_locals_reader();
    let mut types = Vec::new();
    for group in groups.into_iter().flatten() {
        match group {
            Ok((count, ty)) if !ty.is_reference_type() => {
                types.extend(std::iter::repeat_n(ty, count as usize));
            }
            _ => return Vec::new(),
        }
    }
    types
}

fn widen(program: &mut Program, func: Func, added: &[Type]) {
    let old = program.env.signature(func).clone();
    let mut body = program[func].body.clone();
    for &ty in added {
        body.add_param(Block::ENTRY, ty);
    }
    let inner = program.add(body, old.results.clone());
    program[inner].origin.named_after = program[func].origin.named_after.or(Some(func));

    let mut wrapper = Body::with_params(&old.params);
    wrapper.trace_instead_of(&program[func].body);
    let mut args = Values::from_slice(wrapper.params());
    args.extend(added.iter().map(|&ty| wrapper.zero(ty)));
    let op = Op::Call(Callee::Direct(inner), Frame::NONE);
    let call = wrapper.append(Block::ENTRY, op, &args, &old.results);
    let results: Values = wrapper.results(call).collect();
    wrapper.append(Block::ENTRY, Op::Return, &results, &[]);
    program[func].rewrite(wrapper);
}
