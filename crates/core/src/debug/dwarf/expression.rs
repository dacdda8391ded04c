//! DWARF location expressions, parsed so that their locals, globals and stack entries can be
//! rewritten.

use std::ops::Range;

use gimli::{Operation, constants as dw};
use wasm_encoder::Encode;

use super::{Reader, Result, Unit};
use crate::ir::trace::{Cell, Storage};
use crate::lower::Location;

#[derive(Clone, Default)]
pub struct Expression {
    pub pieces: Vec<Piece>,
}

/// Locates some of a variable's bytes, or all.
#[derive(Clone, Default)]
pub struct Piece {
    terms: Vec<Term>,
    /// The encoded `DW_OP_piece` that gives its size; empty if it is the whole variable.
    size: Vec<u8>,
    /// The terms compute the value itself rather than its address.
    is_value: bool,
    dereferences: bool,
    /// The operand of its leading `DW_OP_fbreg`, if any.
    frame_offset: Option<u32>,
    /// What `size` says, in whole bytes.
    bytes: Option<u32>,
}

#[derive(Clone)]
enum Term {
    Bytes(Vec<u8>),
    Storage(Storage),
    Global(u32),
}

/// The output's replacement for a storage location of the input.
pub enum Operand {
    Location(Location),
    Constant(u64),
}

/// The kinds of `DW_OP_WASM_location`.
const LOCAL: u8 = 0;
const STACK: u8 = 2;
const FIXED_WIDTH_GLOBAL: u8 = 3;

/// Whether it reads locals, globals or the operand stack.
pub fn reads_machine(
    unit: Unit<'_, '_>,
    expression: gimli::Expression<Reader<'_>>,
) -> Result<bool> {
    use Operation::*;
    let mut operations = expression.operations(unit.encoding());
    while let Some(operation) = operations.next()? {
        if let WasmLocal { .. }
        | WasmGlobal { .. }
        | WasmStack { .. }
        | FrameOffset { .. }
        | EntryValue { .. } = operation
        {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Expression {
    /// `None` if the expression branches, refers to DWARF entries or is malformed.
    ///
    /// A function has one frame base, but after inlining it would need several. So `DW_OP_fbreg` is
    /// expanded in terms of `frame_base`.
    pub fn parse(
        unit: Unit<'_, '_>,
        expression: gimli::Expression<Reader<'_>>,
        frame_base: Option<&Self>,
    ) -> Option<Self> {
        use Operation::*;
        let mut operations = expression.operations(unit.encoding());
        let (mut parsed, mut piece, mut start) = (Self::default(), self::Piece::default(), 0);
        while let Some(operation) = operations.next().ok()? {
            let end = operations.offset_from(&expression);
            let mut bytes = expression.0[std::mem::replace(&mut start, end)..end].to_vec();
            match operation {
                WasmLocal { index } => piece.terms.push(Term::Storage(Storage::Local(index))),
                WasmStack { index } => piece.terms.push(Term::Storage(Storage::Stack(index))),
                WasmGlobal { index } => piece.terms.push(Term::Global(index)),
                FrameOffset { offset } => piece.add_frame_offset(frame_base?, offset)?,
                Piece {
                    size_in_bits,
                    bit_offset,
                } => {
                    piece.bytes = (size_in_bits / 8)
                        .try_into()
                        .ok()
                        .filter(|_| bit_offset.is_none());
                    piece.size = bytes;
                    parsed.pieces.push(std::mem::take(&mut piece));
                }
                AddressIndex { index } => {
                    let address = unit.address(index).ok()?.to_le_bytes();
                    bytes = vec![dw::DW_OP_addr.0];
                    bytes.extend(address.get(..unit.encoding().address_size.into())?);
                    piece.terms.push(Term::Bytes(bytes));
                }
                StackValue | ImplicitValue { .. } => {
                    piece.is_value = true;
                    piece.terms.push(Term::Bytes(bytes));
                }
                Deref { base_type, .. } if base_type.0 == 0 => {
                    piece.dereferences = true;
                    piece.terms.push(Term::Bytes(bytes));
                }
                Drop
                | Pick { .. }
                | Swap
                | Rot
                | Abs
                | And
                | Div
                | Minus
                | Mod
                | Mul
                | Neg
                | Not
                | Or
                | Plus
                | PlusConstant { .. }
                | Shl
                | Shr
                | Shra
                | Xor
                | Eq
                | Ge
                | Gt
                | Le
                | Lt
                | Ne
                | UnsignedConstant { .. }
                | SignedConstant { .. }
                | Nop
                | Address { .. } => piece.terms.push(Term::Bytes(bytes)),
                _ => return None,
            }
        }
        parsed
            .pieces
            .extend(Some(piece).filter(|it| !it.is_empty()));
        Some(parsed)
    }

    pub fn storages(&self) -> impl Iterator<Item = Storage> {
        self.pieces.iter().flat_map(Piece::storages)
    }

    /// Writes the pieces that `wanted` accepts and whose operands are all available. Returns
    /// whether there were any.
    pub fn encode(
        &self,
        out: &mut Vec<u8>,
        wanted: impl Fn(&Piece) -> bool,
        global: impl Fn(u32) -> Option<u32>,
        mut operand: impl FnMut(Storage) -> Option<Operand>,
    ) -> bool {
        let mut has_any = false;
        for piece in &self.pieces {
            let start = out.len();
            if wanted(piece) && piece.encode(out, &global, &mut operand).is_some() {
                has_any |= !piece.is_empty();
            } else {
                out.truncate(start);
            }
            out.extend(&piece.size);
        }
        has_any
    }
}

impl Piece {
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether the value is held in a wasm global, writes to which may have been removed. A global
    /// that only supplies an address is assumed constant.
    pub fn is_a_global(&self) -> bool {
        self.is_value && self.terms.iter().any(|it| matches!(it, Term::Global(_)))
    }

    pub fn reads_memory(&self) -> bool {
        self.dereferences || !self.is_value
    }

    /// Whether it is a lone `DW_OP_fbreg`.
    pub fn is_in_own_frame(&self) -> bool {
        self.frame_offset.is_some() && self.terms.len() == 2
    }

    /// All the memory that it reads is at a fixed address.
    pub fn is_static(&self) -> bool {
        !self.dereferences && self.storages().next().is_none()
    }

    /// The part of the frame that it names, for a variable of `whole` bytes.
    pub fn frame_bytes(&self, whole: u32) -> Option<Range<u32>> {
        let start = self.frame_offset.filter(|_| self.is_in_own_frame())?;
        let bytes = if self.size.is_empty() {
            whole
        } else {
            self.bytes?
        };
        Some(start..start.checked_add(bytes)?)
    }

    /// Describes the same `bytes` of the frame by the values of `cells`, which must be sorted and
    /// disjoint.
    pub fn by_value(&self, bytes: &Range<u32>, cells: impl Iterator<Item = Cell>) -> Vec<Self> {
        let sized = |range: Range<u32>| {
            let mut size = self.size.clone();
            if range != *bytes {
                size = vec![dw::DW_OP_piece.0];
                range.len().encode(&mut size);
            }
            Self {
                size,
                ..Self::default()
            }
        };
        let (mut pieces, mut end) = (Vec::new(), bytes.start);
        for cell in cells {
            pieces.extend((end < cell.offset).then(|| sized(end..cell.offset)));
            end = cell.end();
            let as_value = Term::Bytes(vec![dw::DW_OP_stack_value.0]);
            pieces.push(Self {
                terms: vec![Term::Storage(Storage::Cell(cell)), as_value],
                is_value: true,
                ..sized(cell.offset..end)
            });
        }
        pieces.extend((end < bytes.end).then(|| sized(end..bytes.end)));
        pieces
    }

    pub fn storages(&self) -> impl Iterator<Item = Storage> {
        self.terms.iter().filter_map(|term| match term {
            Term::Storage(storage) => Some(*storage),
            _ => None,
        })
    }

    /// Expands `DW_OP_fbreg`. Fails if the frame base is the stack pointer global, which inlined
    /// code may have moved.
    fn add_frame_offset(&mut self, frame_base: &Expression, offset: i64) -> Option<()> {
        let [base] = &frame_base.pieces[..] else {
            return None;
        };
        let (Term::Storage(storage), rest) = base.terms.split_first()? else {
            return None;
        };
        if rest.len() != usize::from(base.is_value) {
            return None;
        }
        let mut bytes = vec![match offset {
            0.. => dw::DW_OP_plus_uconst.0,
            _ => dw::DW_OP_constu.0,
        }];
        offset.unsigned_abs().encode(&mut bytes);
        bytes.extend((offset < 0).then_some(dw::DW_OP_minus.0));
        self.frame_offset = offset.try_into().ok().filter(|_| self.is_empty());
        self.terms
            .extend([Term::Storage(*storage), Term::Bytes(bytes)]);
        Some(())
    }

    fn encode(
        &self,
        out: &mut Vec<u8>,
        global: impl Fn(u32) -> Option<u32>,
        mut operand: impl FnMut(Storage) -> Option<Operand>,
    ) -> Option<()> {
        for term in &self.terms {
            match *term {
                Term::Bytes(ref bytes) => out.extend(bytes),
                Term::Global(index) => {
                    out.extend([dw::DW_OP_WASM_location.0, FIXED_WIDTH_GLOBAL]);
                    out.extend(global(index)?.to_le_bytes());
                }
                Term::Storage(storage) => {
                    let location = dw::DW_OP_WASM_location.0;
                    let (opening, number): (&[u8], u64) = match operand(storage)? {
                        Operand::Location(Location::Local(index)) => {
                            (&[location, LOCAL], index.into())
                        }
                        Operand::Location(Location::Stack(index)) => {
                            (&[location, STACK], index.into())
                        }
                        Operand::Constant(bits) => (&[dw::DW_OP_constu.0], bits),
                    };
                    out.extend(opening);
                    number.encode(out);
                }
            }
        }
        Some(())
    }
}
