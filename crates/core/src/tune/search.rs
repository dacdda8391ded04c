//! Runs the optimizer for the search, and keeps the best result.

use super::choices::{Calls, Choices};
use super::{TuneHost, TuneStatus, Tuned};
use crate::pipeline::RunLog;
use crate::support::parallel;
use crate::{Error, Optimized, Options, Settings, host, pipeline};

/// Limits memory: runs are concurrent only while their inputs add up to less than this.
const MAX_BYTES_AT_ONCE: usize = 4 << 20;

/// A point in the search space.
#[derive(Clone)]
pub struct Point {
    /// Without tuned rules.
    pub settings: Settings,
    pub choices: Choices,
}

pub struct Outcome {
    pub point: Point,
    optimized: Optimized,
    pub log: RunLog,
    /// The size by the host's measure, if it was requested.
    figure: Option<usize>,
}

pub struct Search<'a> {
    wasm: &'a [u8],
    pub calls: &'a Calls,
    pub host: &'a dyn TuneHost,
    pub best: Outcome,
    pub status: TuneStatus,
    was_cut_short: bool,
}

impl<'a> Search<'a> {
    /// Drops the tuned rules in `start` that no longer match a call.
    pub fn new(
        wasm: &'a [u8],
        calls: &'a Calls,
        start: &Settings,
        host: &'a dyn TuneHost,
    ) -> Result<Self, Error> {
        let mut settings = start.clone();
        settings.rules.retain(|rule| !rule.tuned);
        let point = Point {
            settings,
            choices: calls.choices(&start.rules),
        };
        let (optimized, log) = optimize(wasm, &point.spelled(calls), &Options::default())?;
        let figure = host.measure(&optimized.wasm);
        let status = TuneStatus {
            start: figure,
            best: figure,
            trials: 0,
            runs: 1,
        };
        host.show(status);
        Ok(Self {
            wasm,
            calls,
            host,
            best: Outcome {
                point,
                optimized,
                log,
                figure: Some(figure),
            },
            status,
            was_cut_short: false,
        })
    }

    pub fn is_over(&mut self) -> bool {
        self.was_cut_short |= self.host.spent() >= 1.0;
        self.was_cut_short
    }

    /// How many runs to do concurrently.
    pub fn width(&self) -> usize {
        (MAX_BYTES_AT_ONCE / self.wasm.len()).clamp(1, parallel::workers())
    }

    /// Optimizes at each point, and measures those whose flag is set. `None` where time ran out, or
    /// the optimizer refused.
    pub fn run(&mut self, points: Vec<(Point, bool)>) -> Result<Vec<Option<Outcome>>, Error> {
        let mut outcomes = Vec::new();
        for group in points.chunks(self.width()) {
            let results = parallel::map(group.to_vec(), |(point, measures)| {
                self.run_one(point, measures)
            });
            for result in results {
                self.status.runs += usize::from(matches!(result, Ok(Some(_))));
                outcomes.push(result?);
            }
            self.host.show(self.status);
        }
        Ok(outcomes)
    }

    fn run_one(&self, point: Point, measures: bool) -> Result<Option<Outcome>, Error> {
        let is_late = || self.host.spent() >= 1.0;
        if is_late() {
            return Ok(None);
        }
        // A large module's run takes seconds, which neither the budget nor Ctrl-C should wait for.
        let options = Options {
            is_cancelled: Some(&is_late),
            ..Options::default()
        };
        match optimize(self.wasm, &point.spelled(self.calls), &options) {
            Ok((optimized, log)) => Ok(Some(Outcome {
                figure: measures.then(|| self.host.measure(&optimized.wasm)),
                point,
                optimized,
                log,
            })),
            Err(bug @ Error::Internal(_)) => Err(bug),
            Err(_) => Ok(None),
        }
    }

    /// Keeps `outcome` if it is the best so far, and returns whether it was. Ties go to fewer
    /// rules.
    pub fn offer(&mut self, outcome: Outcome) -> bool {
        let rank = |it: &Outcome| (it.figure.unwrap_or(usize::MAX), it.point.choices.len());
        let warnings = |it: &Outcome| it.optimized.report.warnings.len();
        // A forced call that can't be inlined would warn in every build.
        let is_better =
            rank(&outcome) < rank(&self.best) && warnings(&outcome) <= warnings(&self.best);
        if is_better {
            self.status.best = rank(&outcome).0;
            self.best = outcome;
        }
        is_better
    }

    pub fn finish(self) -> Tuned {
        Tuned {
            settings: self.best.point.spelled(self.calls),
            optimized: self.best.optimized,
            status: self.status,
            is_complete: !self.was_cut_short,
        }
    }
}

impl Point {
    fn spelled(&self, calls: &Calls) -> Settings {
        let mut settings = self.settings.clone();
        settings.rules.extend(calls.rules(&self.choices));
        settings
    }
}

fn optimize(
    wasm: &[u8],
    settings: &Settings,
    options: &Options<'_>,
) -> Result<(Optimized, RunLog), Error> {
    let mut last_log = RunLog::default();
    let optimized = host::optimize_to_fit(settings, options, |settings, options| {
        let (optimized, log) = pipeline::run(wasm, settings, options, true)?;
        last_log = log;
        Ok(optimized)
    })?;
    Ok((optimized, last_log))
}
