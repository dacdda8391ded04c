//! Copies a function body, with code inserted before the operators that the caller picks.

use wasm_encoder::{InstructionSink, ValType};
use wasmparser::{BinaryReader, FunctionBody, MemArg, Operator, OperatorsReader};

/// An operator that is about to be copied.
pub struct Site<'a> {
    pub operator: &'a Operator<'a>,
    /// `None` at the start of the body.
    pub previous: Option<&'a Operator<'a>>,
    /// The operator's offset in the file.
    pub offset: usize,
    /// The operator's encoded length.
    pub size: usize,
    /// The bytes from the operator to the end of the body.
    rest: &'a [u8],
    output: &'a mut Vec<u8>,
    is_removed: bool,
}

/// A scalar load or store that is not atomic.
pub struct Access {
    pub memarg: MemArg,
    /// The type of the value that lies above a store's address on the operand stack.
    pub stored: Option<ValType>,
}

/// Returns the new body, without its size. To insert after an operator, insert before the next:
/// only the final `end` has none.
pub fn instrument(
    body: &FunctionBody<'_>,
    probe: &mut dyn FnMut(&mut Site<'_>),
) -> wasmparser::Result<Vec<u8>> {
    let (bytes, start) = (body.as_bytes(), body.range().start);
    let mut operators = body.get_operators_reader()?;
    let mut output = bytes[..operators.original_position() - start].to_vec();
    let mut previous = None;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let (size, rest) = (
            operators.original_position() - offset,
            &bytes[offset - start..],
        );
        let mut site = Site {
            operator: &operator,
            previous: previous.as_ref(),
            offset,
            size,
            rest,
            output: &mut output,
            is_removed: false,
        };
        probe(&mut site);
        if !site.is_removed {
            output.extend(&rest[..size]);
        }
        previous = Some(operator);
    }
    Ok(output)
}

impl<'a> Site<'a> {
    /// What is written to this runs before the operator.
    pub fn before(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(self.output)
    }

    /// Leaves the operator out, so that the inserted code replaces it.
    pub fn remove(&mut self) {
        self.is_removed = true;
    }

    /// The size that the body will have if nothing more is inserted.
    pub fn body_size(&self) -> usize {
        self.output.len() + self.rest.len()
    }

    /// Up to `count` operators from this one on. They stop where the enclosing block or arm ends.
    pub fn ahead(&self, count: usize) -> Vec<Operator<'a>> {
        let operators = OperatorsReader::new(BinaryReader::new(self.rest, self.offset));
        let operators = operators.into_iter().map_while(Result::ok);
        operators.take(count).collect()
    }

    pub fn access(&self) -> Option<Access> {
        use Operator::*;
        let (memarg, stored) = match *self.operator {
            I32Load { memarg }
            | I64Load { memarg }
            | F32Load { memarg }
            | F64Load { memarg }
            | I32Load8S { memarg }
            | I32Load8U { memarg }
            | I32Load16S { memarg }
            | I32Load16U { memarg }
            | I64Load8S { memarg }
            | I64Load8U { memarg }
            | I64Load16S { memarg }
            | I64Load16U { memarg }
            | I64Load32S { memarg }
            | I64Load32U { memarg } => (memarg, None),
            I32Store { memarg } | I32Store8 { memarg } | I32Store16 { memarg } => {
                (memarg, Some(ValType::I32))
            }
            I64Store { memarg }
            | I64Store8 { memarg }
            | I64Store16 { memarg }
            | I64Store32 { memarg } => (memarg, Some(ValType::I64)),
            F32Store { memarg } => (memarg, Some(ValType::F32)),
            F64Store { memarg } => (memarg, Some(ValType::F64)),
            _ => return None,
        };
        Some(Access { memarg, stored })
    }
}

impl Access {
    /// The types that a store may have. A probe needs a scratch global of each.
    pub const TYPES: [ValType; 4] = [ValType::I32, ValType::I64, ValType::F32, ValType::F64];

    /// Inserts the code that `observe` writes, which finds the address operand on top of the stack
    /// and must leave it there. A stored value waits in one of the globals from `first_scratch` on,
    /// which are of [`Self::TYPES`].
    pub fn with_address(
        &self,
        code: &mut InstructionSink<'_>,
        first_scratch: u32,
        observe: impl FnOnce(&mut InstructionSink<'_>),
    ) {
        let index = Self::TYPES.iter().position(|&ty| Some(ty) == self.stored);
        let scratch = index.map(|index| first_scratch + index as u32);
        scratch.inspect(|&global| _ = code.global_set(global));
        observe(code);
        scratch.inspect(|&global| _ = code.global_get(global));
    }
}
