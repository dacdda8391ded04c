//! The operators. Those that the optimizer reasons about have a variant; the rest are [`Op::Rare`].

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::{Frame, Func, IntOp, Region, Span, Type, Width};

#[derive(Clone, Copy, Debug, Eq)]
pub enum Op {
    /// A block parameter.
    Param,
    /// One of the several results of its operand.
    Result,

    // Constants belong to no block: lowering rematerializes them at each use.
    /// An integer, zero-extended, or the bits of a float.
    Const(u64),
    /// The null reference, or the zero vector.
    Zero,
    RefFunc(Func),

    Int(IntOp, Width),
    /// A float operator or a conversion, by its one-byte opcode.
    Numeric(u8),
    Select,
    Load(Access),
    Store(Access),
    GlobalGet(u32),
    GlobalSet(u32),
    /// Try variables are mutable: they carry values that change inside a try body to its handlers.
    TryVarGet(u32),
    TryVarSet(u32),
    /// A call, with the innermost shadow-stack frame that is live during it.
    Call(Callee, Frame),
    /// Allocates a shadow-stack frame, with unspecified contents, and returns its lowest address.
    Frame(Frame),
    /// An index into [`Env::rare`](super::Env).
    Rare(u32),

    // Terminators.
    Jump,
    /// Takes edge 0 when the operand is not zero, else edge 1.
    Branch,
    /// An index into [`Body::cases`](super::Body).
    Switch(u32),
    /// Edge 0 enters the try body; each other edge goes to one clause's handler, its landing block.
    Try,
    Return,
    /// Only in the root region, since a tail call leaves every handler first.
    TailCall(Callee),
    Unreachable,
    Throw(u32),
    ThrowRef,
    /// Throws again what the given catch body caught.
    Rethrow(Region),
}

// Every instruction holds an `Op`, so keep it small.
const _: () = assert!(size_of::<Op>() <= 16);

// Not derived: inlined, a comparison with a known operator folds to a test of the tag.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && self.fields() == other.fields()
    }
}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (discriminant(self), self.fields().0).hash(state);
    }
}

impl Op {
    /// All that tells two operators of one variant apart.
    #[inline]
    fn fields(self) -> (u64, u64) {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let call = |callee: Callee, live: Frame| match callee {
            Callee::Direct(func) => (func.0.into(), pair(0, live.0)),
            Callee::Indirect { ty, table } => (pair(ty, table), pair(1, live.0)),
            Callee::Ref { ty } => (ty.into(), pair(2, live.0)),
        };
        match self {
            Self::Const(bits) => (bits, 0),
            Self::Int(op, width) => (pair(op as u32, width as u32), 0),
            Self::Numeric(code) => (code.into(), 0),
            Self::Load(it) | Self::Store(it) => {
                (pair(it.offset, it.opcode.into()), it.align.into())
            }
            Self::Call(callee, live) => call(callee, live),
            Self::TailCall(callee) => call(callee, Frame::NONE),
            Self::RefFunc(Func(index))
            | Self::GlobalGet(index)
            | Self::GlobalSet(index)
            | Self::TryVarGet(index)
            | Self::TryVarSet(index)
            | Self::Frame(Frame(index))
            | Self::Rare(index)
            | Self::Switch(index)
            | Self::Throw(index)
            | Self::Rethrow(Region(index)) => (index.into(), 0),
            Self::Param
            | Self::Result
            | Self::Zero
            | Self::Select
            | Self::Jump
            | Self::Branch
            | Self::Try
            | Self::Return
            | Self::Unreachable
            | Self::ThrowRef => (0, 0),
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Zero | Self::RefFunc(_))
    }

    pub fn has_edges(self) -> bool {
        matches!(
            self,
            Self::Jump | Self::Branch | Self::Switch(_) | Self::Try
        )
    }

    pub fn callee(self) -> Option<Callee> {
        match self {
            Self::Call(callee, _) | Self::TailCall(callee) => Some(callee),
            _ => None,
        }
    }

    pub fn direct_callee(self) -> Option<Func> {
        match self.callee()? {
            Callee::Direct(func) => Some(func),
            _ => None,
        }
    }

    /// The same kind of call, to `func`.
    pub fn redirected(self, func: Func) -> Self {
        match self {
            Self::Call(_, live) => Self::Call(Callee::Direct(func), live),
            _ => Self::TailCall(Callee::Direct(func)),
        }
    }

    /// The operator that gives the same result with its two operands exchanged.
    pub fn swapped(self) -> Option<Self> {
        match self {
            Self::Int(op, width) => Some(Self::Int(op.swapped()?, width)),
            _ => None,
        }
    }

    /// The comparison that gives the opposite answer, NaNs included.
    pub fn negated(self) -> Option<Self> {
        use opcode::{F32_EQ, F32_NE, F64_EQ, F64_NE};
        match self {
            Self::Int(op, width) => Some(Self::Int(op.negated()?, width)),
            Self::Numeric(code @ (F32_EQ | F64_EQ)) => Some(Self::Numeric(code + 1)),
            Self::Numeric(code @ (F32_NE | F64_NE)) => Some(Self::Numeric(code - 1)),
            _ => None,
        }
    }
}

/// What a call calls. An indirect call's target is its last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(Func),
    Indirect { ty: u32, table: u32 },
    Ref { ty: u32 },
}

/// A plain load from, or store to, memory 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub opcode: u8,
    pub align: u8,
    pub offset: u32,
}

/// Type, bytes and signedness of each load from opcode 0x28 on, then of each store.
#[rustfmt::skip]
const ACCESSES: [(Type, u8, bool); 23] = {
    use Type::{F32, F64, I32, I64};
    [
        (I32, 4, false), (I64, 8, false), (F32, 4, false), (F64, 8, false),
        (I32, 1, true), (I32, 1, false), (I32, 2, true), (I32, 2, false),
        (I64, 1, true), (I64, 1, false), (I64, 2, true), (I64, 2, false),
        (I64, 4, true), (I64, 4, false),
        (I32, 4, false), (I64, 8, false), (F32, 4, false), (F64, 8, false),
        (I32, 1, false), (I32, 2, false), (I64, 1, false), (I64, 2, false), (I64, 4, false),
    ]
};

impl Access {
    /// The plain load of this many bytes: of a float if `ty` is one, else of the narrowest integer.
    pub fn load(ty: Type, bytes: u32, offset: u32) -> Self {
        let ty = if ty == Type::I64 && bytes < 8 {
            Type::I32
        } else {
            ty
        };
        let row = ACCESSES
            .iter()
            .position(|&row| row == (ty, bytes as u8, false));
        Self {
            opcode: opcode::FIRST_LOAD + row.expect("a size that the type has") as u8,
            align: 0,
            offset,
        }
    }

    /// The store with the same type, size and offset as this unsigned load.
    pub fn as_store(self) -> Self {
        let mut stores =
            (opcode::FIRST_STORE..=opcode::LAST_STORE).map(|opcode| Self { opcode, ..self });
        (stores.find(|store| store.row() == self.row())).expect("every unsigned load has a store")
    }

    /// Rebases an access whose offset is relative to the first byte of `outer` onto `outer`'s
    /// address.
    pub fn within(self, outer: Self) -> Self {
        Self {
            offset: self.offset + outer.offset,
            align: outer.align.min(self.bytes().ilog2() as u8),
            ..self
        }
    }

    pub fn span(self) -> Span {
        Span::new(self.offset.into(), self.bytes().into())
    }

    fn row(self) -> (Type, u8, bool) {
        ACCESSES[usize::from(self.opcode - opcode::FIRST_LOAD)]
    }

    /// The type of the value loaded or stored.
    pub fn ty(self) -> Type {
        self.row().0
    }

    pub fn bytes(self) -> u32 {
        self.row().1.into()
    }

    pub fn is_signed(self) -> bool {
        self.row().2
    }

    /// One past the last byte touched, counted from the address operand.
    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.bytes())
    }

    /// An access to the same bytes, as a value of another type or sign.
    pub fn retyped(self, ty: Type, signed: bool) -> Option<Self> {
        let mut same_kind = if self.opcode < opcode::FIRST_STORE {
            opcode::FIRST_LOAD..=opcode::FIRST_STORE - 1
        } else {
            opcode::FIRST_STORE..=opcode::LAST_STORE
        };
        let wanted = (ty, self.row().1, signed);
        same_kind.find_map(|opcode| Some(Self { opcode, ..self }).filter(|it| it.row() == wanted))
    }
}

/// The one-byte opcodes that rules mention.
pub mod opcode {
    pub const FIRST_LOAD: u8 = 0x28;
    pub const FIRST_STORE: u8 = 0x36;
    pub const LAST_STORE: u8 = 0x3e;
    pub const F32_EQ: u8 = 0x5b;
    pub const F32_NE: u8 = 0x5c;
    pub const F64_EQ: u8 = 0x61;
    pub const F64_NE: u8 = 0x62;
    pub const F64_GE: u8 = 0x66;
    pub const F32_ADD: u8 = 0x92;
    pub const F32_COPYSIGN: u8 = 0x98;
    pub const F64_ADD: u8 = 0xa0;
    pub const F64_COPYSIGN: u8 = 0xa6;
    pub const WRAP: u8 = 0xa7;
    pub const EXTEND_S: u8 = 0xac;
    pub const EXTEND_U: u8 = 0xad;
    pub const F32_CONVERT_I32_S: u8 = 0xb2;
    pub const F64_CONVERT_I32_S: u8 = 0xb7;
    pub const F64_PROMOTE: u8 = 0xbb;
    pub const I32_REINTERPRET: u8 = 0xbc;
    pub const I64_REINTERPRET: u8 = 0xbd;
    pub const F32_REINTERPRET: u8 = 0xbe;
    pub const F64_REINTERPRET: u8 = 0xbf;
    pub const I32_EXTEND8: u8 = 0xc0;
    pub const I32_EXTEND16: u8 = 0xc1;
    pub const I64_EXTEND8: u8 = 0xc2;
    pub const I64_EXTEND16: u8 = 0xc3;
    pub const I64_EXTEND32: u8 = 0xc4;

    /// Operands of an [`Op::Numeric`](super::Op).
    pub fn arity(code: u8) -> usize {
        match code {
            F32_EQ..=F64_GE | F32_ADD..=F32_COPYSIGN | F64_ADD..=F64_COPYSIGN => 2,
            _ => 1,
        }
    }

    /// The float-to-integer truncations that trap when out of range.
    pub fn traps(code: u8) -> bool {
        matches!(code, 0xa8..=0xab | 0xae..=0xb1)
    }

    /// The sign extension that keeps this many low bits.
    pub fn extension(width: super::Width, kept: u64) -> Option<u8> {
        match (width.bits(), kept) {
            (32, 8) => Some(I32_EXTEND8),
            (32, 16) => Some(I32_EXTEND16),
            (64, 8) => Some(I64_EXTEND8),
            (64, 16) => Some(I64_EXTEND16),
            (64, 32) => Some(I64_EXTEND32),
            _ => None,
        }
    }

    /// For a sign extension, how many low bits it keeps.
    pub fn extends_from(code: u8) -> Option<u32> {
        match code {
            I32_EXTEND8 | I64_EXTEND8 => Some(8),
            I32_EXTEND16 | I64_EXTEND16 => Some(16),
            I64_EXTEND32 | EXTEND_S => Some(32),
            _ => None,
        }
    }
}
