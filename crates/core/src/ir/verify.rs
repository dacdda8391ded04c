//! The IR verifier, which runs in builds with debug assertions. It checks that:
//!
//! - every block is reachable, ends with its one terminator, and has that terminator's edges;
//! - an edge goes to a higher id, or back to a block that dominates it;
//! - each value is defined once, and definitions dominate uses;
//! - operand and edge-argument counts and types match (all reference types count as equal);
//! - regions are entered only by their try, and tail calls and rethrows are in the right region;
//! - frames nest, are not mixed with explicit stack-pointer arithmetic, and begin before the calls
//!   that name them.

use std::mem::discriminant;

use cranelift_entity::PrimaryMap;

use super::{
    Block, Body, Dominators, Env, Frame, Op, Preds, Region, RegionKind, STACK_ALIGNMENT, Type,
    Value, table,
};

macro_rules! check {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}

impl Body {
    /// Panics, naming `stage`, if an invariant is broken.
    pub fn debug_verify(&self, env: &Env, stage: &str) {
        if cfg!(debug_assertions)
            && let Err(fault) = self.verify(env)
        {
            panic!("broken IR after {stage}: {fault}\n{self}");
        }
    }

    fn verify(&self, env: &Env) -> Result<(), String> {
        let preds = Preds::new(self);
        check!(
            preds.of(Block::ENTRY).is_empty(),
            "an edge goes to the entry"
        );
        for block in self.blocks.keys().skip(1) {
            let entered = preds.of(block).iter().any(|pred| pred.block < block);
            check!(entered, "{block} has no forward edge into it");
        }
        let dominators = Dominators::new(self, &preds);
        let mut defined: PrimaryMap<Value, Option<Block>> = table(self.insts.len(), None);
        for (block, data) in self.blocks.iter() {
            let visible = |defined: &PrimaryMap<Value, Option<Block>>, value: Value| {
                self[value].op.is_constant()
                    || defined[value].is_some_and(|home| dominators.dominates(home, block))
            };
            for &value in data.params.iter().chain(&data.insts) {
                for &arg in self.args(value) {
                    check!(visible(&defined, arg), "{arg} does not dominate {value}");
                }
                check!(defined[value].is_none(), "{value} is defined twice");
                defined[value] = Some(block);
                (self.results(value)).for_each(|result| defined[result] = Some(block));
                self.verify_types(env, value)?;
            }
            for edge in &data.edges {
                for &arg in &edge.args {
                    check!(visible(&defined, arg), "{arg} does not dominate {block}");
                }
                let loops = dominators.dominates(edge.target.min(block), block);
                check!(loops, "{block} jumps into the middle of a loop");
            }
            self.verify_terminator(block, &preds)?;
        }
        self.verify_frames(env)
    }

    fn verify_frames(&self, env: &Env) -> Result<(), String> {
        check!(
            !(self.has_frames() && self.moves_stack_pointer),
            "frames stand beside arithmetic on the stack pointer"
        );
        for (frame, data) in self.frames.iter() {
            let is_nested = data.parent == Frame::NONE || data.parent < frame;
            check!(is_nested, "{frame} comes before its parent");
            check!(data.bytes % STACK_ALIGNMENT == 0, "{frame} is not aligned");
        }
        let mut has_begun = table(self.frames.len(), false);
        for (_, inst) in self.all_insts() {
            match self[inst].op {
                Op::Frame(frame) => {
                    check!(self.frames.is_valid(frame), "{frame} is not in the table");
                    has_begun[frame] = true;
                }
                Op::Call(_, Frame::NONE) => {}
                Op::Call(callee, Frame::ANY) => {
                    check!(!env.may_use_stack(callee), "{inst} needs a stack pointer");
                }
                Op::Call(_, frame) => {
                    let is_live = has_begun.get(frame) == Some(&true);
                    check!(is_live, "{inst} comes before {frame} begins");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn have_types(&self, values: &[Value], types: impl ExactSizeIterator<Item = Type>) -> bool {
        values.len() == types.len()
            && (values.iter().zip(types)).all(|(&value, ty)| {
                (self[value].ty).is_some_and(|own| discriminant(&own) == discriminant(&ty))
            })
    }

    fn verify_types(&self, env: &Env, inst: Value) -> Result<(), String> {
        let args = self.args(inst);
        let are = |values: &[Value], types: &[Type]| self.have_types(values, types.iter().copied());
        let address = if env.memory.is_64 {
            Type::I64
        } else {
            Type::I32
        };
        let typed = match self[inst].op {
            Op::Int(op, width) => {
                are(args, &[width.ty(); 2][usize::from(op.is_unary())..])
                    && self.ty(inst) == op.result(width)
            }
            Op::Select => are(args, &[self.ty(inst), self.ty(inst), Type::I32]),
            Op::Load(access) => are(args, &[address]) && self.ty(inst) == access.ty(),
            Op::Store(access) => are(args, &[address, access.ty()]),
            Op::TryVarSet(try_var) => are(args, &[self.try_vars[try_var as usize]]),
            Op::Branch | Op::Switch(_) => are(args, &[Type::I32]),
            op @ (Op::Call(callee, _) | Op::TailCall(callee)) => {
                let signature = env.callee_signature(callee);
                let target = usize::from(op.direct_callee().is_none());
                let results = matches!(op, Op::TailCall(_))
                    || self.results(inst).len() == signature.results.len();
                results && are(&args[..args.len() - target], &signature.params)
            }
            _ => true,
        };
        check!(typed, "{inst} has the wrong operands or results");
        Ok(())
    }

    fn verify_terminator(&self, block: Block, preds: &Preds) -> Result<(), String> {
        let data = &self[block];
        let edge_count = |op: Op| match op {
            Op::Jump => Some(1),
            Op::Branch => Some(2),
            Op::Switch(cases) => {
                (self.cases[cases as usize].iter().max()).map(|&last| last as usize + 1)
            }
            Op::Try => match &self.regions[self[data.edges.first()?.target].region].kind {
                RegionKind::TryTable(clauses) | RegionKind::LegacyTry(clauses) => {
                    Some(1 + clauses.len())
                }
                RegionKind::Delegate(_) => Some(1),
                _ => None,
            },
            Op::Return | Op::TailCall(_) | Op::Unreachable => Some(0),
            Op::Throw(_) | Op::ThrowRef | Op::Rethrow(_) => Some(0),
            _ => None,
        };
        check!(!data.insts.is_empty(), "{block} is empty");
        let op = self.terminator_op(block);
        check!(
            edge_count(op) == Some(data.edges.len()),
            "{block} has the wrong edges"
        );
        for &inst in self.straight(block) {
            let op = self[inst].op;
            let ordinary = edge_count(op).is_none() && !op.is_constant() && op != Op::Param;
            check!(ordinary, "{inst} can't stand in the middle of {block}");
        }
        let inside = |region: Region| self.enclosing(data.region).any(|it| it == region);
        match op {
            Op::TailCall(_) => check!(data.region == Region::ROOT, "tail call in a try"),
            Op::Rethrow(region) => check!(inside(region), "{block} is outside its catch"),
            _ => {}
        }
        for edge in &data.edges {
            let target = &self[edge.target];
            if op == Op::Try {
                let nested =
                    [target.region, self.regions[target.region].parent].contains(&data.region);
                check!(nested, "{block} enters a region that is not its own");
                check!(
                    preds.of(edge.target).len() == 1,
                    "{} is shared",
                    edge.target
                );
            } else {
                check!(inside(target.region), "{block} jumps into a region");
                let types = target.params.iter().map(|&param| self.ty(param));
                check!(
                    self.have_types(&edge.args, types),
                    "{block} passes the wrong arguments"
                );
            }
        }
        Ok(())
    }
}
