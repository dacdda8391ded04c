//! Tries a call: copies the callee with what is known of the arguments, simplifies it, encodes it, and counts.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::site::{Argument, Site};
use crate::analysis::{Counts, Preds};
use crate::ir::{Block, Body, Env, Op, table};
use crate::lower::{Code, lower};
use crate::program::Function;
use crate::simplify::{Plan, simplify_with};

/// The outcome for one site.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trial {
    /// Bytes of the copy less bytes of the call.
    pub growth: i64,
    /// The call itself included.
    pub removed: Counts,
    /// Calls and loops that the copy brings along.
    pub calls: u32,
    pub loops: u32,
    /// Locals that the copy needs beyond its arguments.
    pub locals: u32,
    pub has_constant_result: bool,
    /// The work that the copy took, to be compared with a limit.
    pub values: usize,
}

/// A simplified copy, for all the sites that know the same.
struct Copy {
    /// Its growth is the copy's bytes, with every argument in a local.
    trial: Trial,
    params: SmallVec<[ParamUse; 4]>,
}

#[derive(Clone, Copy, Default)]
struct ParamUse {
    count: u32,
    /// Some use is in the entry block, where the argument can still be on the stack.
    is_early: bool,
    /// It starts a variable, so an argument that lives on must be copied.
    is_assigned: bool,
}

type Known = (SmallVec<[Option<Op>; 4]>, bool);

/// The trials of one callee.
pub struct Trials<'a> {
    env: &'a Env,
    callee: &'a Function,
    /// An error holds the limit at which the copy was given up.
    copies: FxHashMap<Known, Result<Copy, usize>>,
}

impl<'a> Trials<'a> {
    pub fn new(env: &'a Env, callee: &'a Function) -> Self {
        Self {
            env,
            callee,
            copies: FxHashMap::default(),
        }
    }

    /// `None` if the copy takes more than `limit` values. The answer does not depend on earlier trials.
    pub fn run(&mut self, site: &Site, limit: usize) -> Option<Trial> {
        let constant = |arg: &Argument| match *arg {
            Argument::Constant(op) => Some(op),
            _ => None,
        };
        let known: Known = (
            site.args.iter().map(constant).collect(),
            site.ignores_results,
        );
        if self
            .copies
            .get(&known)
            .is_none_or(|copy| copy.as_ref().is_err_and(|&tried| tried < limit))
        {
            let copy = self.copy(site, &known, limit).ok_or(limit);
            self.copies.insert(known.clone(), copy);
        }
        let copy = self.copies[&known]
            .as_ref()
            .ok()
            .filter(|copy| copy.trial.values <= limit)?;
        let passing: i64 = site
            .args
            .iter()
            .zip(&copy.params)
            .map(|(&arg, &param)| passing_cost(arg, param))
            .sum();
        Some(Trial {
            growth: copy.trial.growth + passing - i64::from(site.bytes),
            ..copy.trial
        })
    }

    fn copy(
        &self,
        site: &Site,
        (known_params, drop_results): &Known,
        limit: usize,
    ) -> Option<Copy> {
        let Function { body, code, .. } = self.callee;
        if !drop_results && known_params.iter().all(Option::is_none) {
            // The callee is its own copy.
            return (body.insts.len() <= limit)
                .then(|| self.measure(body, code, Counts::default(), body.insts.len()));
        }
        let plan = Plan {
            known_params,
            drop_results: *drop_results,
            limit: Some(limit),
            ..Plan::default()
        };
        let copied = simplify_with(self.env, body, &plan)?;
        let results = if *drop_results {
            &[]
        } else {
            &self.env.signature(site.callee).results[..]
        };
        let code = lower(self.env, &copied.body, results);
        Some(self.measure(&copied.body, &code, copied.visited, copied.values))
    }

    fn measure(&self, body: &Body, code: &Code, visited: Counts, values: usize) -> Copy {
        let mut uses = table(body.insts.len(), ParamUse::default());
        let mut returns = Vec::new();
        for (block, data) in body.blocks.iter() {
            body.for_each_use(block, |value| {
                let it: &mut ParamUse = &mut uses[value];
                it.count += 1;
                it.is_early |= block == Block::ENTRY;
            });
            data.edges
                .iter()
                .flat_map(|edge| &edge.args)
                .for_each(|&arg| uses[arg].is_assigned = true);
            if matches!(body.terminator_op(block), Op::Return | Op::TailCall(_)) {
                returns.push(body.terminator(block));
            }
        }
        let preds = Preds::new(body);
        let left = Counts::of(self.env, body);
        let mut removed = visited.minus(left);
        removed.calls += 1;
        // An early `return` becomes a longer `br`, out of a block that is not there yet.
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
            params: body.params().iter().map(|&param| uses[param]).collect(),
        }
    }
}

/// Bytes that it adds to bind an argument in the copy, rather than push it for a call.
fn passing_cost(arg: Argument, param: ParamUse) -> i64 {
    const LOCAL_ACCESS: i64 = 2;
    match arg {
        Argument::Constant(_) => 0,
        Argument::Local if param.is_assigned => 0,
        Argument::Local => -LOCAL_ACCESS,
        Argument::Temporary => match param {
            ParamUse { count: 0, .. }
            | ParamUse {
                count: 1,
                is_early: true,
                is_assigned: false,
            } => -LOCAL_ACCESS,
            ParamUse { is_early: true, .. } => 0,
            _ => LOCAL_ACCESS,
        },
    }
}
