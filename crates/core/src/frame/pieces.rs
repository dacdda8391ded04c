//! Helpers that build the instructions to extract bytes from a value and to recombine them.

use crate::ir::{Access, Body, IntOp, Op, Type, Value, Values, Width, opcode};

/// Collects new instructions, for the caller to place. The simplifier tidies them afterwards.
pub struct Pieces<'a> {
    pub body: &'a mut Body,
    pub insts: &'a mut Values,
    /// The instruction that they replace, whose debug location they take.
    pub origin: Value,
}

impl Pieces<'_> {
    pub fn make(&mut self, op: Op, args: &[Value], results: &[Type]) -> Value {
        let inst = self.body.make(op, args, results);
        self.body.inherit_place(inst, self.origin);
        self.insts.push(inst);
        inst
    }

    pub fn load(&mut self, access: Access, base: Value, in_bounds: bool) -> Value {
        let load = self.make(Op::Load(access), &[base], &[access.ty()]);
        self.body[load].note.in_bounds = in_bounds;
        load
    }

    pub fn store(&mut self, access: Access, base: Value, value: Value, in_bounds: bool) {
        let store = self.make(Op::Store(access), &[base, value], &[]);
        self.body[store].note.in_bounds = in_bounds;
    }

    pub fn with_constant(&mut self, op: IntOp, value: Value, constant: u64) -> Value {
        let width = Width::of(self.body.ty(value)).expect("an integer");
        let constant = self.body.int(width, constant);
        self.make(Op::Int(op, width), &[value, constant], &[width.ty()])
    }

    /// The bits of `value` as an integer of this width, truncated or zero-extended.
    pub fn as_int(&mut self, value: Value, width: Width) -> Value {
        let (code, ty) = match (self.body.ty(value), width) {
            (Type::F32, _) => (opcode::I32_REINTERPRET, Type::I32),
            (Type::F64, _) => (opcode::I64_REINTERPRET, Type::I64),
            (Type::I32, Width::W64) => (opcode::EXTEND_U, Type::I64),
            (Type::I64, Width::W32) => (opcode::WRAP, Type::I32),
            _ => return value,
        };
        let converted = self.make(Op::Numeric(code), &[value], &[ty]);
        self.as_int(converted, width)
    }

    /// The result of `load`, given that `value` was stored `skipped` bytes below the load's
    /// address.
    pub fn extract(&mut self, mut value: Value, skipped: u32, load: Access) -> Value {
        let (from, width) = (self.body.ty(value), int_width(load.ty()));
        let unused_bits = width.bits() - load.bytes() * 8;
        if from == load.ty() && skipped == 0 && unused_bits == 0 {
            return value;
        }
        if skipped > 0 {
            value = self.as_int(value, int_width(from));
            value = self.with_constant(IntOp::ShrU, value, (skipped * 8).into());
        }
        value = self.as_int(value, width);
        match load.ty() {
            Type::F32 => self.make(Op::Numeric(opcode::F32_REINTERPRET), &[value], &[Type::F32]),
            Type::F64 => self.make(Op::Numeric(opcode::F64_REINTERPRET), &[value], &[Type::F64]),
            _ if unused_bits == 0 => value,
            _ if load.is_signed() => {
                value = self.with_constant(IntOp::Shl, value, unused_bits.into());
                self.with_constant(IntOp::ShrS, value, unused_bits.into())
            }
            _ => self.with_constant(IntOp::And, value, width.mask() >> unused_bits),
        }
    }
}

pub fn int_width(ty: Type) -> Width {
    match ty {
        Type::I64 | Type::F64 => Width::W64,
        _ => Width::W32,
    }
}
