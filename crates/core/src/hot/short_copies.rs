//! Sends `memory.copy` instructions of unknown length through a function that copies short lengths
//! itself.
//!
//! Most hot copies are of a few bytes, for which an engine's call into its runtime takes far longer
//! than the copying.

use crate::ir::{
    Access, Body, Bulk, Callee, Frame, Func, IntOp, Op, Steer, Type, Value, Writer, trace,
};
use crate::program::{Function, Program};
use crate::simplify::simplify;

/// The widths of the accesses. Four of one width cover any length below four times that.
const WIDTHS: [u32; 3] = [8, 4, 1];
/// A little more than the function's size.
pub const HELPER_BYTES: u32 = 310;

pub struct Site {
    func: Func,
    inst: Value,
    pub runs: f64,
}

/// The copies of unknown length that ran.
pub fn sites(program: &Program) -> Vec<Site> {
    let mut sites = Vec::new();
    if program.env.memory.shared || program.env.memory.is_64 {
        return sites;
    }
    for (func, Function { body, entries, .. }) in program.defined() {
        for (block, inst) in body.all_insts() {
            let runs = entries.now * f64::from(body[block].runs);
            if program.env.bulk(body[inst].op) == Some(Bulk::Copy)
                && body.bits(body.args(inst)[2]).is_none()
                && !body[inst].note.is_guarded
                && runs > 0.0
            {
                sites.push(Site { func, inst, runs });
            }
        }
    }
    sites
}

/// Debug info shows the function's instructions at its call, as it does for outlined code.
pub fn add_helper(program: &mut Program, example: &Site) -> Func {
    let host = &program[example.func].body;
    let copy = &host[example.inst];
    let mut body = simplify(&program.env, &build(copy.op));
    (body.insts.values_mut()).for_each(|it| it.loc = copy.loc);
    trace::merge_outlined(&mut body, host);
    let func = program.add(body.clone(), Vec::new());
    // Its callers need its summary at once: they must know that it uses no stack.
    program.install_plain(func, body);
    program[func].is_stale = true;
    func
}

pub fn redirect(program: &mut Program, sites: &[Site], helper: Func) {
    for &Site { func, inst, .. } in sites {
        let is_forbidden = program.env.funcs[func].steer == Steer::Never;
        let function = &mut program[func];
        function.body[inst].op = Op::Call(Callee::Direct(helper), Frame::ANY);
        // No glob can name the helper, so a `never` on the caller covers it: `*` then inlines nothing.
        if is_forbidden {
            function.body[inst].note.steer = Steer::Never;
        }
        function.code.calls.push(inst);
        function.is_stale = true;
    }
}

fn with(out: &mut Writer, op: IntOp, value: Value, constant: u32) -> Value {
    let constant = out.int(value, constant.into());
    out.compute(op, value, constant)
}

fn build(copy: Op) -> Body {
    use IntOp::*;
    let mut out = Writer::new(&[Type::I32; 3], &[]);
    let [target, source, length] = [0, 1, 2].map(|index| out.param(index));
    // An empty copy only checks its bounds. In the upper half of the addresses, a sum might wrap.
    let last = with(&mut out, Sub, length, 1);
    let is_unfit = with(&mut out, GeU, last, 4 * WIDTHS[0] - 1);
    let either = out.compute(Or, target, source);
    let is_high = with(&mut out, ShrU, either, 31);
    let is_unfit = out.compute(Or, is_unfit, is_high);
    out.leave_if(is_unfit, |out| {
        let inst = out.run(copy, &[target, source, length]);
        out.body[inst].note.is_guarded = true;
        out.run(Op::Return, &[]);
    });
    for pair in WIDTHS.windows(2) {
        let fits = with(&mut out, GeU, length, 4 * pair[1]);
        out.leave_if(fits, |out| copy_by(out, pair[0]));
    }
    copy_by(&mut out, 1);
    out.finish().1
}

/// Copies from `width` to `4 * width - 1` bytes with accesses that overlap, and returns. All loads
/// come first, since the ranges may overlap too. The highest store comes next, so that a trap leaves
/// nothing written.
fn copy_by(out: &mut Writer, width: u32) {
    let [target, source, length] = [0, 1, 2].map(|index| out.param(index));
    let access = Access::load(Type::I64, width, 0);
    let highest = with(out, IntOp::Sub, length, width);
    let half = with(out, IntOp::ShrU, length, 1);
    let mut offsets = vec![highest, half, out.int(length, 0)];
    if width > 1 {
        offsets[1] = with(out, IntOp::And, half, width);
        offsets.push(out.compute(IntOp::Sub, highest, offsets[1]));
    }
    let load = |&offset: &Value| {
        let from = out.compute(IntOp::Add, source, offset);
        out.value(Op::Load(access), &[from], access.ty())
    };
    let values: Vec<Value> = offsets.iter().map(load).collect();
    for (offset, value) in offsets.into_iter().zip(values) {
        let to = out.compute(IntOp::Add, target, offset);
        out.run(Op::Store(access.as_store()), &[to, value]);
    }
    out.run(Op::Return, &[]);
}
