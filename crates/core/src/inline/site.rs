//! What is known about one call before it is tried.

use smallvec::SmallVec;

use crate::analysis::Heat;
use crate::ir::{Block, Func, Note, Op, Value, size};
use crate::program::{Function, Program};

#[derive(Clone, Debug)]
pub struct Site {
    pub caller: Func,
    pub callee: Func,
    pub call: Value,
    /// The input offset of the original call.
    pub loc: u32,
    /// Its index among the caller's calls to this callee.
    pub ordinal: u32,
    pub note: Note,
    pub frequency: f64,
    pub in_loop: bool,
    pub is_unconditional: bool,
    pub args: SmallVec<[Argument; 4]>,
    pub ignores_results: bool,
    pub caller_has_frame: bool,
    /// Bytes of the call, its constant arguments and the dropping of its results.
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    Constant(Op),
    /// Computed for this call alone, on the operand stack.
    Temporary,
    Local,
    /// An address in the caller's frame.
    Slot,
}

/// The calls in `caller` to functions that have a body.
pub fn sites(program: &Program, caller: Func, branch_factor: f64) -> Vec<Site> {
    let (
        env,
        Function {
            body,
            code,
            uses,
            entries,
            ..
        },
    ) = (&program.env, &program[caller]);
    let has_body = |callee: Func| program.funcs[callee].is_some();
    if !code.callees().any(has_body) {
        return Vec::new();
    }
    let heat = Heat::new(body, branch_factor);

    let site = |(block, call, callee, ordinal): (Block, Value, Func, u32)| {
        let argument = |&arg: &Value| match body[arg].op {
            op if op.is_constant() => Argument::Constant(op),
            _ if body.is_frame_address(arg) => Argument::Slot,
            // Value ids follow program order, so `arg` is defined in the call's block.
            op if op != Op::Param && uses[arg] == 1 && arg >= body[block].insts[0] => {
                Argument::Temporary
            }
            _ => Argument::Local,
        };

        let results = body.results(call).len() as u32;
        let ignores_results = results > 0 && body.results(call).all(|result| uses[result] == 0);
        Site {
            caller,
            callee,
            call,
            loc: body[call].loc,
            ordinal,
            note: body[call].note,
            frequency: match program.is_profiled {
                true => entries.now * f64::from(body[block].runs),
                false => (body[call].note.runs()).unwrap_or_else(|| heat.frequency(block)),
            },
            in_loop: heat.loops.depth(block) > 0,
            is_unconditional: heat.is_unconditional(block),
            args: body.args(call).iter().map(argument).collect(),
            ignores_results,
            caller_has_frame: body.has_frames(),
            bytes: size::call_with_constants(env, body, call)
                + if ignores_results { results } else { 0 },
        }
    };
    body.numbered_calls()
        .filter(|&(_, _, callee, _)| has_body(callee))
        .map(site)
        .collect()
}
