//! Store-to-load forwarding and redundant load and store elimination, for memory and globals. Also
//! folds constants from addresses into access offsets.
//!
//! Except for shadow-stack frames, two accesses are known not to alias only if they have the same
//! base and disjoint offsets. That assumes nothing about the program.

use super::builder::Builder;
use super::contents::Place;
use crate::ir::{Access, Frame, IntOp, Note, Op, Type, Value, Width, opcode, size};
use crate::rules::Rule::*;

/// A longer constant takes more bytes than the load that it would replace.
const MAX_FORWARDED_CONSTANT: u32 = 5;

impl Builder<'_> {
    pub(super) fn begin_frame(&mut self, frame: Frame) -> Value {
        let address = self.append(Op::Frame(frame), &[], &[Type::I32], Note::default());
        self.possible[address] = !u64::from(self.body.frames[frame].align - 1);
        self.learn_accessed(address, self.body.frames[frame].bytes.into());
        address
    }

    /// The frame's base and the offset of `address`, if it points into a frame or one past its end.
    pub(super) fn frame_offset(&self, address: Value) -> Option<(Value, u64)> {
        let (base, offset) = self
            .with_constant(address, IntOp::Add)
            .unwrap_or((address, 0));
        (offset <= self.body.frame_bytes(base)?.into()).then_some((base, offset))
    }

    pub(super) fn offsets_in_one_frame(&self, a: Value, b: Value) -> Option<(u64, u64)> {
        let (a, b) = self.frame_offset(a).zip(self.frame_offset(b))?;
        (a.0 == b.0).then_some((a.1, b.1))
    }

    /// Whether two bases can't alias. Value ids follow program order, and neither a constant nor a
    /// value defined before a frame can point into that frame.
    fn are_apart(&self, a: Value, b: Value) -> bool {
        let is_frame = |value: Value| matches!(self.body[value].op, Op::Frame(_));
        let is_fixed = |value: Value| self.body.bits(value).is_some();
        a != b && (is_frame(a.max(b)) || is_frame(a.min(b)) && is_fixed(a.max(b)))
    }

    pub(super) fn load(&mut self, access: Access, address: Value, note: Note) -> Value {
        if let Some(constant) = self.load_read_only(access, address) {
            return constant;
        }
        let (base, access) = self.split_address(address, access);
        let known = self
            .contents
            .at(base, access)
            .find(|&(known, value)| self.loads_as(known, value, access));
        match known {
            Some((known, value)) if known.opcode == access.opcode => return value,
            Some((_, value)) => {
                return self.rewritten(self.width_of(value), (ForwardFitting, value));
            }
            None => {}
        }
        let value = self.access(Op::Load(access), access, &[base], &[access.ty()], note);
        self.possible[value] = self.result_bits(Op::Load(access), &[]);
        self.remember(base, access, value);
        value
    }

    /// Whether `load` gives exactly `value`, which `known` loaded from or stored to the same bytes.
    fn loads_as(&self, known: Access, value: Value, load: Access) -> bool {
        let value_bits = load.bytes() * 8 - u32::from(load.is_signed());
        let fits = self
            .possible_bits(value)
            .checked_shr(value_bits)
            .unwrap_or(0)
            == 0;
        let is_long_constant = self.body.bits(value).is_some()
            && size::operand(&self.body, value) > MAX_FORWARDED_CONSTANT;
        let whole = matches!(load.ty(), Type::F32 | Type::F64) || fits;
        known.opcode == load.opcode || (known.ty() == load.ty() && whole && !is_long_constant)
    }

    pub(super) fn store(&mut self, access: Access, address: Value, value: Value, note: Note) {
        let (base, access) = self.split_address(address, access);
        let (access, value) = self.shorten_stored(access, value);
        if self
            .contents
            .at(base, access)
            .any(|(_, known)| known == value)
        {
            return;
        }
        self.access(Op::Store(access), access, &[base, value], &[], note);
        let mut contents = std::mem::take(&mut self.contents);
        contents.0.retain(|(place, _)| match *place {
            Place::Memory(other_base, _) if self.are_apart(base, other_base) => true,
            Place::Memory(other_base, other) => {
                other_base == base
                    && (other.end() <= access.offset.into() || access.end() <= other.offset.into())
            }
            Place::Global(_) => true,
        });
        self.contents = contents;
        self.remember(base, access, value);
    }

    fn remember(&mut self, base: Value, access: Access, value: Value) {
        // With shared memory, another thread can change the bytes at any time.
        if !self.env.memory.shared && !self.body.skips_value_numbering {
            self.contents.remember(Place::Memory(base, access), value);
        }
    }

    fn access(
        &mut self,
        op: Op,
        access: Access,
        args: &[Value],
        results: &[Type],
        mut note: Note,
    ) -> Value {
        if self.is_accessible(args[0], access.end()) {
            note.in_bounds = true;
        } else if !note.in_bounds {
            self.learn_accessed(args[0], access.end());
        }
        self.append(op, args, results, note)
    }

    /// Folds a constant from the address into the access's offset. `add` wraps and an offset does
    /// not, so this needs proof that the sum can't overflow.
    fn split_address(&mut self, address: Value, access: Access) -> (Value, Access) {
        let width = if self.env.memory.is_64 {
            Width::W64
        } else {
            Width::W32
        };
        let (rule, base, added) = match (
            self.body.bits(address),
            self.with_constant(address, IntOp::Add),
        ) {
            (Some(bits), _) => (ConstantToOffset, self.body.int(width, 0), bits),
            (_, Some((base, added))) if self.is_accessible(base, added.saturating_add(1)) => {
                (AccessedToOffset, base, added)
            }
            (_, Some((base, added))) if self.range(base).1 <= width.mask() - added => {
                (BoundedToOffset, base, added)
            }
            _ => return (address, access),
        };
        let Some(offset) = u32::try_from(added)
            .ok()
            .and_then(|it| it.checked_add(access.offset))
        else {
            return (address, access);
        };
        let grows = size::unsigned(offset.into()) > size::unsigned(access.offset.into());
        if grows && self.uses[address] > 4 && self.body.bits(address).is_none() {
            return (address, access);
        }
        let offset = rule.apply(width, offset, |offset| offset.wrapping_add(1));
        (base, Access { offset, ..access })
    }

    /// Strips masks and conversions that don't affect the stored bytes. Stores a constant in its
    /// shortest form, which for a float may be an integer with the same bits.
    fn shorten_stored(&mut self, mut access: Access, mut value: Value) -> (Access, Value) {
        use opcode::*;
        let stored_bits = access.bytes() * 8;
        loop {
            let stored = u64::MAX >> (64 - stored_bits);
            let shorter = match (self.body[value].op, self.body.args(value)) {
                (Op::Const(bits), _) => {
                    let width = Width::of(access.ty());
                    let width = width.unwrap_or(if stored_bits == 32 {
                        Width::W32
                    } else {
                        Width::W64
                    });
                    let signed = ((bits << (64 - stored_bits)) as i64 >> (64 - stored_bits)) as u64;
                    let constant = self.body.int(width, signed);
                    (size::operand(&self.body, constant) < size::operand(&self.body, value))
                        .then_some((StoreShortConstant, constant))
                }
                _ if !self.is_single_use(value) => None,
                (Op::Int(IntOp::And, _), &[inner, mask]) => self
                    .body
                    .bits(mask)
                    .filter(|mask| mask & stored == stored)
                    .map(|_| (StoreWithoutMask, inner)),
                (
                    Op::Numeric(WRAP | EXTEND_U | EXTEND_S | I32_REINTERPRET..=F64_REINTERPRET),
                    &[inner],
                ) => Some((StoreUnconverted, inner)),
                (Op::Numeric(code), &[inner]) => extends_from(code)
                    .filter(|&kept| kept >= stored_bits)
                    .map(|_| (StoreUnextended, inner)),
                _ => None,
            };
            match shorter.and_then(|it| Some((access.retyped(self.body.ty(it.1), false)?, it))) {
                Some((retyped, rewrite)) => {
                    (access, value) = (retyped, self.rewritten(self.width_of(value), rewrite))
                }
                None => return (access, value),
            }
        }
    }

    pub(super) fn global_get(&mut self, global: u32, ty: Type) -> Value {
        if let Some(bits) = self.env.globals[global as usize].constant {
            return self.body.constant(Op::Const(bits), ty);
        }
        // Reuse only constants and values that need a local anyway: another `global.get` is as
        // short as a `local.get`, and saves the `local.tee`.
        if let Some(value) = self.contents.global(global)
            && (self.body.bits(value).is_some()
                || !(self.is_single_use(value) || self.body.skips_value_numbering))
        {
            return value;
        }
        let value = self.append(Op::GlobalGet(global), &[], &[ty], Note::default());
        self.contents.remember(Place::Global(global), value);
        value
    }

    pub(super) fn global_set(&mut self, global: u32, value: Value) {
        let globals = &self.env.globals;
        if globals[global as usize].unread || self.contents.global(global) == Some(value) {
            return;
        }
        self.append(Op::GlobalSet(global), &[value], &[], Note::default());
        self.contents.0.retain(|(place, _)| match *place {
            Place::Global(other) => {
                other != global
                    && !(globals[other as usize].imported && globals[global as usize].imported)
            }
            Place::Memory(..) => true,
        });
        self.contents.remember(Place::Global(global), value);
    }
}
