//! Searches over individual inlining decisions. Batched runs pick the reversals ("moves") that seem
//! to pay, and measuring the whole module then confirms them.

use std::collections::{BTreeSet, VecDeque};

use super::batch;
use super::moves::{Move, moves};
use super::search::{Point, Search};
use crate::Error;

/// How many batches to run between confirmations; rounded up to keep all workers busy.
const MIN_BATCHES: usize = 4;

pub fn search(search: &mut Search<'_>) -> Result<(), Error> {
    loop {
        let best = &search.best;
        let mut waiting = moves(&best.log, search.calls, &best.point.choices);
        let mut has_improved = false;
        while !waiting.is_empty() && !search.is_over() {
            let promising = screen(search, &mut waiting)?;
            has_improved |= confirm(search, promising)?;
        }
        // An improvement changes the other decisions, so go over them again.
        if search.is_over() || !has_improved {
            return Ok(());
        }
    }
}

/// Tries some of the waiting moves, and gives those that seem to pay, the best first.
fn screen(search: &mut Search<'_>, waiting: &mut Vec<Move>) -> Result<Vec<Move>, Error> {
    // With few runs to spend, the first gains must be confirmed early.
    let share_of_a_run = search.host.spent() / search.status.runs as f64;
    let affordable = ((1.0 - search.host.spent()) / share_of_a_run / 3.0).max(1.0) as usize;
    let count = MIN_BATCHES.next_multiple_of(search.width()).min(affordable);
    let batches = batch::take(waiting, &search.best.log, count);
    let points = batches.iter().map(|it| (moved(search, &it.moves), false));
    let outcomes = search.run(points.collect())?;
    let mut judged = Vec::new();
    for (batch, outcome) in batches.into_iter().zip(outcomes) {
        if let Some(outcome) = outcome {
            judged.extend(batch.judge(search, &outcome.log));
        }
    }
    search.status.trials += judged.len();
    let takes_back = |next: &Move| next.edits.iter().all(|(_, inlines)| inlines.is_none());
    judged.retain(|(next, saving)| *saving > 0 || (*saving == 0 && takes_back(next)));
    judged.sort_by_key(|&(_, saving)| -saving);
    // Moves on one callee were judged separately but claim the same saving, so keep only the best.
    let mut callees = BTreeSet::new();
    judged.retain(|(next, _)| callees.insert(next.edits[0].0.callee));
    Ok(judged.into_iter().map(|(next, _)| next).collect())
}

/// Applies all the moves if that pays; otherwise bisects them, for a few runs at most.
fn confirm(search: &mut Search<'_>, promising: Vec<Move>) -> Result<bool, Error> {
    const MAX_RUNS: usize = 5;
    let mut groups = VecDeque::from([&promising[..]]);
    let mut has_improved = false;
    for _ in 0..MAX_RUNS {
        let Some(group) = groups.pop_front().filter(|it| !it.is_empty()) else {
            break;
        };
        let outcome = search.run(vec![(moved(search, group), true)])?.remove(0);
        if outcome.is_some_and(|it| search.offer(it)) {
            has_improved = true;
        } else if group.len() > 1 {
            groups.extend(group.chunks(group.len().div_ceil(2)));
        }
    }
    Ok(has_improved)
}

fn moved(search: &Search<'_>, moves: &[Move]) -> Point {
    let mut point = search.best.point.clone();
    moves.iter().for_each(|it| it.apply(&mut point.choices));
    point
}
