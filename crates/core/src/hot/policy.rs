//! Decides which blocks count as hot, and which of their loops, calls, switches, tails and copies to edit.

use inline_opt_config::Settings;

use super::guard::{Guard, guards, insert_guards};
use super::peel::{Peel, peel_cases, peels};
use super::short_copies::{self, HELPER_BYTES};
use super::tails::{Tail, duplicate_tails, tails};
use super::trips::{CountedLoop, counted_loops};
use super::unroll::unroll;
use crate::ir::{Body, Func, Op, size};
use crate::program::{CallGraph, Finished, Program};
use crate::simplify::simplify;
use crate::support::parallel;

/// The size of a guard: the test, and the second call with its arguments.
const GUARD_BYTES: f64 = (6 * size::TYPICAL_INST) as f64;
/// What a short copy saves, in calls.
const SAVED_CALLS: f64 = 2.0;
/// Without a profile, the frequency from which a block is hot. In effect, this selects loops.
const ESTIMATED_HOT_RUNS: f64 = 2.0;
/// With no growth allowed, a block is hot if it runs this many times as often as the average one.
const HOT_OVER_MEAN: f64 = 10.0;
/// What stands in for an unlimited `max-growth`.
const MAX_GROWTH: f64 = 100.0;

/// The benefit that an edit must reach, and the bytes available.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub settings: &'a Settings,
    pub round: u32,
    /// The minimum benefit per byte, where benefits are multiplied by the function's entry count.
    /// With `None`, entry counts are ignored.
    pub price: Option<f64>,
    pub bytes: i64,
}

/// What the settings make each kind of operation worth in one round.
#[derive(Clone, Copy)]
struct Costs {
    call: f64,
    indirect: f64,
    branch: f64,
    alloc: f64,
    prim: f64,
}

impl Terms<'_> {
    fn costs(self) -> Costs {
        Costs {
            call: self.settings.call_penalty.at(self.round),
            indirect: self.settings.indirect_cost.at(self.round),
            branch: self.settings.branch_cost.at(self.round),
            alloc: self.settings.alloc_cost.at(self.round),
            prim: self.settings.prim_cost.at(self.round),
        }
    }
}

/// How often a block must run to be hot before any price is known. `mean` is the average of a
/// profile's counters. The more growth is allowed, the more blocks are hot.
pub fn hot_count(mean: f64, max_growth: Option<f64>) -> f64 {
    let growth = max_growth.unwrap_or(MAX_GROWTH).min(MAX_GROWTH);
    (HOT_OVER_MEAN * mean / (1.0 + growth)).max(2.0)
}

/// Requires that no function is stale. Returns whether any was changed.
pub fn optimize(program: &mut Program, graph: &CallGraph, terms: Terms<'_>) -> bool {
    let mut funcs: Vec<Func> = program.defined().map(|(func, _)| func).collect();
    funcs.sort_by(|&a, &b| program[b].entries.now.total_cmp(&program[a].entries.now));
    let (mut left, mut changed) = (terms.bytes, false);
    for batch in parallel::batches(funcs, |&func| program[func].rough_size()) {
        let edited = parallel::map_funcs(batch, |func| Some((func, edit(program, func, terms)?)));
        for (func, finished) in edited.into_iter().flatten() {
            let (old, new) = (&program[func].code, &finished.code);
            let growth = i64::from(new.footprint()) - i64::from(old.footprint());
            if growth <= left.max(0)
                && new.size <= terms.settings.max_function_size.max(old.size)
                && new.locals <= terms.settings.max_locals.max(old.locals)
            {
                left -= growth;
                changed |= new.bytes != old.bytes;
                program.install(func, finished, graph);
            }
        }
    }
    changed
}

/// Requires that no function is stale. `helper` is the function that an earlier call added. Returns
/// whether it changed any copy, and leaves those functions stale.
pub fn shorten_copies(program: &mut Program, helper: &mut Option<Func>, terms: Terms<'_>) -> bool {
    if !program.is_profiled {
        return false;
    }
    *helper = helper.filter(|&it| program.funcs[it].is_some());
    let sites = short_copies::sites(program);
    let runs: f64 = sites.iter().map(|it| it.runs).sum();
    let benefit = runs * SAVED_CALLS * terms.costs().call;
    let pays = i64::from(HELPER_BYTES) <= terms.bytes
        && benefit >= terms.price.unwrap_or(1.0) * f64::from(HELPER_BYTES);
    let Some(first) = sites.first().filter(|_| pays || helper.is_some()) else {
        return false;
    };
    // A call is no larger than a copy, so once the helper is paid for, every site may use it.
    let helper = *helper.get_or_insert_with(|| short_copies::add_helper(program, first));
    short_copies::redirect(program, &sites, helper);
    true
}

fn edit(program: &Program, func: Func, terms: Terms<'_>) -> Option<Finished> {
    let (env, old) = (&program.env, &program[func].body);
    // The block frequency at which a benefit of 1 per execution pays for one byte.
    let mut runs_per_byte = terms
        .price
        .map_or(1.0, |price| price / program[func].entries.now);
    let mut hot_runs = runs_per_byte.min(program.hot_count / program[func].entries.now);
    if !program.is_profiled {
        runs_per_byte = runs_per_byte.max(1.0);
        hot_runs = hot_runs.max(ESTIMATED_HOT_RUNS);
    }
    let hot_runs = hot_runs as f32;
    if !old.blocks.values().any(|it| it.runs >= hot_runs) {
        return None;
    }
    let mut body = old.clone();
    (body.hot_runs, body.may_grow) = (hot_runs, true);
    let costs = terms.costs();
    let pays = |(benefit, growth): (f64, f64)| benefit >= growth * runs_per_byte;

    let mut is_edited = false;
    let mut tidy = |body: &mut Body| {
        body.debug_verify(env, "editing hot code");
        (*body, is_edited) = (simplify(env, body), true);
    };
    let mut guards = guards(env, &body);
    guards.retain(|guard| pays(weigh_guard(&body, guard, costs)));
    let mut loops = counted_loops(&body);
    loops.retain(|it| pays(weigh_loop(&body, it, costs)));
    if !guards.is_empty() {
        insert_guards(env, &mut body, &guards);
        tidy(&mut body);
    } else if !loops.is_empty() {
        unroll(&mut body, &loops);
        tidy(&mut body);
    } else if gains_by_heat(program, old, &body) {
        tidy(&mut body);
    }
    // These rest on how often each edge is taken, which only a profile tells.
    if program.is_profiled {
        let mut peels = peels(env, &body);
        peels.retain(|it| pays(weigh_peel(&body, it, costs)));
        if !peels.is_empty() {
            peel_cases(&mut body, &peels);
            tidy(&mut body);
        }
        let tails = tails(&body, |it| pays(weigh_tail(it, costs)));
        if !tails.is_empty() {
            duplicate_tails(&mut body, &tails);
            tidy(&mut body);
        }
    }
    is_edited.then(|| Finished::new(env, func, body))
}

/// A peeled case saves an indirect jump, and every other case pays for one more branch.
fn weigh_peel(body: &Body, peel: &Peel, costs: Costs) -> (f64, f64) {
    let gain = f64::from(peel.share) * (costs.indirect + costs.branch) - costs.branch;
    (
        f64::from(body[peel.block].runs) * gain,
        f64::from(2 * size::TYPICAL_INST),
    )
}

fn weigh_tail(tail: &Tail, costs: Costs) -> (f64, f64) {
    (
        f64::from(tail.saved) * costs.branch,
        (tail.insts + 1) as f64 * f64::from(size::TYPICAL_INST),
    )
}

/// Whether a block has become hot that the simplifier or the lowering would now treat differently.
fn gains_by_heat(program: &Program, old: &Body, new: &Body) -> bool {
    let mut heated = new
        .all_insts()
        .filter(|&(block, _)| new.is_hot(block) && !old.grows_for_speed(block));
    heated.any(|(_, inst)| match new[inst].op {
        // Only measured probabilities justify reordering the arms.
        Op::Branch if program.is_profiled => true,
        op => new.has_frames() || program.env.bulk(op).is_some(),
    })
}

/// A guard's benefit per call of the function, and its cost in bytes.
fn weigh_guard(body: &Body, guard: &Guard, costs: Costs) -> (f64, f64) {
    let gain = f64::from(guard.share) * (costs.indirect + costs.call / 2.0);
    (
        f64::from(body[guard.block].runs) * (gain - costs.branch),
        GUARD_BYTES,
    )
}

/// The benefit and the cost in bytes of fully unrolling a loop. Values known in each iteration fold
/// away, and accesses to the frame slots that they index can be forwarded.
fn weigh_loop(body: &Body, counted: &CountedLoop, costs: Costs) -> (f64, f64) {
    let trip = &counted.trips[0];
    let (mut benefit, mut all, mut kept) = (0.0, 0.0, 0.0);
    for &block in &counted.blocks {
        for &inst in &body[block].insts {
            let first = body.args(inst).first().and_then(|arg| trip.get(arg));
            let is_slot = first
                .and_then(|it| it.base)
                .is_some_and(|it| body.is_frame_address(it));
            let worth = match body[inst].op {
                Op::Jump | Op::Frame(_) => continue,
                Op::Branch if first.is_some_and(|it| it.base.is_none()) => Some(costs.branch),
                Op::Load(_) | Op::Store(_) if is_slot => {
                    kept += 0.5;
                    Some(costs.alloc)
                }
                _ if trip.contains_key(&inst) => Some(costs.prim),
                _ => None,
            };
            all += 1.0;
            match worth {
                Some(worth) => benefit += worth * f64::from(body[block].runs),
                None => kept += 1.0,
            }
        }
    }
    (
        benefit,
        (kept * counted.trips.len() as f64 - all) * f64::from(size::TYPICAL_INST),
    )
}
