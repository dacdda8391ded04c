//! What a function may do with each argument, and what its caller may count on afterwards.

use fastrand::Rng;

pub(super) const SIZES: [u32; 8] = [4, 8, 8, 8, 12, 16, 16, 24];
/// An option has its tag in the first byte, and its payload here.
pub(super) const PAYLOAD: u32 = 4;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Signature {
    pub params: Vec<Param>,
    pub returns: Returns,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Param {
    Value,
    /// Counts down in a recursion.
    Depth,
    /// An address `bias` bytes into written bytes, up to one past their end.
    Reference {
        size: u32,
        bias: u32,
        writable: bool,
    },
    /// The address of this many bytes, which the callee writes. Only ever first.
    Out(u32),
    /// The callee writes a tag, and a payload of this size unless the tag is 0. Only ever first.
    OptionOut(u32),
    /// Like `fmt::Arguments`: the address of an address and a count, of pairs of an address of
    /// 8 bytes and a formatter.
    Arguments,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Returns {
    Nothing,
    Value,
    /// Of 4 writable bytes that outlive the call.
    Address,
}

impl Signature {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let mut params = match rng.u8(..10) {
            0..3 => vec![Param::Out(random_size(rng))],
            3..5 => vec![Param::OptionOut(random_size(rng))],
            _ => Vec::new(),
        };
        let returns = match rng.u8(..10) {
            0..8 if !params.is_empty() => Returns::Nothing,
            0..2 => Returns::Nothing,
            2 | 3 => Returns::Address,
            _ => Returns::Value,
        };
        params.extend((0..rng.u8(1..=3)).map(|_| Param::random(rng)));
        params.extend((rng.u8(..9) == 0).then_some(Param::Depth));
        Self { params, returns }
    }

    pub(super) fn of_handler(writable: bool) -> Self {
        Self {
            params: vec![Param::Reference {
                size: 8,
                bias: 0,
                writable,
            }],
            returns: Returns::Value,
        }
    }

    /// Some argument must be a new slot of the caller's.
    pub(super) fn needs_frame(&self) -> bool {
        (self.params.iter()).any(|param| matches!(param, Param::OptionOut(_) | Param::Arguments))
    }

    pub(super) fn type_text(&self) -> String {
        format!(
            "(param{}){}",
            " i32".repeat(self.params.len()),
            self.result_text()
        )
    }

    pub(super) fn result_text(&self) -> &'static str {
        match self.returns {
            Returns::Nothing => "",
            _ => " (result i32)",
        }
    }
}

impl Param {
    fn random(rng: &mut Rng) -> Self {
        match rng.u8(..16) {
            0..5 => Self::Value,
            5 => Self::Arguments,
            _ => {
                let size = random_size(rng);
                let bias = match rng.u8(..7) {
                    0 => rng.u32(1..=size / 4) * 4,
                    _ => 0,
                };
                Self::Reference {
                    size,
                    bias,
                    writable: rng.u8(..3) != 0,
                }
            }
        }
    }
}

pub(super) fn random_size(rng: &mut Rng) -> u32 {
    SIZES[rng.usize(..SIZES.len())]
}
