//! For debug info: which locals a loop or a try may have written when it is entered anew.

use rustc_hash::FxHashMap;

use super::token::{Construct, Listing, Token};
use crate::ir::Value;

/// After this many harmless writes, a local counts as written.
const MAX_SCANNED: usize = 64;

pub struct Writes {
    /// For each local, the steps that write it, each with the level of the innermost loop that can
    /// go round again afterwards. A construct's level is the number of open ones, with itself.
    by_local: FxHashMap<u32, Vec<(u32, u32)>>,
    /// For each opening, its steps and its level.
    spans: Vec<(std::ops::Range<u32>, u32)>,
}

/// The levels that can go round again from a construct's label, its end and its `else`.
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
        // No token shows the ways into a handler.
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

    /// A write on a way that leaves a loop for good does not count, though its tokens are inside.
    pub fn may_change(&self, opening: usize, local: u32) -> bool {
        let (steps, level) = &self.spans[opening];
        let writes = self.by_local.get(&local).map_or(&[][..], Vec::as_slice);
        let later = writes[writes.partition_point(|it| it.0 < steps.start)..].iter();
        let mut inside = later.take_while(|it| it.0 < steps.end).enumerate();
        inside.any(|(count, &(_, repeats))| repeats >= *level || count == MAX_SCANNED)
    }
}
