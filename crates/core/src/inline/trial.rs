//! Trial inlining: specializes a copy of the callee for the constant arguments, simplifies and
//! encodes it, and measures the result.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::params::{ParamUse, decisive_params, param_uses, passing_cost};
use super::site::{Argument, Site};
use crate::frame;
use crate::ir::{Body, Env, Func, Op, Preds, Steer, Value, size};
use crate::lower::{Code, lower};
use crate::program::{Function, Program};
use crate::report::Counts;
use crate::simplify::{Copied, Plan, simplify_with};

/// The outcome for one site.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trial {
    /// Bytes of the copy minus bytes of the call.
    pub growth: i64,
    /// The operations that inlining removes, including the call itself.
    pub removed: Counts,
    /// How many calls, and below how many loops, inlining adds to the caller.
    pub calls: u32,
    pub loops: u32,
    /// Locals that the copy needs beyond its arguments.
    pub locals: u32,
    pub has_constant_result: bool,
    /// How many values the copy created: the measure that a trial's limit applies to.
    pub values: usize,
}

/// A copy with at most this many values counts as a wrapper, and the calls in it get trials too.
const MAX_WRAPPER_VALUES: usize = 24;
/// The limit, in values, for the trial of a call inside a wrapper.
const INNER_LIMIT: usize = 24;
/// With a profile, an access to the caller's frame counts as often as it runs, up to this. One in a
/// long loop often stays.
const MAX_RUNS_PER_ACCESS: u32 = 4;
/// How many nested wrappers a trial looks through.
pub const MAX_INNER_LEVELS: u32 = 2;

/// A specialized copy of the callee, shared by the sites that have the same constant arguments and
/// the same use of the results.
#[derive(Clone)]
struct Copy {
    /// Here `growth` is the size of the copy alone, assuming that every argument is in a local.
    trial: Trial,
    params: SmallVec<[ParamUse; 4]>,
    /// Like `trial`, but with a wrapper's inner calls also inlined where that pays.
    looked_through: Trial,
    has_frame: bool,
}

/// What a trial needs of a call.
#[derive(Clone)]
struct Call {
    callee: Func,
    args: SmallVec<[Argument; 4]>,
    ignores_results: bool,
    caller_has_frame: bool,
    bytes: u32,
}

type Known = (SmallVec<[Option<Op>; 4]>, bool);

/// The cache of one callee's copies. `Err` holds the limit at which a copy was abandoned.
#[derive(Clone, Default)]
pub struct Copies(FxHashMap<Known, Result<Copy, usize>>);

/// The trials of one callee.
pub struct Trials<'a> {
    program: &'a Program,
    callee: &'a Function,
    pub copies: Copies,
    decisive: OnceCell<Vec<bool>>,
    /// How many wrappers the trial has looked through to reach this callee.
    level: u32,
}

impl<'a> Trials<'a> {
    pub fn new(program: &'a Program, callee: &'a Function, copies: Copies) -> Self {
        Self {
            program,
            callee,
            copies,
            decisive: OnceCell::new(),
            level: 0,
        }
    }

    /// Measures inlining at `site`. `None` if the copy has more than `limit` values. The result
    /// does not depend on earlier trials.
    ///
    /// With `look_through`, a wrapper is also credited for inlining those inner calls that the
    /// site's constants make no larger than the call.
    pub fn run(&mut self, site: &Site, limit: usize, look_through: bool) -> Option<Trial> {
        let call = Call {
            callee: site.callee,
            args: site.args.clone(),
            ignores_results: site.ignores_results,
            caller_has_frame: site.caller_has_frame,
            bytes: site.bytes,
        };
        self.try_call(&call, limit, look_through)
    }

    fn try_call(&mut self, call: &Call, limit: usize, look_through: bool) -> Option<Trial> {
        let constant = |arg: &Argument| match *arg {
            Argument::Constant(op) => Some(op),
            _ => None,
        };
        let known: Known = (
            call.args.iter().map(constant).collect(),
            call.ignores_results,
        );
        if (self.copies.0.get(&known))
            .is_none_or(|copy| copy.as_ref().is_err_and(|&tried| tried < limit))
        {
            let copy = self.copy(call.callee, &known, limit).ok_or(limit);
            self.copies.0.insert(known.clone(), copy);
        }
        let copy = self.copies.0[&known]
            .as_ref()
            .ok()
            .filter(|copy| copy.trial.values <= limit)?;
        let mut trial = if look_through {
            copy.looked_through
        } else {
            copy.trial
        };
        trial.growth -= i64::from(call.bytes);
        for (&arg, &param) in call.args.iter().zip(&copy.params) {
            trial.growth += passing_cost(arg, param);
            if arg == Argument::Slot {
                trial.removed.allocs += match self.program.is_profiled {
                    true => {
                        (param.access_runs.round() as u32).min(param.accesses * MAX_RUNS_PER_ACCESS)
                    }
                    false => param.accesses,
                };
            }
        }
        if copy.has_frame && call.caller_has_frame {
            trial.growth -= i64::from(frame::PROLOGUE_BYTES);
            trial.removed.allocs += 1;
        }
        Some(trial)
    }

    /// Adds to a wrapper's trial what inlining one of its calls would gain.
    fn credit(&self, trial: &mut Trial, inner: &Call) {
        // A stale function has changed since it was encoded, so its size is unknown.
        let Some(callee) = self.program.funcs[inner.callee]
            .as_ref()
            .filter(|it| !it.is_stale)
        else {
            return;
        };
        let mut trials = Trials {
            level: self.level + 1,
            ..Trials::new(self.program, callee, Copies::default())
        };
        if let Some(gain) = trials
            .try_call(inner, INNER_LIMIT, true)
            .filter(|it| it.growth <= 0 && it.calls + it.loops == 0)
        {
            trial.growth += gain.growth;
            trial.removed = trial.removed.plus(gain.removed);
            trial.calls -= 1;
        }
    }

    fn copy(&self, func: Func, (known_params, drop_results): &Known, limit: usize) -> Option<Copy> {
        let (env, Function { body, code, .. }) = (&self.program.env, self.callee);
        if !drop_results && known_params.iter().all(Option::is_none) {
            // Nothing to specialize: measure the callee as it is.
            let values = body.blocks.values().map(|block| block.insts.len()).sum();
            return (values <= limit).then(|| self.measure(body, code, Counts::default(), values));
        }
        if !self.may_shrink_to(known_params, limit) {
            return None;
        }
        let plan = Plan {
            known_params,
            drop_results: *drop_results,
            limit: Some(limit),
            ..Plan::default()
        };
        let Copied {
            body,
            visited,
            values,
        } = simplify_with(env, body, &plan)?;
        let results = if *drop_results {
            &[]
        } else {
            &env.signature(func).results[..]
        };
        let mut copy = self.measure(&body, &lower(env, &body, results), visited, values);
        if values <= MAX_WRAPPER_VALUES && self.level < MAX_INNER_LEVELS {
            for inner in inner_calls(env, &self.callee.body, code, &body) {
                self.credit(&mut copy.looked_through, &inner);
            }
        }
        Some(copy)
    }

    /// A quick filter: a callee far above the limit can shrink enough only if a constant argument
    /// feeds a branch or the result.
    fn may_shrink_to(&self, known_params: &[Option<Op>], limit: usize) -> bool {
        let body = &self.callee.body;
        let mut decisive = known_params
            .iter()
            .zip(self.decisive.get_or_init(|| decisive_params(body)));
        body.insts.len() * 2 / 3 <= limit
            || decisive.any(|(known, &decides)| known.is_some() && decides)
    }

    fn measure(&self, body: &Body, code: &Code, visited: Counts, values: usize) -> Copy {
        let terminators = body.blocks.keys().map(|block| body.terminator(block));
        let returns: Vec<Value> = terminators
            .filter(|&it| matches!(body[it].op, Op::Return | Op::TailCall(_)))
            .collect();
        let preds = Preds::new(body);
        let left = Counts::of(&self.program.env, body);
        let mut removed = visited.minus(left);
        removed.calls += 1;
        // Once inlined, each early `return` becomes a longer `br` out of a new `block`.
        let rejoining = if returns.len() > 1 {
            returns.len() as u32 + 1
        } else {
            0
        };
        let framing = code.locals_size + 1;
        let trial = Trial {
            growth: i64::from(code.size + rejoining - framing),
            removed,
            calls: left.calls,
            loops: body
                .blocks
                .keys()
                .filter(|&block| preds.is_loop_header(block))
                .count() as u32,
            locals: code.locals - body.params().len() as u32,
            has_constant_result: matches!(returns[..], [exit] if body[exit].op == Op::Return
                && matches!(body.args(exit), &[result] if body[result].op.is_constant())),
            values,
        };
        Copy {
            trial,
            looked_through: trial,
            params: param_uses(body),
            has_frame: body.has_frames(),
        }
    }
}

/// The calls in the specialized `body` that have more constant arguments than in `callee`.
fn inner_calls(env: &Env, callee: &Body, code: &Code, body: &Body) -> Vec<Call> {
    let constants = |body: &Body, call: Value| {
        body.args(call)
            .iter()
            .filter(|&&arg| body[arg].op.is_constant())
            .count()
    };
    let knows_more = |call: Value| {
        let original = code
            .calls
            .iter()
            .find(|&&it| callee[it].loc == body[call].loc && callee[it].op == body[call].op);
        constants(body, call) > original.map_or(0, |&it| constants(callee, it))
    };
    let argument = |&arg: &Value| match body[arg].op {
        op if op.is_constant() => Argument::Constant(op),
        _ => Argument::Local,
    };
    let allowed = body
        .direct_calls()
        .filter(|&(_, call, _)| body[call].note.steer != Steer::Never && knows_more(call));
    let calls = allowed.map(|(_, call, callee)| Call {
        callee,
        args: body.args(call).iter().map(argument).collect(),
        ignores_results: false,
        caller_has_frame: body.has_frames(),
        bytes: size::call_with_constants(env, body, call),
    });
    calls.collect()
}
