//! Records the inliner's decisions, for the report and the tuner.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::policy::{Judgement, Phase};
use crate::ir::Func;
use crate::module::FuncNames;
use crate::report::{Decision, InputSite, Reason, Report};

/// Maps the offset of each direct call in the input to its caller, its callee, and its ordinal
/// among that caller's calls to that callee.
pub type InputCalls = FxHashMap<u32, (Func, Func, u32)>;

/// A decision in brief, for the tuner.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub caller: Func,
    pub callee: Func,
    /// The input offset of the original call.
    pub loc: u32,
    pub reason: Reason,
    pub growth: f64,
    pub freed: f64,
}

impl From<&Judgement> for Verdict {
    fn from(judgement: &Judgement) -> Self {
        Self {
            caller: judgement.site.caller,
            callee: judgement.site.callee,
            loc: judgement.site.loc,
            reason: judgement.reason,
            growth: judgement.growth() as f64,
            freed: judgement.freed,
        }
    }
}

pub struct Record<'a> {
    names: &'a FuncNames<'a>,
    /// `None` unless the report is to list the decisions.
    input_calls: Option<&'a InputCalls>,
    decisions: Vec<Decision>,
    /// How many forced calls the latest round that obeyed forcing refused, by callee and reason.
    refused: BTreeMap<(Func, Reason), usize>,
    rounds: u32,
    /// How many calls have been given a sequence number for `bisect`.
    numbered: u32,
    pub inlined: usize,
    /// `None` unless the tuner has asked for them.
    pub verdicts: Option<Vec<Verdict>>,
}

impl<'a> Record<'a> {
    pub fn new(names: &'a FuncNames<'a>, input_calls: Option<&'a InputCalls>) -> Self {
        Self {
            names,
            input_calls,
            decisions: Vec::new(),
            refused: BTreeMap::new(),
            rounds: 0,
            numbered: 0,
            inlined: 0,
            verdicts: None,
        }
    }

    pub fn begin_round(&mut self, phase: Phase<'_>) {
        self.rounds += 1;
        if phase.obeys_forcing {
            self.refused.clear();
        }
    }

    /// Numbers a call that is about to be inlined, and refuses it if it is past `bisect`.
    pub fn admit(&mut self, phase: Phase<'_>, judgement: &mut Judgement) {
        if judgement.reason.inlines() {
            self.numbered += 1;
            judgement.number = Some(self.numbered);
            if phase
                .settings
                .bisect
                .is_some_and(|allowed| self.numbered > allowed)
            {
                judgement.reason = Reason::Bisected;
            }
        }
    }

    /// Records a final decision.
    pub fn add(&mut self, phase: Phase<'_>, judgement: &Judgement) {
        let Judgement { site, reason, .. } = judgement;
        if *reason == Reason::Settled {
            return;
        }
        self.inlined += usize::from(reason.inlines());
        if !reason.inlines() && phase.forces(site) && *reason != Reason::Bisected {
            *self.refused.entry((site.callee, *reason)).or_default() += 1;
        }
        if let Some(verdicts) = &mut self.verdicts {
            verdicts.push(judgement.into());
        }
        let Some(input_calls) = self.input_calls else {
            return;
        };
        let origin = input_calls
            .get(&site.loc)
            .map(|&(caller, callee, site)| InputSite {
                caller: self.names.display(caller),
                callee: self.names.display(callee),
                caller_index: caller.0,
                callee_index: callee.0,
                site,
            });
        self.decisions.push(Decision {
            caller: self.names.display(site.caller),
            callee: self.names.display(site.callee),
            site: site.ordinal,
            round: self.rounds,
            inlined: reason.inlines(),
            reason: *reason,
            in_loop: site.in_loop,
            tried: judgement.trial.is_some(),
            growth: judgement.growth() as f64 - judgement.freed,
            freed: judgement.freed,
            penalty: judgement.penalty,
            benefit: judgement.benefit,
            frequency: site.frequency,
            threshold: judgement.threshold,
            removed: judgement
                .trial
                .map(|trial| trial.removed)
                .unwrap_or_default(),
            toplevel: judgement.is_toplevel,
            pass: phase.stage,
            pass_round: phase.round,
            number: judgement.number,
            origin,
            functions: Some((site.caller.0, site.callee.0)),
        });
    }

    pub fn finish(self, report: &mut Report) {
        const MAX_WARNINGS: usize = 10;
        report.calls_inlined = self.inlined;
        report.decisions = self.decisions;
        for (&(callee, reason), &count) in self.refused.iter().take(MAX_WARNINGS) {
            let calls = if count == 1 {
                "a forced call".to_owned()
            } else {
                format!("{count} forced calls")
            };
            report.warnings.push(format!(
                "{calls} to `{}` could not be inlined: {reason}",
                self.names.display(callee)
            ));
        }
        if let Some(more @ 1..) = self.refused.len().checked_sub(MAX_WARNINGS) {
            report.warnings.push(format!(
                "forced calls could not be inlined in {more} more cases"
            ));
        }
    }
}
