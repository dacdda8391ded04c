//! Finds the innermost loops with a known trip count, by evaluating their induction variables.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Body, Dominators, IntOp, Op, Pred, Preds, Value};

const MAX_TRIPS: usize = 64;
const MAX_BLOCKS: usize = 64;
/// The most instructions in all iterations together.
const MAX_INSTS: usize = 2048;

/// A constant, or a loop-invariant `base` plus a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    pub base: Option<Value>,
    pub bits: u64,
}

/// What is known of the loop's values in one trip.
pub type Trip = FxHashMap<Value, Known>;

pub struct CountedLoop {
    /// In order, so the header comes first.
    pub blocks: Vec<Block>,
    pub entry: Pred,
    /// One for each iteration. The last exits before the back edge.
    pub trips: Vec<Trip>,
}

/// The loops with a known trip count and a hot header, in order.
pub fn counted_loops(body: &Body) -> Vec<CountedLoop> {
    if body.regions.len() > 1 {
        return Vec::new();
    }
    let preds = Preds::new(body);
    let dominators = Dominators::new(body, &preds);
    let counted = |header: Block| {
        let &[entry, back] = preds.of(header) else {
            return None;
        };
        if entry.block >= header || back.block < header || !body.is_hot(header) {
            return None;
        }
        let blocks = members(&preds, header, back.block)?;
        let trips = run(body, &dominators, &blocks, entry, back)?;
        Some(CountedLoop {
            blocks,
            entry,
            trips,
        })
    };
    body.blocks.keys().filter_map(counted).collect()
}

/// The loop's blocks. `None` if there are too many, or if it has an inner loop.
fn members(preds: &Preds, header: Block, latch: Block) -> Option<Vec<Block>> {
    let mut blocks = vec![header];
    let mut work = vec![latch];
    while let Some(block) = work.pop() {
        if blocks.contains(&block) {
            continue;
        }
        if blocks.len() == MAX_BLOCKS || preds.is_loop_header(block) {
            return None;
        }
        blocks.push(block);
        work.extend(preds.of(block).iter().map(|pred| pred.block));
    }
    blocks.sort_unstable();
    Some(blocks)
}

fn run(
    body: &Body,
    dominators: &Dominators,
    blocks: &[Block],
    entry: Pred,
    back: Pred,
) -> Option<Vec<Trip>> {
    let own = blocks.iter().flat_map(|&block| {
        let results = body[block]
            .insts
            .iter()
            .flat_map(|&inst| body.results(inst));
        body[block].params.iter().copied().chain(results)
    });
    let mut own: Vec<Value> = own.collect();
    own.sort_unstable();
    let machine = Machine { body, own };
    let insts: usize = blocks.iter().map(|&block| body[block].insts.len()).sum();

    let mut trips: Vec<Trip> = Vec::new();
    let before = Trip::default();
    while trips.len() <= MAX_TRIPS.min(MAX_INSTS / insts) {
        let (edge, last) = trips.last().map_or((entry, &before), |last| (back, last));
        let params = body[blocks[0]].params.iter().zip(&body[edge].args);
        let mut trip: Trip = params
            .filter_map(|(&param, &arg)| Some((param, machine.known(last, arg)?)))
            .collect();
        let (mut has_test, mut leaves) = (false, false);
        for &block in blocks {
            for &inst in body.straight(block) {
                if let Some(known) = machine.compute(&trip, inst) {
                    trip.insert(inst, known);
                }
            }
            if let Some(taken) = taken_edge(body, &trip, block)
                && dominators.dominates(block, back.block)
            {
                has_test = true;
                leaves |= !blocks.contains(&body[block].edges[taken].target);
            }
        }
        trips.push(trip);
        if leaves || !has_test {
            return leaves.then_some(trips);
        }
    }
    None
}

/// The edge that a branch takes in this trip, if that is known.
pub fn taken_edge(body: &Body, trip: &Trip, block: Block) -> Option<usize> {
    let last = body.terminator(block);
    let condition = body
        .args(last)
        .first()
        .filter(|_| body[last].op == Op::Branch)?;
    let known = trip.get(condition).filter(|it| it.base.is_none())?;
    Some(usize::from(known.bits == 0))
}

struct Machine<'a> {
    body: &'a Body,
    /// The values that the loop defines, sorted.
    own: Vec<Value>,
}

impl Machine<'_> {
    fn known(&self, trip: &Trip, value: Value) -> Option<Known> {
        let body = self.body;
        if self.own.binary_search(&value).is_ok() {
            return trip.get(&value).copied();
        }
        let (base, bits) = match (body[value].op, body.args(value)) {
            (Op::Const(bits), _) => (None, bits),
            (Op::Int(IntOp::Add, _), &[base, added]) if let Some(bits) = body.bits(added) => {
                (Some(base), bits)
            }
            _ => (Some(value), 0),
        };
        Some(Known { base, bits })
    }

    fn compute(&self, trip: &Trip, inst: Value) -> Option<Known> {
        let (Op::Int(op, width), args) = (self.body[inst].op, self.body.args(inst)) else {
            return None;
        };
        let (a, b) = (self.known(trip, args[0])?, self.known(trip, *args.last()?)?);
        let base = match (op, a.base, b.base) {
            (_, None, None) => None,
            (IntOp::Add, base, None) | (IntOp::Add, None, base) | (IntOp::Sub, base, None) => base,
            // Not `<` or `>`, whose results would depend on whether the sums wrap.
            (IntOp::Sub | IntOp::Eq | IntOp::Ne, first, second) if first == second => None,
            _ => return None,
        };
        let bits = op.eval(width, a.bits, b.bits)?;
        Some(Known { base, bits })
    }
}
