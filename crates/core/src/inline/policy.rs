//! Decides which calls to inline. It reads counts and settings, gives reasons, and edits nothing.
//!
//! ```text
//! inline if growth - freed + penalties - benefit <= threshold
//! ```

use inline_opt_config::Settings;

use super::site::Site;
use super::trial::{MAX_INNER_LEVELS, Trial, Trials};
use crate::ir::{Func, Steer};
use crate::program::Program;
use crate::report::{Reason, Stage};

/// Inlining a callee with more locals than this into a recursive caller would use too much native
/// stack.
const MAX_LOCALS_IN_RECURSION: u32 = 12;
/// With a profile, inlining for size may fill only this part of `max-function-size` in a function
/// that ran. That leaves room for its hot calls, and engines allocate registers badly in huge
/// functions.
const BASELINE_SIZE_DIVISOR: i64 = 4;
/// When setting a trial's work limit, assume that it can remove this many operations or branches.
const PRESUMED_REMOVED: f64 = 16.0;
/// A trial's limit is derived from bytes but counts values. This slack allows for values that turn
/// out to be dead.
const SPARE_VALUES: f64 = 12.0;
/// What code usually takes, at least.
const BYTES_PER_VALUE: f64 = 3.0;

/// The parameters of one inlining round.
#[derive(Clone, Copy)]
pub struct Phase<'a> {
    pub stage: Stage,
    pub settings: &'a Settings,
    /// The round's index within its stage, from 0.
    pub round: u32,
    /// Skip calls in loops: they were already judged, in a way that must not depend on other
    /// callers.
    pub skips_loops: bool,
    pub obeys_forcing: bool,
    /// The stage's regular rounds are done; only forced calls are still inlined.
    pub only_forced: bool,
}

impl<'a> Phase<'a> {
    pub fn new(stage: Stage, settings: &'a Settings) -> Self {
        Self {
            stage,
            settings,
            round: 0,
            skips_loops: false,
            obeys_forcing: true,
            only_forced: false,
        }
    }

    pub fn forces(self, site: &Site) -> bool {
        self.obeys_forcing && matches!(site.note.steer, Steer::Always { .. })
    }

    /// Whether call sites are credited with the bytes freed by deleting a fully inlined callee.
    fn counts_freed(self) -> bool {
        matches!(self.stage, Stage::Size | Stage::Baseline)
    }

    /// Whether another round will judge the calls that this one's inlining exposes.
    pub(super) fn has_next_round(self) -> bool {
        self.settings.converge || self.round.saturating_add(1) < self.settings.rounds
    }
}

/// The decision on one call site, with the numbers behind it.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub site: Site,
    pub reason: Reason,
    /// `None` if no trial was run, or the trial exceeded its limit.
    pub trial: Option<Trial>,
    /// This site's share of the bytes freed by deleting the callee.
    pub freed: f64,
    pub penalty: f64,
    pub benefit: f64,
    pub threshold: f64,
    pub is_toplevel: bool,
    callee_size: u32,
    /// The inlining depth that results from inlining this call.
    pub depth: u32,
    /// Its sequence number among inlined calls, which `bisect` compares with its limit.
    pub number: Option<u32>,
}

impl Judgement {
    /// How far the net cost is above the threshold, not counting freed bytes.
    fn excess(&self) -> Option<f64> {
        Some(self.trial?.growth as f64 + self.penalty - self.benefit - self.threshold)
    }

    pub fn growth(&self) -> i64 {
        let untried = i64::from(self.callee_size) - i64::from(self.site.bytes);
        self.trial.map_or(untried, |trial| trial.growth)
    }
}

/// What the policy knows of a site's surroundings.
#[derive(Clone, Copy)]
pub struct Context {
    pub closes_cycle: bool,
    pub caller_is_recursive: bool,
    pub caller_runs_once: bool,
}

pub struct Policy<'a> {
    pub phase: Phase<'a>,
    pub program: &'a Program,
}

impl Policy<'_> {
    /// Judges all the call sites of one callee. Forcing is applied last, so that a forced site does
    /// not help the others earn the credit for deleting the callee.
    pub fn judge(&self, trials: &mut Trials<'_>, sites: Vec<(Site, Context)>) -> Vec<Judgement> {
        let Some(callee) = sites.first().map(|(site, _)| &self.program[site.callee]) else {
            return Vec::new();
        };
        let can_die = self.phase.counts_freed()
            && !callee.is_pinned
            && sites
                .iter()
                .all(|(site, context)| self.obstacle(site, *context).is_none());
        let freed = f64::from(callee.code.footprint());
        // The bytes freed by deleting the callee, less the excess of the too-costly sites so far.
        // `None` once the callee is known to survive.
        let mut credit = can_die.then_some(freed);
        let mut judgements = Vec::with_capacity(sites.len());
        // Copies of several sites can pay only if they are small on average, so each trial gets an
        // even share. One that needs more has its turn once the other sites are inlined.
        let share = match sites.len() {
            1 => freed,
            count => freed / count as f64 / BYTES_PER_VALUE,
        };
        for (site, context) in sites {
            let allowance = credit.map_or(0.0, |left| left.min(share));
            let judgement = self.judge_alone(trials, site, context, allowance);
            credit = match judgement.reason {
                Reason::Worthwhile => credit,
                Reason::TooCostly => credit
                    .zip(judgement.excess())
                    .map(|(left, excess)| left - excess)
                    .filter(|&left| left >= 0.0),
                _ => None,
            };
            judgements.push(judgement);
        }
        if let Some(left) = credit {
            for judgement in judgements
                .iter_mut()
                .filter(|it| it.reason == Reason::TooCostly)
            {
                judgement.freed = freed * judgement.excess().unwrap_or(0.0) / (freed - left);
                judgement.reason = Reason::LastCall;
            }
        }
        for judgement in judgements
            .iter_mut()
            .filter(|it| self.phase.forces(&it.site) && it.reason.yields_to_forcing())
        {
            judgement.trial = judgement
                .trial
                .or_else(|| trials.run(&judgement.site, usize::MAX, false));
            judgement.reason = Reason::Forced;
        }
        judgements
    }

    /// The limit, if any, that inlining would exceed in a caller of `size` bytes.
    pub fn limit(&self, caller: Func, trial: Trial, size: i64) -> Option<Reason> {
        let settings = self.phase.settings;
        let mut max_size = i64::from(settings.max_function_size);
        if self.phase.stage == Stage::Baseline
            && self.program[caller].body.has_hot_code()
            && self.program.is_profiled
        {
            max_size /= BASELINE_SIZE_DIVISOR;
        }
        if trial.growth > 0 && size + trial.growth > max_size {
            return Some(Reason::MaxFunctionSize);
        }
        (trial.locals > settings.max_locals).then_some(Reason::MaxLocals)
    }

    /// With a profile the gain is certain, so the copy may match the caller's own locals. Functions
    /// that only might recurse, through a table, would otherwise keep their hottest calls.
    fn max_locals_in_recursion(&self, site: &Site) -> u32 {
        match self.phase.stage == Stage::Budget && self.program.is_profiled {
            true => MAX_LOCALS_IN_RECURSION.max(self.program[site.caller].code.locals),
            false => MAX_LOCALS_IN_RECURSION,
        }
    }

    fn depth(&self, site: &Site) -> u32 {
        u32::from(site.note.depth) + self.program[site.callee].origin.depth + 1
    }

    /// Why a site can't be inlined whatever its trial says.
    fn obstacle(&self, site: &Site, context: Context) -> Option<Reason> {
        match () {
            _ if (self.phase.only_forced || (self.phase.skips_loops && site.in_loop))
                && !self.phase.forces(site) =>
            {
                Some(Reason::Settled)
            }
            _ if site.note.steer == Steer::Never => Some(Reason::Forbidden),
            _ if context.closes_cycle => Some(Reason::Recursive),
            _ if self.depth(site) > self.phase.settings.max_depth.min(u8::MAX.into()) => {
                Some(Reason::MaxDepth)
            }
            _ if self.phase.only_forced || (self.phase.skips_loops && site.in_loop) => {
                Some(Reason::Settled)
            }
            _ => None,
        }
    }

    /// Judges one site as if the callee survives. `credit` only raises the trial's work limit.
    fn judge_alone(
        &self,
        trials: &mut Trials<'_>,
        site: Site,
        context: Context,
        credit: f64,
    ) -> Judgement {
        let (settings, round) = (self.phase.settings, self.phase.round);
        let is_toplevel = context.caller_runs_once && !site.in_loop;
        let threshold = if is_toplevel {
            &settings.toplevel_threshold
        } else {
            &settings.threshold
        }
        .at(round);
        let lifting = if is_toplevel && site.is_unconditional {
            settings.lifting_benefit.at(round)
        } else {
            0.0
        };
        let obstacle = self.obstacle(&site, context);
        let mut judgement = Judgement {
            callee_size: self.program[site.callee].code.size,
            is_toplevel,
            depth: self.depth(&site),
            number: None,
            site,
            reason: Reason::TooLarge,
            trial: None,
            freed: 0.0,
            penalty: 0.0,
            benefit: 0.0,
            threshold,
        };
        if let Some(reason) = obstacle {
            return Judgement {
                reason,
                ..judgement
            };
        }

        let site = &judgement.site;
        let [call, alloc, indirect, prim, branch] = [
            &settings.call_penalty,
            &settings.alloc_cost,
            &settings.indirect_cost,
            &settings.prim_cost,
            &settings.branch_cost,
        ]
        .map(|it| it.at(round));
        let presumed = site.frequency
            * (call + alloc + indirect + PRESUMED_REMOVED * prim.max(branch))
            + lifting;
        let limit = f64::from(site.bytes)
            + threshold
            + presumed
            + credit
            + SPARE_VALUES
            + 2.0 * site.args.len() as f64;
        let look_through =
            self.phase.has_next_round() && judgement.depth + MAX_INNER_LEVELS <= settings.max_depth;
        let Some(trial) = trials.run(
            site,
            limit.clamp(0.0, u32::MAX.into()) as usize,
            look_through,
        ) else {
            return judgement;
        };
        let removed = trial.removed;
        let worth = f64::from(removed.calls) * call
            + f64::from(removed.allocs) * alloc
            + f64::from(removed.prims) * prim
            + f64::from(removed.branches) * branch
            + f64::from(removed.indirect) * indirect;
        judgement.benefit = worth * site.frequency
            + if trial.has_constant_result {
                lifting
            } else {
                0.0
            };
        judgement.penalty = f64::from(trial.calls) * call
            + f64::from(trial.loops) * settings.loop_penalty.at(round);
        judgement.trial = Some(trial);
        let size = self.program[site.caller].code.size.into();
        judgement.reason = match self.limit(site.caller, trial, size) {
            Some(limit) => limit,
            None if context.caller_is_recursive
                && !site.in_loop
                && trial.locals > self.max_locals_in_recursion(site) =>
            {
                Reason::DeepFrame
            }
            None if judgement.excess() <= Some(0.0) => Reason::Worthwhile,
            None => Reason::TooCostly,
        };
        judgement
    }
}
