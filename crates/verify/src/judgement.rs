//! Decides whether a step shows a real difference, given how the original module behaves in
//! variants with other stack layouts.

use crate::compare::Comparison;
use crate::host::Outcome;
use crate::probes::Variant;
use crate::removed::Removed;
use crate::run::Step;
use crate::stack::Stack;

/// The byte that each variant fills new frames with. The first two differ in every bit.
const FILLERS: [u8; 6] = [0xff, 0x00, 0x55, 0xaa, 0x01, 0x80];
/// This many variants explain most differences. Before one is reported, all are run, with memory
/// accesses traced.
const QUICK_VARIANTS: usize = 2;

pub enum Judgement {
    Same,
    /// The outcomes agree, and the rest depends on the stack's layout.
    SameOutcome,
    /// Even the outcome depends on the stack's layout.
    Unsettled,
    Different(String),
}

impl Judgement {
    /// Judges the last of the original's steps in `history`. Each variant holds its steps for the
    /// same calls.
    pub fn of(
        history: &[Step],
        after: &Step,
        stack: Option<&Stack>,
        removed: Option<&Removed>,
        variants: &[Vec<Step>],
    ) -> Self {
        let index = history.len() - 1;
        let before = &history[index];
        let variants: Vec<_> = variants
            .iter()
            .map(|it| &it[..it.len().min(index + 1)])
            .collect();
        let steps: Vec<&Step> = variants.iter().filter_map(|it| it.get(index)).collect();
        let all_got_there = steps.len() == variants.len();
        let is_steady = all_got_there
            && variants.iter().all(|&variant| {
                (history.iter().zip(variant)).all(|(one, other)| look_alike(one, other))
                    && path(variant) == path(variants[0])
            });
        let comparison = Comparison {
            before,
            after,
            stack,
            removed,
            variants: &steps,
        };
        let difference = match is_steady {
            true => comparison.difference(),
            false => comparison.in_outcome(),
        };
        let mut all_steps = history.iter().chain(variants.iter().copied().flatten());
        let is_wild = all_steps.any(|step| step.readings.is_wild);
        let has_one_outcome = all_got_there && steps.iter().all(|it| it.outcome == before.outcome);
        match difference {
            None if is_steady => Self::Same,
            _ if is_wild || !(is_steady || has_one_outcome) => Self::Unsettled,
            None => Self::SameOutcome,
            Some(what) => Self::Different(what),
        }
    }
}

/// The variants to run next, after `count` of them have not explained a difference. `depth` is the
/// stack that the original used.
pub fn next_variants(count: usize, stack: &Stack, depth: u32) -> Option<Vec<Variant>> {
    let (count, follows_accesses) = match count {
        0 => (QUICK_VARIANTS, false),
        QUICK_VARIANTS => (FILLERS.len(), true),
        _ => return None,
    };
    let variant = |(number, filler): (u32, u8)| {
        // Prefer a shift that avoids the frames' usual addresses and also changes their low bytes.
        let shifts = [depth.next_multiple_of(16) + 0x110 * number, 16 * number];
        let fits = |shift: &u32| shift.saturating_add(depth) <= stack.top - stack.floor;
        Variant {
            shift: shifts.into_iter().find(fits).unwrap_or(0),
            filler,
            follows_accesses,
        }
    };
    Some((1..).zip(FILLERS).take(count).map(variant).collect())
}

/// A fingerprint of the instructions that ran and the addresses that they accessed.
fn path(steps: &[Step]) -> (u32, u32) {
    let fuel: u64 = steps.iter().map(|step| step.fuel).sum();
    let last = &steps[steps.len() - 1].readings;
    ((fuel as u32).wrapping_sub(last.filled), last.trail)
}

/// Whether two steps call the same imports, and end in the same way.
fn look_alike(one: &Step, other: &Step) -> bool {
    let same_end = match (&one.outcome, &other.outcome) {
        (Outcome::Returned(_), Outcome::Returned(_)) | (Outcome::Threw(_), Outcome::Threw(_)) => {
            true
        }
        (one, other) => one == other,
    };
    let imports = one.imports.iter().map(|it| &it.name);
    same_end && imports.eq(other.imports.iter().map(|it| &it.name))
}
