//! Fingerprints each counter of a function, so that it can be found again after an edit.
//!
//! Stored profiles depend on these hashes: a change here is a new format version.

use wasmparser::{FunctionBody, Operator};

use super::identity::{Identity, hash};
use super::pairs::Pairs;
use super::steps::{self, Kind};
use crate::Error;

/// The low bits of a mark hold the kind of instruction that is counted.
const KIND_MASK: u32 = 7;
/// How many marks before and after a counter must agree, most reliable first.
const WINDOWS: [(usize, usize); 7] = [(8, 8), (2, 2), (0, 2), (2, 0), (0, 1), (1, 0), (0, 0)];

/// Empty for a function that never ran, and in a profile of version 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// For warnings.
    pub name: String,
    /// One for each counter: a hash of the opcodes and callees that lead up to it.
    pub marks: Vec<u32>,
}

/// `funcs` are the defined functions, whose indices start at `first`.
pub fn marks(body: &FunctionBody<'_>, funcs: &[Identity], first: u32) -> Result<Vec<u32>, Error> {
    let mut offset = body.get_operators_reader()?.original_position();
    let mut words = Vec::new();
    let steps = steps::walk(body, |operator, bytes| {
        match *operator {
            // Any edit renumbers the locals.
            Operator::LocalGet { .. } | Operator::LocalSet { .. } | Operator::LocalTee { .. } => {}
            Operator::Block { .. } | Operator::End => {}
            Operator::Call { function_index } => {
                let callee = funcs.get(function_index.wrapping_sub(first) as usize);
                words.push((offset, callee.map_or(0, |it| it.name)));
            }
            _ => words.push((offset, bytes[0].into())),
        }
        offset += bytes.len();
    })?;
    // The first counter counts entries.
    let (mut marks, mut rest) = (vec![0], &words[..]);
    for step in steps.iter().filter(|it| it.kind.counters() > 0) {
        let (lead, after) = rest.split_at(rest.partition_point(|it| it.0 <= step.at));
        rest = after;
        let kind = match step.kind {
            Kind::Loop => 1,
            Kind::If => 2,
            Kind::BrIf(_) => 3,
            Kind::BrTable(_) => 4,
            Kind::Call | Kind::CallIndirect { .. } => 5,
            _ => 6,
        };
        let lead = hash(lead.iter().map(|it| it.1));
        let mark = |nth| (hash([lead, nth]) >> 32) as u32 & !KIND_MASK | kind;
        marks.extend((0..step.kind.counters() as u64).map(mark));
    }
    Ok(marks)
}

impl Outline {
    /// Moves `counters` to a changed function that has these `marks`. `None` where one has no match.
    pub fn carry(&self, counters: &[u64], marks: &[u32]) -> Vec<Option<u64>> {
        let mut pairs = Pairs::new(self.marks.len(), marks.len());
        for (before, after) in WINDOWS {
            let key = |marks: &[u32], at: usize| {
                let window = &marks[at.saturating_sub(before)..marks.len().min(at + after + 1)];
                Some((marks[at].into(), hash(window.iter().map(|&it| it.into()))))
            };
            pairs.join_by(&|at| key(&self.marks, at), &|at| key(marks, at));
        }
        // A branch whose condition was edited still follows the same neighbour.
        pairs.extend_runs(|old, new| (self.marks[old] ^ marks[new]) & KIND_MASK == 0);
        let mut carried = vec![None; marks.len()];
        for (place, &count) in pairs.places.iter().zip(counters) {
            if let Some(place) = *place {
                carried[place as usize] = Some(count);
            }
        }
        carried[0] = Some(counters[0]);
        carried
    }
}
