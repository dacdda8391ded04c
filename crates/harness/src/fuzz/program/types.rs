//! What a generated program is made of.

use std::fmt;

use fastrand::Rng;
use inline_opt_verify::arguments;

use super::HEAP_END;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ty {
    I32,
    I64,
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Param {
    Value(Ty),
    Unused(Ty),
    /// Every caller passes this number.
    Constant(u8),
    /// An address in bounds, of the heap or of a caller's frame.
    Pointer,
    /// How much further a recursive function may call itself.
    Depth,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Signature {
    pub params: Vec<Param>,
    pub results: Vec<Ty>,
}

#[derive(Clone)]
pub(super) struct Function {
    pub signature: Signature,
    /// All that follows the name.
    pub text: String,
    /// An upper estimate of the steps that one call takes.
    pub cost: u32,
    pub throws: bool,
    pub in_table: bool,
    pub is_entry: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exceptions {
    None,
    TryTable,
    Legacy,
}

pub(super) struct Features {
    pub floats: bool,
    pub sign_extension: bool,
    pub saturating: bool,
    pub bulk_memory: bool,
    pub multi_value: bool,
    pub tail_calls: bool,
    pub gc: bool,
    pub exceptions: Exceptions,
    /// The chance, in percent, that an operation goes without its guard against trapping.
    pub risk: u8,
}

impl Features {
    pub(super) fn random(rng: &mut Rng, legacy_exceptions: bool) -> Self {
        let share = [0, 50, 50, 90][rng.usize(..4)];
        let mut feature = || rng.u8(..100) < share;
        Self {
            floats: feature(),
            sign_extension: feature(),
            saturating: feature(),
            bulk_memory: feature(),
            multi_value: feature(),
            tail_calls: feature(),
            gc: feature() && feature(),
            exceptions: match (legacy_exceptions, feature()) {
                (true, _) => Exceptions::Legacy,
                (false, true) => Exceptions::TryTable,
                (false, false) => Exceptions::None,
            },
            risk: [0, 0, 1, 3][rng.usize(..4)],
        }
    }

    pub(super) fn types(&self) -> &'static [Ty] {
        &[Ty::I32, Ty::I64, Ty::F32, Ty::F64][..if self.floats { 4 } else { 2 }]
    }

    pub(super) fn random_type(&self, rng: &mut Rng) -> Ty {
        match rng.bool() {
            true => Ty::I32,
            false => self.types()[rng.usize(..self.types().len())],
        }
    }

    pub(super) fn random_results(&self, rng: &mut Rng) -> Vec<Ty> {
        let count = match rng.u8(..8) {
            0 | 1 => 0,
            2 | 3 if self.multi_value => rng.u8(2..=3),
            _ => 1,
        };
        (0..count).map(|_| self.random_type(rng)).collect()
    }
}

impl Signature {
    pub(super) fn random(rng: &mut Rng, features: &Features) -> Self {
        let params = (0..rng.u8(..5)).map(|_| match rng.u8(..10) {
            0 => Param::Unused(features.random_type(rng)),
            1 => Param::Constant(rng.u8(..4)),
            2 | 3 => Param::Pointer,
            _ => Param::Value(features.random_type(rng)),
        });
        Self {
            params: params.collect(),
            results: features.random_results(rng),
        }
    }

    /// As `call_indirect` spells it.
    pub(super) fn type_use(&self) -> String {
        let params: Vec<_> = self.params.iter().map(|param| param.ty()).collect();
        declare("param", &params) + &declare("result", &self.results)
    }
}

impl Function {
    pub(super) fn is_recursive(&self) -> bool {
        self.signature.params.contains(&Param::Depth)
    }
}

impl Param {
    pub(super) fn ty(self) -> Ty {
        match self {
            Self::Value(ty) | Self::Unused(ty) => ty,
            Self::Constant(_) | Self::Pointer | Self::Depth => Ty::I32,
        }
    }

    /// A number for the host to pass.
    pub(super) fn argument(self, rng: &mut Rng) -> String {
        match self {
            Self::Pointer => rng.u32(..HEAP_END).to_string(),
            _ => self.ty().number(rng),
        }
    }
}

impl Ty {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(super) fn number(self, rng: &mut Rng) -> String {
        match self.is_float() {
            true => arguments::float(rng),
            false => arguments::integer(rng, self.bits()).to_string(),
        }
    }

    pub(super) fn constant(self, rng: &mut Rng) -> String {
        format!("({self}.const {})", self.number(rng))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            if self.is_float() { 'f' } else { 'i' },
            self.bits()
        )
    }
}

/// Such as `(result i32)(result i64)`.
pub(super) fn declare(keyword: &str, types: &[Ty]) -> String {
    types.iter().map(|ty| format!("({keyword} {ty})")).collect()
}
