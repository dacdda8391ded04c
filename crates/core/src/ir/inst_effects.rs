//! The effects and the reach of each instruction: the single source of truth for what may be
//! removed, reused or reordered.

use super::{Body, Bulk, Callee, Effects, Env, IntOp, Op, Reach, Span, Value, opcode};

impl Body {
    pub fn effects(&self, env: &Env, inst: Value) -> Effects {
        let data = &self[inst];
        let access = |kind: Effects| match (env.memory.shared, data.note.in_bounds) {
            (true, _) => Effects::BARRIER,
            (false, true) => kind,
            (false, false) => kind | Effects::OUT_OF_BOUNDS,
        };
        match data.op {
            Op::Int(op, width) if op.divides() => match self.bits(self.args(inst)[1]) {
                None | Some(0) => Effects::TRAPS,
                Some(divisor) if op == IntOp::DivS && divisor == width.mask() => Effects::TRAPS,
                Some(_) => Effects::empty(),
            },
            Op::Numeric(code) if opcode::traps(code) => Effects::TRAPS,
            Op::Load(_) => access(Effects::READS_MEMORY),
            Op::Store(_) => access(Effects::WRITES_MEMORY),
            Op::GlobalGet(global) if env.globals[global as usize].mutable => Effects::READS_GLOBAL,
            // A frame reads the stack pointer, so callers must have stored it before the call.
            Op::Frame(_) => Effects::READS_GLOBAL,
            Op::GlobalSet(_) => Effects::WRITES_GLOBAL,
            Op::TryVarGet(_) => Effects::READS_TRY_VAR,
            Op::TryVarSet(_) => Effects::WRITES_TRY_VAR,
            Op::Call(callee, _) | Op::TailCall(callee) => env.summary(callee).effects,
            Op::Rare(id) => env.rare[id as usize].effects,
            Op::Unreachable => Effects::TRAPS,
            Op::Throw(_) | Op::Rethrow(_) => Effects::THROWS,
            Op::ThrowRef => Effects::THROWS | Effects::TRAPS,
            _ => Effects::empty(),
        }
    }

    /// Whether an instruction may be executed speculatively. Calls never are, even pure ones, since
    /// they may be slow.
    pub fn is_speculable(&self, env: &Env, inst: Value) -> bool {
        self[inst].op.callee().is_none() && self.effects(env, inst).is_empty()
    }

    /// How `inst` accesses memory through one operand. Deriving the result from the address does
    /// not count as capturing it; the caller must follow the result.
    pub fn reach(&self, env: &Env, inst: Value, operand: usize) -> Reach {
        let op = self[inst].op;
        let bulk_span = || match self.bits(self.args(inst)[2]) {
            Some(bytes) => Span::new(0, bytes),
            None => Span::new(0, i32::MAX as u64 / 2),
        };
        match (op, operand) {
            (Op::Int(..) | Op::Numeric(_) | Op::Select | Op::Branch | Op::Switch(_), _) => {
                Reach::NONE
            }
            (Op::Load(access), _) => Reach::reading(access.span()),
            (Op::Store(access), 0) => Reach::writing(access.span()),
            (Op::Call(Callee::Direct(func), _) | Op::TailCall(Callee::Direct(func)), _) => {
                let known = env.funcs[func].reach.get(operand);
                known.copied().unwrap_or(Reach::CAPTURES)
            }
            _ => match (env.bulk(op), operand) {
                (Some(_), 0) => Reach::writing(bulk_span()),
                (Some(Bulk::Copy), 1) => Reach::reading(bulk_span()),
                (Some(_), 2) => Reach::NONE,
                _ => Reach::CAPTURES,
            },
        }
    }
}
