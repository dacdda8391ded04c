//! A small builder for the bodies of helper functions.

use super::{Block, Body, Edge, IntOp, Op, Region, Signature, Type, Value, Width};

pub struct Writer {
    pub body: Body,
    signature: Signature,
    current: Block,
}

impl Writer {
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        Self {
            body: Body::with_params(params),
            signature: Signature {
                params: params.to_vec(),
                results: results.to_vec(),
            },
            current: Block::ENTRY,
        }
    }

    pub fn finish(self) -> (Signature, Body) {
        (self.signature, self.body)
    }

    pub fn param(&self, index: usize) -> Value {
        self.body.params()[index]
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.body.append(self.current, op, args, &[ty])
    }

    /// An instruction that has no result.
    pub fn run(&mut self, op: Op, args: &[Value]) -> Value {
        self.body.append(self.current, op, args, &[])
    }

    /// A constant of the same type as the integer `like`.
    pub fn int(&mut self, like: Value, bits: u64) -> Value {
        self.body.int(self.width(like), bits)
    }

    pub fn compute(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        let width = self.width(left);
        self.value(Op::Int(op, width), &[left, right], width.ty())
    }

    pub fn compare(&mut self, op: IntOp, left: Value, right: Value) -> Value {
        self.value(Op::Int(op, self.width(left)), &[left, right], Type::I32)
    }

    /// Emits `if condition { arm }`. `arm` must end with a terminator.
    pub fn leave_if(&mut self, condition: Value, arm: impl FnOnce(&mut Self)) {
        let fork = self.current;
        self.run(Op::Branch, &[condition]);
        let taken = self.begin_block();
        arm(self);
        let rest = self.begin_block();
        self.body[fork].edges = [taken, rest].map(|it| Edge::new(it, &[])).into();
    }

    /// Emits `v = first; while goes_on(v) { v = step(v) }`, and returns `v`.
    pub fn repeat(
        &mut self,
        first: Value,
        goes_on: impl FnOnce(&mut Self, Value) -> Value,
        step: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let before = self.current;
        let header = self.begin_block();
        self.body.append_jump(before, Edge::new(header, &[first]));
        let variable = self.body.add_param(header, self.body.ty(first));
        let condition = goes_on(self, variable);
        self.leave_if(condition, |out| {
            let next = step(out, variable);
            (out.body).append_jump(out.current, Edge::new(header, &[next]));
        });
        variable
    }

    fn begin_block(&mut self) -> Block {
        self.current = self.body.add_block(Region::ROOT);
        self.current
    }

    fn width(&self, value: Value) -> Width {
        Width::of(self.body.ty(value)).expect("an integer")
    }
}
