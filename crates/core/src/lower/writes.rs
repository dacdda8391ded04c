//! For debug info: which locals may have been overwritten on a loop's back edge, or on entry to a
//! try's handler.

use rustc_hash::FxHashMap;

use super::token::{Construct, Listing, Token};
use crate::ir::Value;

/// Bounds the scan: after this many writes, assume that the local may change.
const MAX_SCANNED: usize = 64;

pub struct Writes {
    /// For each local, the tokens that write it, each with the level of the innermost loop whose
    /// back edge is reachable from the write. A level is a nesting depth, counted from 1.
    by_local: FxHashMap<u32, Vec<(u32, u32)>>,
    /// For each construct, its range of tokens and its level.
    spans: Vec<(std::ops::Range<u32>, u32)>,
}

/// The innermost loop level whose back edge is reachable from a construct's label, from after its
/// end, and from its `else`.
struct Label {
    branched: u32,
    after: u32,
    other_arm: u32,
}

impl Writes {
    pub fn new(listing: &Listing, local: &dyn Fn(Value) -> Option<u32>) -> Self {
        let construct = |opening: u32| &listing.openings[opening as usize].construct;
        let mut spans = vec![(0..0, 0); listing.openings.len()];
        let (mut open, mut closed) = (Vec::new(), Vec::new());
        for (step, token) in (0..).zip(&listing.tokens) {
            match *token {
                Token::Open(opening) => open.push((opening, step)),
                Token::End | Token::Delegate(_) => {
                    let (opening, start) = open.pop().expect("an open construct");
                    spans[opening as usize] = (start..step, open.len() as u32 + 1);
                    closed.push(opening);
                }
                _ => {}
            }
        }
        // Edges to handlers are implicit, so in a function with a try every write counts.
        let has_tries = (listing.openings.iter())
            .any(|it| matches!(it.construct, Construct::LegacyTry | Construct::TryTable(_)));

        let mut by_local: FxHashMap<u32, Vec<(u32, u32)>> = FxHashMap::default();
        let (mut labels, mut level): (Vec<Label>, u32) = (Vec::new(), 0);
        for (step, token) in listing.tokens.iter().enumerate().rev() {
            let target = |depth: u32| {
                labels
                    .iter()
                    .nth_back(depth as usize)
                    .map_or(0, |it| it.branched)
            };
            match *token {
                Token::Set(value) | Token::Tee(value) => {
                    let writes = by_local.entry(local(value).expect("a local that is written"));
                    (writes.or_default())
                        .push((step as u32, if has_tries { u32::MAX } else { level }));
                }
                Token::End | Token::Delegate(_) => labels.push(Label {
                    branched: match construct(closed.pop().expect("counted above")) {
                        Construct::Loop => labels.len() as u32 + 1,
                        _ => level,
                    },
                    after: level,
                    other_arm: level,
                }),
                Token::Else => {
                    let label = labels.last_mut().expect("an open construct");
                    label.other_arm = std::mem::replace(&mut level, label.after);
                }
                Token::Open(opening) => {
                    let label = labels.pop().expect("an open construct");
                    if let Construct::If(_) = construct(opening) {
                        level = level.max(label.other_arm);
                    }
                    level = level.min(labels.len() as u32);
                }
                Token::Br(depth, _) => level = target(depth),
                Token::BrIf(depth, _) => level = level.max(target(depth)),
                Token::BrTable(table, _) => {
                    let depths = listing.tables[table as usize].iter();
                    level = depths.map(|&depth| target(depth)).max().unwrap_or(0);
                }
                Token::Return(_) | Token::Exit(_) | Token::Rethrow(..) => level = 0,
                _ => {}
            }
        }
        by_local.values_mut().for_each(|writes| writes.reverse());
        Self { by_local, spans }
    }

    /// Whether `local` may change within the construct. Ignores writes on paths that exit a loop
    /// without reaching its back edge.
    pub fn may_change(&self, opening: usize, local: u32) -> bool {
        let (steps, level) = &self.spans[opening];
        let writes = self.by_local.get(&local).map_or(&[][..], Vec::as_slice);
        let later = writes[writes.partition_point(|it| it.0 < steps.start)..].iter();
        let mut inside = later.take_while(|it| it.0 < steps.end).enumerate();
        inside.any(|(count, &(_, repeats))| repeats >= *level || count == MAX_SCANNED)
    }
}
