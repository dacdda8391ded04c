//! Derives the execution count of every instruction of one function from its counters.
//!
//! The counts are exact, except after a trap in an instruction other than a call: that run appears
//! to continue to the next branch, and to take its uncounted side. Corrupt counters give arbitrary
//! counts, but never a panic.

use super::steps::{Kind, Step};
use crate::ir::Func;

/// Every `loc` is an offset in the input, as in [`Inst::loc`](crate::ir::Inst).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FuncCounts {
    entries: u64,
    /// Run-length encoded: each count applies from its offset up to the next entry's.
    runs: Vec<(u32, u64)>,
    branches: Vec<(u32, (u64, u64))>,
    cases: Vec<(u32, Vec<u64>)>,
    targets: Vec<(u32, Vec<Target>)>,
    /// The function ran, so the lists above are filled in.
    is_listed: bool,
}

/// A function that an indirect call reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub func: Func,
    /// Its table index according to the element segments. The table may have changed by the time of
    /// the call.
    pub element: Option<u32>,
    /// A lower bound, if the call reached more than four elements.
    pub count: u64,
}

/// How many counters past a loop's own may stand in for it.
const LOOKAHEAD: usize = 16;

#[derive(Default)]
struct Frame {
    is_loop: bool,
    /// How often its end was reached by a branch.
    joined: u64,
    /// How often the condition of an `if` was zero, until an `else` takes that over.
    skipped: u64,
}

impl FuncCounts {
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// For a `loop`, how often it was entered; for an `else` or `end`, how often code fell into it.
    pub fn runs(&self, loc: u32) -> u64 {
        match self.runs.partition_point(|&(from, _)| from <= loc) {
            0 => self.entries,
            after => self.runs[after - 1].1,
        }
    }

    /// How often the condition of an `if` or `br_if` was nonzero, and how often zero. In a function
    /// that never ran, every instruction gives two zeroes.
    pub fn branch(&self, loc: u32) -> Option<(u64, u64)> {
        (find(&self.branches, loc).copied()).or((!self.is_listed).then_some((0, 0)))
    }

    /// For each case of a `br_table`, the default last, how often its label was taken: cases with
    /// one label all show their sum. Empty in a function that never ran.
    pub fn cases(&self, loc: u32) -> &[u64] {
        find(&self.cases, loc).map_or(&[], Vec::as_slice)
    }

    /// The targets of an indirect call, most frequent first. [`Self::runs`] gives the total count.
    pub fn targets(&self, loc: u32) -> &[Target] {
        find(&self.targets, loc).map_or(&[], Vec::as_slice)
    }

    /// Forgets which way the branches went, so that no hint comes from an estimate.
    pub(super) fn without_branches(mut self) -> Self {
        self.branches.clear();
        self
    }

    /// `targets` looks up an indirect call's targets, given the call's ordinal and its table.
    ///
    /// A missing counter is estimated. A loop then runs as often as the next known counter, or
    /// `peak` times if there is none.
    pub(super) fn derive(
        steps: &[Step],
        mut counters: &[Option<u64>],
        peak: u64,
        targets: &dyn Fn(usize, u32) -> Vec<Target>,
    ) -> Self {
        let mut counter = |estimate: Option<u64>| {
            let known = counters.split_off_first().copied().flatten();
            let next_known = || counters.iter().take(LOOKAHEAD).find_map(|&it| it);
            known.or(estimate).or_else(next_known).unwrap_or(peak)
        };
        let mut counts = Self {
            entries: counter(None),
            is_listed: true,
            ..Self::default()
        };
        let mut frames: Vec<Frame> = Vec::new();
        let mut before = counts.entries;
        for step in steps {
            let loc = step.at as u32;
            let after = match &step.kind {
                Kind::Block => {
                    frames.push(Frame::default());
                    before
                }
                Kind::Loop => {
                    frames.push(Frame {
                        is_loop: true,
                        ..Frame::default()
                    });
                    counter(None)
                }
                Kind::If => {
                    let nonzero = counter(Some(before / 2));
                    let skipped = before.saturating_sub(nonzero);
                    counts.branches.push((loc, (nonzero, skipped)));
                    frames.push(Frame {
                        skipped,
                        ..Frame::default()
                    });
                    nonzero
                }
                Kind::Else => {
                    join(&mut frames, 0, before);
                    let frame = frames.last_mut();
                    frame.map_or(0, |frame| std::mem::take(&mut frame.skipped))
                }
                Kind::Catch => {
                    join(&mut frames, 0, before);
                    counter(Some(0))
                }
                Kind::End { catches } => {
                    let frame = frames.pop().unwrap_or_default();
                    match catches {
                        true => counter(Some(before)),
                        false => before
                            .saturating_add(frame.joined)
                            .saturating_add(frame.skipped),
                    }
                }
                Kind::Br(label) => {
                    join(&mut frames, *label, before);
                    0
                }
                Kind::BrIf(label) | Kind::BrOn(label) => {
                    // Most are checks that seldom fail.
                    let passed = counter(Some(before - before / 8));
                    let taken = before.saturating_sub(passed);
                    join(&mut frames, *label, taken);
                    if matches!(step.kind, Kind::BrIf(_)) {
                        counts.branches.push((loc, (taken, passed)));
                    }
                    passed
                }
                Kind::BrTable(switch) => {
                    let even = Some(before / switch.labels.len() as u64);
                    let taken: Vec<u64> = switch.labels.iter().map(|_| counter(even)).collect();
                    for (&label, &count) in switch.labels.iter().zip(&taken) {
                        join(&mut frames, label, count);
                    }
                    let cases = switch.cases.iter().map(|&case| taken[case as usize]);
                    counts.cases.push((loc, cases.collect()));
                    0
                }
                Kind::Leave => 0,
                Kind::Call => counter(Some(before)),
                Kind::CallIndirect { table, is_tail } => {
                    let reached = targets(counts.targets.len(), *table);
                    counts.targets.push((loc, reached));
                    if *is_tail { 0 } else { counter(Some(before)) }
                }
            };
            if after != before {
                counts.runs.push((step.next as u32, after));
            }
            before = after;
        }
        counts
    }
}

fn join(frames: &mut [Frame], label: u32, count: u64) {
    let frame = frames.iter_mut().nth_back(label as usize);
    if let Some(frame) = frame.filter(|frame| !frame.is_loop) {
        frame.joined = frame.joined.saturating_add(count);
    }
}

fn find<T>(list: &[(u32, T)], loc: u32) -> Option<&T> {
    let place = list.binary_search_by_key(&loc, |entry| entry.0);
    Some(&list[place.ok()?].1)
}
