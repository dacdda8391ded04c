//! Makes the same calls to both modules, session by session, and judges each step.
//!
//! A session is a fresh instance and a few calls. The module before optimizing goes first.

use anyhow::Result;
use wasmtime::{Module, Trap};

use crate::call::Call;
use crate::calls::{self, LONG_FUEL, Planner};
use crate::host::{self, Outcome};
use crate::judgement::{self, Judgement};
use crate::removed::Removed;
use crate::run::{Run, Side, Step};
use crate::subject::Subject;
use crate::{Difference, Options, Tally, Verdict};

pub struct Pair<'a> {
    subject: &'a Subject,
    after: &'a Module,
    options: &'a Options,
    /// What only `subject` has. If it is set, only plain calls are made.
    removed: Option<&'a Removed>,
}

/// The calls, and the steps of the module before optimizing: instantiation, then one for each call.
struct Session {
    calls: Vec<Call>,
    steps: Vec<Step>,
}

/// What the sessions so far have shown.
struct Findings<'a> {
    tally: &'a mut Tally,
    reached: Vec<bool>,
    /// Why finding no difference would be inconclusive.
    doubt: Option<String>,
}

impl<'a> Pair<'a> {
    pub fn compile(after: &[u8]) -> Result<Module> {
        Ok(Module::new(&host::engine(host::AMPLE_STACK)?, after)?)
    }

    pub fn new(
        subject: &'a Subject,
        after: &'a Module,
        options: &'a Options,
        removed: Option<&'a Removed>,
    ) -> Self {
        Self {
            subject,
            after,
            options,
            removed,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.removed.is_some()
    }

    pub fn explore(&self, tally: &mut Tally) -> Result<Verdict> {
        let mut findings = Findings::new(self.subject, tally);
        let difference = self.run_sessions(&mut findings)?;
        let is_any_reached = findings.reached.contains(&true);
        (findings.tally).add_blocks(&self.subject.blocks, |block| findings.reached[block]);
        Ok(match (difference, findings.doubt) {
            (Some(difference), _) => Verdict::Different(difference),
            (None, Some(doubt)) => Verdict::Inconclusive(doubt),
            (None, None) if is_any_reached || self.subject.blocks.is_empty() => Verdict::Same,
            (None, None) => Verdict::Inconclusive("no call could be compared".to_owned()),
        })
    }

    /// Gives `Same` unless these calls show a difference.
    pub fn replay(&self, calls: &[Call]) -> Result<Verdict> {
        if self.is_plain() && !calls::are_plain(calls) {
            return Ok(Verdict::Same);
        }
        let session = Session {
            steps: self.repeat(calls, Side::Before(None), |_, fuel| fuel)?,
            calls: calls.to_vec(),
        };
        let mut tally = Tally::default();
        let difference = self.check(&session, &mut Findings::new(self.subject, &mut tally))?;
        Ok(difference.map_or(Verdict::Same, Verdict::Different))
    }

    fn run_sessions(&self, findings: &mut Findings<'_>) -> Result<Option<Difference>> {
        let start = || Run::start(self.subject, Side::Before(None), self.start_fuel());
        let (mut run, step) = start()?;
        let mut planner = Planner::new(self.subject, run.targets(), self.options, self.is_plain());
        let has_started = matches!(step.outcome, Outcome::Returned(_));
        if !has_started && (step.is_exhausted() || self.subject.exports_functions()) {
            let outcome = &step.outcome;
            findings.doubt = Some(format!("with stub imports, its start ends in: {outcome}"));
        }
        let mut session = Session {
            calls: Vec::new(),
            steps: vec![step],
        };
        loop {
            if let Some(difference) = self.check(&session, findings)? {
                return Ok(Some(difference));
            }
            if !planner.begin_session() {
                return Ok(None);
            }
            let (mut run, step) = start()?;
            (session.calls, session.steps) = (Vec::new(), vec![step]);
            while let Some(call) = planner.next_call() {
                let step = run.call(&call, call.fuel)?;
                planner.learn(&step);
                let goes_on = step.leaves_instance_usable();
                session.calls.push(call);
                session.steps.push(step);
                if !goes_on {
                    break;
                }
            }
        }
    }

    fn check(&self, session: &Session, findings: &mut Findings<'_>) -> Result<Option<Difference>> {
        let finished = session.steps.iter().take_while(|it| !it.is_exhausted());
        let finished = finished.count();
        findings.tally.exhausted += session.steps.len() - finished;
        if finished == 0 {
            return Ok(None);
        }
        let calls = &session.calls[..finished - 1];
        let after = self.repeat(calls, Side::After(self.after), |index, _| {
            ample(session.steps[index].fuel)
        })?;
        let mut variants = Vec::new();
        for (index, (before, after)) in session.steps.iter().zip(&after).enumerate() {
            let calls_so_far = || session.calls[..index].to_vec();
            match self.judge(session, calls, index, after, &mut variants)? {
                Judgement::Different(_) if after.is_exhausted() => {
                    let place = calls_so_far().pop();
                    findings.doubt.get_or_insert(format!(
                        "only the optimized module runs {} in {}",
                        after.outcome,
                        place.map_or("its start".to_owned(), |call| call.to_string())
                    ));
                    findings.tally.exhausted += 1;
                    break;
                }
                Judgement::Same => {}
                Judgement::SameOutcome => findings.tally.by_outcome += usize::from(index > 0),
                Judgement::Unsettled => {
                    findings.tally.unsettled += 1;
                    break;
                }
                Judgement::Different(what) if index == 0 => {
                    return Ok(Some(Difference::new(
                        Vec::new(),
                        format!("on starting, {what}"),
                    )));
                }
                Judgement::Different(what) => {
                    return Ok(Some(Difference::new(calls_so_far(), what)));
                }
            }
            findings.add_step(before, index > 0);
        }
        Ok(None)
    }

    /// Judges one step, running more variants only while it still looks different. Their steps are
    /// cached in `variants`.
    fn judge(
        &self,
        session: &Session,
        calls: &[Call],
        index: usize,
        after: &Step,
        variants: &mut Vec<Vec<Step>>,
    ) -> Result<Judgement> {
        let stack = self.subject.stack.as_ref();
        if calls[..index]
            .last()
            .is_some_and(|it| self.names_removed_entry(it, after))
        {
            return Ok(Judgement::Unsettled);
        }
        loop {
            let history = &session.steps[..=index];
            let judgement = Judgement::of(history, after, stack, self.removed, variants);
            let (Judgement::Different(_), Some(stack)) = (&judgement, stack) else {
                return Ok(judgement);
            };
            let depth = session.steps[calls.len()].readings.depth;
            let Some(next) = judgement::next_variants(variants.len(), stack, depth) else {
                return Ok(judgement);
            };
            let run = |variant| self.repeat(calls, Side::Before(Some(variant)), |_, it| ample(it));
            *variants = next.into_iter().map(run).collect::<Result<_>>()?;
        }
    }

    /// Replays `calls` on a fresh instance, stopping after a step that does not return. `fuel`
    /// gives each step's fuel from its index and its usual fuel.
    fn repeat(
        &self,
        calls: &[Call],
        side: Side<'_>,
        fuel: impl Fn(usize, u64) -> u64,
    ) -> Result<Vec<Step>> {
        let (mut run, step) = Run::start(self.subject, side, fuel(0, self.start_fuel()))?;
        let mut steps = vec![step];
        for call in calls {
            if !matches!(steps[steps.len() - 1].outcome, Outcome::Returned(_)) {
                break;
            }
            steps.push(run.call(call, fuel(steps.len(), call.fuel))?);
        }
        Ok(steps)
    }

    /// Whether a call may have trapped since its argument was taken for a function pointer.
    fn names_removed_entry(&self, call: &Call, after: &Step) -> bool {
        let mut numbers = call.args.iter().filter_map(|it| it.parse().ok());
        let null_call = Trap::IndirectCallToNull.to_string();
        matches!(&after.outcome, Outcome::Trapped(why) if null_call.ends_with(why))
            && numbers.any(|index| self.removed.is_some_and(|it| it.has_entry(index)))
    }

    fn start_fuel(&self) -> u64 {
        self.options.fuel.map_or(LONG_FUEL, u64::from)
    }
}

/// A generous allowance for a run that should take about `fuel`.
fn ample(fuel: u64) -> u64 {
    fuel.saturating_mul(10).saturating_add(10_000_000)
}

impl<'a> Findings<'a> {
    fn new(subject: &Subject, tally: &'a mut Tally) -> Self {
        Self {
            tally,
            reached: vec![false; subject.blocks.len()],
            doubt: None,
        }
    }

    fn add_step(&mut self, step: &Step, is_call: bool) {
        for &block in &step.readings.blocks {
            self.reached[block as usize] = true;
        }
        if is_call {
            self.tally.calls += 1;
            self.tally.traps += usize::from(!matches!(step.outcome, Outcome::Returned(_)));
        }
    }
}
