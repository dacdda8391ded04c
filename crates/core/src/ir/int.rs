//! Integer operators, the same for both widths.

use super::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W32,
    W64,
}

impl Width {
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::I32 => Some(Self::W32),
            Type::I64 => Some(Self::W64),
            _ => None,
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::W32 => Type::I32,
            Self::W64 => Type::I64,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::W32 => 32,
            Self::W64 => 64,
        }
    }

    /// All ones. Constants are kept zero-extended, so this is also -1.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn signed(self, bits: u64) -> i64 {
        match self {
            Self::W32 => i64::from(bits as i32),
            Self::W64 => bits as i64,
        }
    }
}

/// In the order of the opcodes: first the tests, then the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum IntOp {
    Eqz, Eq, Ne, LtS, LtU, GtS, GtU, LeS, LeU, GeS, GeU,
    Clz, Ctz, Popcnt, Add, Sub, Mul, DivS, DivU, RemS, RemU,
    And, Or, Xor, Shl, ShrS, ShrU, Rotl, Rotr,
}

use IntOp::*;

const TESTS: [IntOp; 11] = [Eqz, Eq, Ne, LtS, LtU, GtS, GtU, LeS, LeU, GeS, GeU];
const ARITHMETIC: [IntOp; 18] = [
    Clz, Ctz, Popcnt, Add, Sub, Mul, DivS, DivU, RemS, RemU, And, Or, Xor, Shl, ShrS, ShrU, Rotl,
    Rotr,
];

impl IntOp {
    pub fn from_opcode(opcode: u8) -> Option<(Self, Width)> {
        let at = |first: u8| usize::from(opcode - first);
        Some(match opcode {
            0x45..=0x4f => (TESTS[at(0x45)], Width::W32),
            0x50..=0x5a => (TESTS[at(0x50)], Width::W64),
            0x67..=0x78 => (ARITHMETIC[at(0x67)], Width::W32),
            0x79..=0x8a => (ARITHMETIC[at(0x79)], Width::W64),
            _ => return None,
        })
    }

    pub fn opcode(self, width: Width) -> u8 {
        match (self.is_test(), width) {
            (true, Width::W32) => 0x45 + self as u8,
            (true, Width::W64) => 0x50 + self as u8,
            (false, Width::W32) => 0x67 + (self as u8 - Clz as u8),
            (false, Width::W64) => 0x79 + (self as u8 - Clz as u8),
        }
    }

    /// Whether the result is an i32 that is 0 or 1.
    pub fn is_test(self) -> bool {
        self as u8 <= GeU as u8
    }

    pub fn is_unary(self) -> bool {
        matches!(self, Eqz | Clz | Ctz | Popcnt)
    }

    pub fn divides(self) -> bool {
        matches!(self, DivS | DivU | RemS | RemU)
    }

    pub fn result(self, width: Width) -> Type {
        if self.is_test() {
            Type::I32
        } else {
            width.ty()
        }
    }

    /// The operator that gives the same result with its operands exchanged.
    pub fn swapped(self) -> Option<Self> {
        Some(match self {
            Eq | Ne | Add | Mul | And | Or | Xor => self,
            LtS => GtS,
            LtU => GtU,
            GtS => LtS,
            GtU => LtU,
            LeS => GeS,
            LeU => GeU,
            GeS => LeS,
            GeU => LeU,
            _ => return None,
        })
    }

    /// The comparison that gives the opposite answer.
    pub fn negated(self) -> Option<Self> {
        Some(match self {
            Eq => Ne,
            Ne => Eq,
            LtS => GeS,
            LtU => GeU,
            GtS => LeS,
            GtU => LeU,
            LeS => GtS,
            LeU => GtU,
            GeS => LtS,
            GeU => LtU,
            _ => return None,
        })
    }

    /// The same operator for operands whose sign bits are clear.
    pub fn unsigned(self) -> Self {
        match self {
            LtS => LtU,
            GtS => GtU,
            LeS => LeU,
            GeS => GeU,
            DivS => DivU,
            RemS => RemU,
            ShrS => ShrU,
            _ => self,
        }
    }

    /// The result on constants, or `None` where the operator traps. Unary ones ignore `b`.
    pub fn eval(self, width: Width, a: u64, b: u64) -> Option<u64> {
        let (sa, sb) = (width.signed(a), width.signed(b));
        let bits = width.bits();
        let shift = b as u32 % bits;
        let rotate = |left: u32| a << left | a >> ((bits - left) % bits);
        let result = match self {
            Eqz => u64::from(a == 0),
            Eq => u64::from(a == b),
            Ne => u64::from(a != b),
            LtS => u64::from(sa < sb),
            LtU => u64::from(a < b),
            GtS => u64::from(sa > sb),
            GtU => u64::from(a > b),
            LeS => u64::from(sa <= sb),
            LeU => u64::from(a <= b),
            GeS => u64::from(sa >= sb),
            GeU => u64::from(a >= b),
            Clz => u64::from(a.leading_zeros() - (64 - bits)),
            Ctz => u64::from(a.trailing_zeros().min(bits)),
            Popcnt => u64::from(a.count_ones()),
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            DivS if a == width.sign_bit() && sb == -1 => return None,
            DivS => sa.checked_div(sb)? as u64,
            DivU => a.checked_div(b)?,
            RemS if sb == -1 => 0,
            RemS => sa.checked_rem(sb)? as u64,
            RemU => a.checked_rem(b)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << shift,
            ShrS => (sa >> shift) as u64,
            ShrU => a >> shift,
            Rotl => rotate(shift),
            Rotr => rotate((bits - shift) % bits),
        };
        Some(result & width.mask())
    }
}
