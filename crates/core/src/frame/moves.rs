//! Decides where a body with frames writes the stack pointer.
//!
//! At a call that may use the stack, the pointer must be exactly below the live frames, so that no
//! path and no recursion uses more stack than in the input. Between such calls only a trap can
//! show its value, which leaves a choice of where to write it.

use cranelift_entity::PrimaryMap;

use super::depths::{Depth, Depths};
use crate::ir::{Block, Body, Env, Frame, Op, STACK_ALIGNMENT, Value, table};

/// How far the pointer may be held below the live frames. A trap leaves it there, so those bytes
/// are lost to a host that goes on.
const MAX_HELD_AHEAD: u64 = 1024;

/// Sets the stack pointer to `depth`.
#[derive(Clone, Copy)]
pub struct Move {
    pub block: Block,
    pub before: Value,
    pub depth: Depth,
}

/// Tries a few strategies, and returns the cheapest one's moves in program order.
pub fn plan(env: &Env, body: &Body, depths: &Depths) -> Vec<Move> {
    let planner = Planner::new(env, body, depths);
    let usual = planner.usual_depth();
    let mut strategies = vec![(Depth::ON_ENTRY, true), (Depth::ON_ENTRY, false)];
    if usual != Depth::ON_ENTRY {
        strategies.extend([(usual, true), (usual, false)]);
    }
    let plans = (strategies.into_iter()).map(|(held, returns_to_held)| {
        let moves = planner.moves(Strategy {
            held,
            returns_to_held,
        });
        (planner.cost(&moves), moves)
    });
    let best = plans.min_by(|a, b| a.0.total_cmp(&b.0));
    best.expect("there are strategies").1
}

#[derive(Clone, Copy)]
struct Strategy {
    /// The depth that the prologue sets.
    held: Depth,
    /// Whether a block that sets another depth restores `held` at its end, rather than leaving that
    /// to the next instruction that needs it.
    returns_to_held: bool,
}

/// What is known of the stack pointer.
#[derive(Clone, Copy, PartialEq)]
enum Pointer {
    At(Depth),
    /// It was correct for this frame, but a call may since have left it lower, because the host
    /// caught an exception. The input tolerates that until the frame ends, so we may too.
    LeakedIn(Frame),
    Unknown,
}

/// An instruction that depends on the stack pointer's value.
#[derive(Clone, Copy)]
enum Need {
    Begin(Frame),
    Call { live: Frame, leaks: bool },
    Exit,
}

struct Planner<'a> {
    body: &'a Body,
    depths: &'a Depths,
    needs: PrimaryMap<Block, Vec<(Value, Need)>>,
}

impl<'a> Planner<'a> {
    fn new(env: &Env, body: &'a Body, depths: &'a Depths) -> Self {
        let need = |&inst: &Value| match body[inst].op {
            Op::Frame(frame) if env.host_may_leak_stack => Some((inst, Need::Begin(frame))),
            Op::Call(callee, live) if live != Frame::ANY && env.may_use_stack(callee) => {
                let leaks = env.may_leak_stack(callee);
                Some((inst, Need::Call { live, leaks }))
            }
            Op::Return | Op::TailCall(_) => Some((inst, Need::Exit)),
            _ => None,
        };
        let needs = (body.blocks.values()).map(|it| it.insts.iter().filter_map(need).collect());
        Self {
            body,
            depths,
            needs: needs.collect(),
        }
    }

    /// The cost of a move in `block`: 1 for its size, plus its frequency-weighted time if hot.
    fn weight(&self, block: Block) -> f32 {
        match self.body.grows_for_speed(block) {
            true => 1.0 + 16.0 * self.body[block].runs,
            false => 1.0,
        }
    }

    fn cost(&self, moves: &[Move]) -> f32 {
        let weights = moves.iter().map(|it| self.weight(it.block));
        // Returns share one epilogue, so their moves count once.
        let at_returns = moves
            .iter()
            .filter(|it| self.body[it.before].op == Op::Return);
        weights.sum::<f32>() - at_returns.skip(1).count() as f32
    }

    /// For each frame, the most bytes that it and its ancestors take beyond what every path takes.
    fn bytes_ahead(&self) -> PrimaryMap<Frame, u64> {
        let body = self.body;
        let mut on_entry = body[Block::ENTRY].insts.iter();
        let first = on_entry.find_map(|&inst| body.frame_begun_by(inst));
        let mut ahead = PrimaryMap::with_capacity(body.frames.len());
        for (frame, data) in body.frames.iter() {
            let own = u64::from(data.bytes) + u64::from(data.align - STACK_ALIGNMENT);
            let own = if first == Some(frame) { 0 } else { own };
            ahead.push(ahead.get(data.parent).unwrap_or(&0) + own);
        }
        ahead
    }

    /// Of the depths that may be held, the one that the most calls need, by weight. That on entry
    /// only if there is no other.
    fn usual_depth(&self) -> Depth {
        let ahead = self.bytes_ahead();
        let mut weights = std::collections::BTreeMap::new();
        for (block, needs) in self.needs.iter() {
            for (_, need) in needs {
                if let Need::Call { live, .. } = *need
                    && ahead.get(live).is_some_and(|&it| it <= MAX_HELD_AHEAD)
                {
                    *weights.entry(self.depths.of(live)).or_insert(0.0) += self.weight(block);
                }
            }
        }
        weights.remove(&Depth::ON_ENTRY);
        let heaviest = weights.iter().max_by(|a, b| a.1.total_cmp(b.1));
        heaviest.map_or(Depth::ON_ENTRY, |(&depth, _)| depth)
    }

    fn moves(&self, strategy: Strategy) -> Vec<Move> {
        let body = self.body;
        let mut on_entry: PrimaryMap<Block, Option<Pointer>> = table(body.blocks.len(), None);
        on_entry[Block::ENTRY] = Some(Pointer::At(strategy.held));
        // This terminates: a block's state changes at most three times.
        let mut work = vec![Block::ENTRY];
        while let Some(block) = work.pop() {
            let entered = on_entry[block].expect("it was reached");
            let left = self.walk(block, entered, strategy, |_| {});
            for edge in &body[block].edges {
                let old = on_entry[edge.target];
                on_entry[edge.target] = Some(old.map_or(left, |old| self.join(old, left)));
                work.extend((on_entry[edge.target] != old).then_some(edge.target));
            }
        }
        let mut moves = Vec::from_iter((strategy.held != Depth::ON_ENTRY).then(|| Move {
            block: Block::ENTRY,
            before: body[Block::ENTRY].insts[0],
            depth: strategy.held,
        }));
        for (block, entered) in on_entry.iter() {
            let entered = entered.unwrap_or(Pointer::Unknown);
            self.walk(block, entered, strategy, |it| moves.push(it));
        }
        moves
    }

    fn join(&self, a: Pointer, b: Pointer) -> Pointer {
        match (a, b) {
            _ if a == b => a,
            (Pointer::At(depth), leaked @ Pointer::LeakedIn(frame))
            | (leaked @ Pointer::LeakedIn(frame), Pointer::At(depth))
                if self.depths.of(frame) == depth =>
            {
                leaked
            }
            _ => Pointer::Unknown,
        }
    }

    /// Reports the moves in `block`, and gives the state at its end.
    fn walk(
        &self,
        block: Block,
        mut pointer: Pointer,
        strategy: Strategy,
        mut add: impl FnMut(Move),
    ) -> Pointer {
        let mut set = |before: Value, depth: Depth| {
            add(Move {
                block,
                before,
                depth,
            });
            Pointer::At(depth)
        };
        for &(inst, need) in &self.needs[block] {
            let (live, leaks) = match need {
                Need::Call { live, leaks } => (live, leaks),
                Need::Exit => (Frame::NONE, false),
                Need::Begin(frame) => {
                    // The leak is from an earlier activation of this frame, whose epilogue repaired
                    // it in the input.
                    if pointer == Pointer::LeakedIn(frame) {
                        pointer = Pointer::Unknown;
                    }
                    continue;
                }
            };
            let depth = self.depths.of(live);
            if pointer != Pointer::At(depth) && pointer != Pointer::LeakedIn(live) {
                pointer = set(inst, depth);
            }
            if leaks {
                pointer = Pointer::LeakedIn(live);
            }
        }
        let is_at_held = self.join(pointer, Pointer::At(strategy.held)) != Pointer::Unknown;
        if strategy.returns_to_held && !is_at_held && !self.body[block].edges.is_empty() {
            pointer = set(self.body.terminator(block), strategy.held);
        }
        pointer
    }
}
