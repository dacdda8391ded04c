//! Estimates, in one pass over a body, the two superlinear costs of SSA construction: liveness and
//! block parameters.
//!
//! A position in the body, called a place here, is the number of control instructions before it.

use std::iter;

use rustc_hash::FxHashMap;
use wasmparser::{FunctionBody, Operator};

#[derive(Default)]
pub struct Shape {
    /// The most constructs that are open at once.
    pub nesting: usize,
    constructs: Vec<Construct>,
    locals: FxHashMap<u32, Local>,
    writes: Vec<Write>,
}

/// A block, loop, `if` or try.
struct Construct {
    start: u32,
    end: u32,
    /// How many control-flow paths meet at its label.
    paths: u32,
    /// The enclosing construct. After the scan, the nearest enclosing one where paths meet.
    outer: Option<usize>,
}

struct Local {
    /// The place of its first access; 0 if it is read before it is written.
    first: u32,
    last: u32,
    last_write: u32,
}

struct Write {
    local: u32,
    /// The place of the previous write to this local.
    previous: u32,
    construct: Option<usize>,
}

impl Shape {
    pub fn of(body: &FunctionBody<'_>) -> wasmparser::Result<Self> {
        use Operator::*;
        let mut shape = Self::default();
        let mut open: Vec<usize> = Vec::new();
        let (mut place, mut falls_through) = (0, true);
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let mut add_path = |depth: u32| {
                if let Some(&target) = open.iter().nth_back(depth as usize) {
                    shape.constructs[target].paths += 1;
                }
            };
            match operator {
                Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. } => {
                    place += 1;
                    shape.constructs.push(Construct {
                        start: place,
                        end: u32::MAX,
                        paths: (!matches!(operator, Block { .. })).into(),
                        outer: open.last().copied(),
                    });
                    open.push(shape.constructs.len() - 1);
                    shape.nesting = shape.nesting.max(open.len());
                }
                End | Delegate { .. } => {
                    if let Some(closed) = open.pop() {
                        shape.constructs[closed].end = place;
                        shape.constructs[closed].paths += u32::from(falls_through);
                    }
                    place += 1;
                }
                Br { relative_depth } | BrIf { relative_depth } => {
                    add_path(relative_depth);
                    place += 1;
                }
                BrTable { ref targets } => {
                    for depth in targets.targets() {
                        add_path(depth?);
                    }
                    add_path(targets.default());
                    place += 1;
                }
                LocalGet { local_index } => _ = shape.access(local_index, 0, place),
                LocalSet { local_index } | LocalTee { local_index } => {
                    let local = shape.access(local_index, place, place);
                    let previous = std::mem::replace(&mut local.last_write, place);
                    shape.writes.push(Write {
                        local: local_index,
                        previous,
                        construct: open.last().copied(),
                    });
                }
                _ => {}
            }
            falls_through = !matches!(operator, Br { .. } | BrTable { .. } | Return | Unreachable);
        }
        for index in 0..shape.constructs.len() {
            shape.constructs[index].outer = shape.nearest_meeting(shape.constructs[index].outer);
        }
        Ok(shape)
    }

    /// The control instructions between each local's first use and its last, summed. Finding where
    /// the locals are live takes about that many steps.
    pub fn spans(&self) -> u64 {
        let spans = self.locals.values().map(|it| u64::from(it.last - it.first));
        spans.sum()
    }

    /// One item for each local and each construct where paths meet, if the local is written inside
    /// it and used outside. Each may become a block's parameter.
    pub fn merges(&self) -> impl Iterator<Item = ()> {
        self.writes.iter().flat_map(move |write| {
            let local = &self.locals[&write.local];
            let innermost = self.nearest_meeting(write.construct);
            iter::successors(innermost, |&it| self.constructs[it].outer)
                .map(|it| &self.constructs[it])
                .take_while(|it| it.start > write.previous)
                .take_while(|it| local.first < it.start || it.end < local.last)
                .map(drop)
        })
    }

    fn nearest_meeting(&self, construct: Option<usize>) -> Option<usize> {
        match &self.constructs[construct?] {
            Construct { paths: 2.., .. } => construct,
            plain => plain.outer,
        }
    }

    fn access(&mut self, local: u32, first: u32, place: u32) -> &mut Local {
        let local = self.locals.entry(local).or_insert(Local {
            first,
            last: place,
            last_write: 0,
        });
        local.last = place;
        local
    }
}
