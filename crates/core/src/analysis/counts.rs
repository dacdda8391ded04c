//! Counts operations, by the kinds that the cost model values.

use crate::ir::{Body, Callee, Env, Op};
use crate::report::Counts;

impl Counts {
    pub(crate) fn of(env: &Env, body: &Body) -> Self {
        let mut counts = Self::default();
        body.all_insts()
            .for_each(|(_, inst)| counts.add(env, body[inst].op));
        counts
    }

    pub(crate) fn add(&mut self, env: &Env, op: Op) {
        match op {
            Op::Call(callee, _) | Op::TailCall(callee) => {
                self.calls += 1;
                self.indirect += u32::from(!matches!(callee, Callee::Direct(_)));
            }
            Op::Branch | Op::Switch(_) => self.branches += 1,
            Op::Jump | Op::Return | Op::Try | Op::Unreachable => {}
            _ if env.allocates(op) => self.allocs += 1,
            _ => self.prims += 1,
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, u32::saturating_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.combine(other, u32::saturating_sub)
    }

    fn combine(self, other: Self, with: fn(u32, u32) -> u32) -> Self {
        Self {
            calls: with(self.calls, other.calls),
            allocs: with(self.allocs, other.allocs),
            prims: with(self.prims, other.prims),
            branches: with(self.branches, other.branches),
            indirect: with(self.indirect, other.indirect),
        }
    }
}
