//! Runs a user's own command on each module, and compares the runs. The original module is run
//! several times, as the references, and what varies among those is not compared. A run of the
//! optimized module is a candidate.

mod calls;
mod modules;
mod output;
mod runs;
mod values;

use std::time::Duration;

use crate::blocks::Block;
use crate::component::Parts;
use crate::stack::Stack;
use crate::{Difference, Error, Options, Tally, Verdict, differs, interface};
pub use modules::MARK;
use runs::Reference;
pub use runs::{End, Replay, Run, Runner, Trial};

/// A difference must last through this many rounds of further runs. Quick commands get more, since
/// something that varies may be the same a few times by chance.
const MIN_ROUNDS: usize = 2;
const MAX_ROUNDS: usize = 6;
const QUICK: Duration = Duration::from_secs(4);
/// The optimized module's time limit: this multiple of the slowest reference, plus a margin.
const PATIENCE: (u32, Duration) = (10, Duration::from_secs(5));
/// What new frames are filled with, in turn.
const FILLERS: [u8; MAX_ROUNDS] = [0xff, 0x00, 0x55, 0xaa, 0x01, 0x80];

#[derive(Default)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    pub tally: Tally,
    /// How the first run ended.
    pub end: Option<End>,
    /// Of the standard output and error together.
    pub lines: usize,
    /// Of those, the ones that were compared in part or not at all.
    pub varying_lines: usize,
    /// What the difference is in.
    aspect: Option<Aspect>,
}

pub struct Verifier<'a, R> {
    before: &'a [u8],
    options: Options,
    runner: R,
    is_component: bool,
    /// `None` if there is no shadow stack, or it must match exactly.
    stack: Option<Stack>,
    replay: Replay,
    references: Vec<Reference>,
    blocks: Vec<Block>,
}

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Calls,
    Stdout,
    Stderr,
    End,
}

/// A way in which one run differs from the references.
struct Finding {
    aspect: Aspect,
    place: (usize, usize),
    message: String,
}

#[derive(Debug)]
pub enum Failure<E> {
    Module(Error),
    Runner(E),
}

type Fallible<T, R> = Result<T, Failure<<R as Runner>::Error>>;

impl<'a, R: Runner> Verifier<'a, R> {
    pub fn new(before: &'a [u8], options: Options, runner: R) -> Result<Self, Error> {
        let parts = Parts::of(before).map_err(Error::InvalidBefore)?;
        let allows_liberties = !options.exact_stack && !parts.is_component;
        let stack = allows_liberties.then(|| Stack::movable(before)).transpose();
        Ok(Self {
            before,
            options,
            runner,
            is_component: parts.is_component,
            stack: stack.map_err(invalid)?.flatten(),
            replay: Replay::Play,
            references: Vec::new(),
            blocks: Vec::new(),
        })
    }

    pub fn check(&mut self, after: &[u8]) -> Fallible<Report, R> {
        let mut report = Report::default();
        if let Some(what) = self.difference_in_form(after).map_err(Failure::Module)? {
            report.verdict = Verdict::Different(Difference::new(Vec::new(), what));
            return Ok(report);
        }
        self.run_first_references()?;
        let mut candidates = vec![self.run_candidate(after)?];
        let settled = self.settle(after, &mut candidates)?;
        self.compare(&candidates[0], &mut report);
        let reached = &self.references[1].run.reached;
        let is_reached = |block: usize| {
            (reached.get(block / 8)).is_some_and(|byte| byte >> (block % 8) & 1 == 1)
        };
        report.tally.add_blocks(&self.blocks, is_reached);
        report.end = Some(self.references[0].run.end);
        (report.verdict, report.aspect) = settled;
        if let Verdict::Same = report.verdict {
            report.verdict =
                (self.doubt(&report.tally)).map_or(Verdict::Same, Verdict::Inconclusive);
        }
        Ok(report)
    }

    /// Whether `after` also has a difference of the kind that `report` found. Takes one run.
    pub fn recurs(&self, report: &Report, after: &[u8]) -> Fallible<bool, R> {
        let Some(aspect) = report.aspect else {
            let difference = self.difference_in_form(after);
            return Ok(difference.map_err(Failure::Module)?.is_some());
        };
        let findings = self.findings(&self.run_candidate(after)?);
        Ok(findings.iter().any(|it| it.aspect == aspect))
    }

    fn difference_in_form(&self, after: &[u8]) -> Result<Option<String>, Error> {
        let before = Parts::of(self.before).map_err(Error::InvalidBefore)?;
        match before.difference(&Parts::of(after).map_err(Error::InvalidAfter)?) {
            None if !self.is_component => {
                interface::difference(self.before, after, self.options.imports_may_go)
            }
            difference => Ok(difference),
        }
    }

    /// Runs the original twice: unchanged, and then with coverage probes.
    fn run_first_references(&mut self) -> Fallible<(), R> {
        let mut probed = self.before.to_vec();
        if !self.is_component {
            (probed, self.blocks) = modules::with_probes(self.before)?;
        }
        // A test may compare the module's clock with its own, and so fail under replay. Then do
        // without.
        for (first, second) in [(Replay::Record, Replay::Play), (Replay::Off, Replay::Off)] {
            let runs = [
                self.run(self.before, self.before.to_vec(), first, None)?,
                self.run(self.before, probed.clone(), second, None)?,
            ];
            let end_alike = runs[0].end == runs[1].end;
            self.references = runs.map(|run| Reference { run, shift: 0 }).into();
            self.replay = second;
            if end_alike {
                break;
            }
        }
        Ok(())
    }

    /// Runs both modules again for as long as it is unclear whether the first candidate differs.
    fn settle(
        &mut self,
        after: &[u8],
        candidates: &mut Vec<Run>,
    ) -> Fallible<(Verdict, Option<Aspect>), R> {
        let mut moves_frames = true;
        for round in 1.. {
            for moved in [true, false] {
                if self.findings(&candidates[0]).is_empty() {
                    return Ok((Verdict::Same, None));
                }
                if !moved || moves_frames {
                    moves_frames &= self.add_reference(moved.then_some(round))?;
                }
            }
            let mut findings = self.findings(&candidates[0]);
            if findings.is_empty() {
                break;
            }
            candidates.push(self.run_candidate(after)?);
            let runs = self.references.iter().map(|it| &it.run).chain(&*candidates);
            let is_quick = runs.map(|it| it.time).sum::<Duration>() < QUICK;
            if round < MIN_ROUNDS || (round < MAX_ROUNDS && is_quick) {
                continue;
            }
            let first = findings[0].message.clone();
            for candidate in &candidates[1..] {
                let others = self.findings(candidate);
                findings.retain(|it| others.iter().any(|other| it.is_at(other)));
            }
            if !findings.is_empty() {
                let messages: Vec<_> = findings.iter().map(|it| it.message.as_str()).collect();
                let difference = Difference::new(Vec::new(), messages.join("\nAlso, "));
                return Ok((Verdict::Different(difference), Some(findings[0].aspect)));
            }
            if round == MAX_ROUNDS {
                let why = format!("in some runs only, {first}");
                return Ok((Verdict::Inconclusive(why), None));
            }
        }
        Ok((Verdict::Same, None))
    }

    /// Adds a run of the original, with its frames moved if `variant` is given. Returns `false` if
    /// there is no stack to move, or moving it changes the command's exit status.
    fn add_reference(&mut self, variant: Option<usize>) -> Fallible<bool, R> {
        let (mut wasm, mut shift) = (self.before.to_vec(), 0);
        if let Some(number) = variant {
            let Some(stack) = &self.stack else {
                return Ok(false);
            };
            // Change the addresses' two low bytes, if the stack has room.
            let step = if stack.top - stack.floor > 0x8000 {
                0x110
            } else {
                16
            };
            shift = step * number as u32;
            wasm = modules::with_frames_moved(self.before, stack, shift, FILLERS[number - 1])?;
        }
        let limit = variant.map(|_| self.time_limit());
        let run = self.run(self.before, wasm, self.replay, limit)?;
        // Discard a layout under which the user's tests fail: it must not excuse a failure of the
        // optimized module.
        let counts = variant.is_none() || run.end == self.references[0].run.end;
        self.references
            .extend(counts.then_some(Reference { run, shift }));
        Ok(counts)
    }

    fn run_candidate(&self, after: &[u8]) -> Fallible<Run, R> {
        self.run(after, after.to_vec(), self.replay, Some(self.time_limit()))
    }

    fn time_limit(&self) -> Duration {
        let slowest = self.references.iter().map(|it| it.run.time).max();
        slowest.unwrap_or_default() * PATIENCE.0 + PATIENCE.1
    }

    fn run(
        &self,
        given: &[u8],
        traced: Vec<u8>,
        replay: Replay,
        limit: Option<Duration>,
    ) -> Fallible<Run, R> {
        let trial = Trial {
            given,
            traced: (!self.is_component).then(|| modules::marked(traced)),
            replay,
            limit,
        };
        self.runner.run(&trial).map_err(Failure::Runner)
    }

    fn findings(&self, candidate: &Run) -> Vec<Finding> {
        self.compare(candidate, &mut Report::default())
    }

    /// Compares `candidate` with the references, and puts the counts in `report`.
    fn compare(&self, candidate: &Run, report: &mut Report) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut add = |aspect, found: Option<((usize, usize), String)>| {
            findings.extend(found.map(|(place, message)| Finding {
                aspect,
                place,
                message,
            }));
        };
        let stack_bytes = self.stack.as_ref().map_or(0, |it| it.top - it.floor);
        let was_killed = !matches!(candidate.end, End::Exited(it) if it.code().is_some());
        let calls = calls::compare(&self.references, &candidate.logs, stack_bytes, was_killed);
        (report.tally.calls, report.tally.traps) = (calls.compared, calls.traps);
        (report.tally.varying, report.tally.exhausted) = (calls.varying, calls.exhausted);
        add(Aspect::Calls, calls.difference);

        let before = self.references[0].run.end;
        let differs_in_end = self.ends_alike() && candidate.end != before;
        let message = || ((0, 0), differs("the exit status", before, candidate.end));
        add(Aspect::End, differs_in_end.then(message));

        for (aspect, name) in [
            (Aspect::Stdout, "the output"),
            (Aspect::Stderr, "the standard error"),
        ] {
            let outputs = self
                .references
                .iter()
                .map(|it| (it.run.stream(aspect), it.shift));
            let outputs: Vec<_> = outputs.collect();
            let output = output::compare(name, &outputs, candidate.stream(aspect), stack_bytes);
            report.lines += output.lines;
            report.varying_lines += output.varying;
            add(aspect, output.difference.map(|(line, it)| ((0, line), it)));
        }
        findings
    }

    fn ends_alike(&self) -> bool {
        (self.references.iter()).all(|it| it.run.end == self.references[0].run.end)
    }

    /// Why finding no difference is inconclusive, if it is.
    fn doubt(&self, tally: &Tally) -> Option<String> {
        let first = &self.references[0].run;
        let why = if self.is_component {
            "the exit status and the output agree, but a component's calls cannot be followed"
        } else if first.logs.is_empty() && first.loads_another {
            "the command never loaded the module, only another one; it must load one of the two, or `{wasm}`"
        } else if first.logs.is_empty() {
            "the command never loaded the module on Node, so only its exit status and output were compared"
        } else if !self.ends_alike() {
            "the command's exit status varies, even with the same module"
        } else if tally.calls + tally.inconclusive() == 0 && tally.code_bytes_reached == 0 {
            "the command loaded the module, and ran none of it"
        } else {
            return tally.doubt(self.options.min_reach);
        };
        Some(why.to_owned() + &first.last_words())
    }
}

impl Finding {
    fn is_at(&self, other: &Self) -> bool {
        (self.aspect, self.place) == (other.aspect, other.place)
    }
}

impl Run {
    fn stream(&self, aspect: Aspect) -> &[u8] {
        match aspect {
            Aspect::Stderr => &self.stderr,
            _ => &self.stdout,
        }
    }
}

impl<E> From<inline_opt_edit::Error> for Failure<E> {
    fn from(error: inline_opt_edit::Error) -> Self {
        Self::Module(invalid(error))
    }
}

impl<E> From<wasmparser::BinaryReaderError> for Failure<E> {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Module(invalid(error))
    }
}

fn invalid(error: impl std::fmt::Display) -> Error {
    Error::InvalidBefore(error.to_string())
}
