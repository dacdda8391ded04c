//! Scans one function's bytes for its callees, and for the operators that only set up each call's
//! arguments.

use std::ops::Range;

use wasmparser::{FunctionBody, Operator};

pub struct Code {
    /// All operators but the final `end`.
    pub operators: Range<usize>,
    pub may_return: bool,
    pub has_handlers: bool,
    /// Each function that it refers to, with the byte range of the straight-line code just before
    /// the call. That code affects only locals and the function's own frame.
    pub calls: Vec<(Range<usize>, u32)>,
}

/// What is known of a value on the operand stack.
#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// An address at this offset in the function's frame.
    Frame(u64),
    Constant(u32),
    Unknown,
}

impl Code {
    pub fn read(
        wasm: &[u8],
        body: &FunctionBody<'_>,
        stack_pointer: Option<u32>,
    ) -> wasmparser::Result<Self> {
        let operators = body.get_operators_reader()?.into_iter_with_offsets();
        let operators = operators.collect::<Result<Vec<_>, _>>()?;
        let frame = frame_of(&operators, stack_pointer);
        let mut code = Self {
            operators: operators[0].1..body.range().end - 1,
            may_return: !matches!(operators[..], [.., (Operator::Unreachable, _), _]),
            has_handlers: false,
            calls: Vec::new(),
        };
        let (mut stack, mut run_start, mut depth) = (Vec::new(), None, 0);
        for (operator, offset) in &operators {
            let start = *run_start.get_or_insert(*offset);
            match *operator {
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
                Operator::End => depth = u32::saturating_sub(depth, 1),
                Operator::Try { .. } | Operator::TryTable { .. } => code.has_handlers = true,
                Operator::Br { relative_depth } | Operator::BrIf { relative_depth } => {
                    code.may_return |= relative_depth == depth;
                }
                Operator::BrTable { ref targets } => {
                    let mut all = targets.targets().flatten().chain([targets.default()]);
                    code.may_return |= all.any(|it| it == depth);
                }
                Operator::Call { function_index } => {
                    code.calls.push((start..*offset, function_index))
                }
                Operator::RefFunc { function_index } | Operator::ReturnCall { function_index } => {
                    code.may_return = true;
                    code.calls.push((*offset..*offset, function_index));
                }
                Operator::Return
                | Operator::ReturnCallIndirect { .. }
                | Operator::ReturnCallRef { .. }
                | Operator::BrOnNull { .. }
                | Operator::BrOnNonNull { .. }
                | Operator::BrOnCast { .. }
                | Operator::BrOnCastFail { .. } => code.may_return = true,
                _ => {}
            }
            if !step(&mut stack, operator, wasm[*offset], frame) {
                stack.clear();
                run_start = None;
            }
        }
        Ok(code)
    }
}

/// Matches LLVM's prologue. Returns the local that holds the frame's address, and the frame's size,
/// provided that nothing else writes that local.
fn frame_of(operators: &[(Operator<'_>, usize)], stack_pointer: Option<u32>) -> Option<(u32, u64)> {
    let [
        (Operator::GlobalGet { global_index }, _),
        (Operator::I32Const { value }, _),
        (Operator::I32Sub, _),
        (Operator::LocalTee { local_index: frame }, _),
        ref rest @ ..,
    ] = *operators
    else {
        return None;
    };
    let sets_it = |(operator, _): &(Operator<'_>, usize)| matches!(*operator, Operator::LocalSet { local_index } | Operator::LocalTee { local_index } if local_index == frame);
    let bytes = u64::try_from(value).ok()?;
    (Some(global_index) == stack_pointer && !rest.iter().any(sets_it)).then_some((frame, bytes))
}

/// Applies an operator to `stack`. False if it may affect more than locals and the frame, or is unknown.
fn step(
    stack: &mut Vec<Value>,
    operator: &Operator<'_>,
    opcode: u8,
    frame: Option<(u32, u64)>,
) -> bool {
    const LOADS: Range<u8> = 0x28..0x36;
    let mut pop = || stack.pop().unwrap_or(Value::Unknown);
    let result = match *operator {
        Operator::I32Const { value } => Value::Constant(value as u32),
        Operator::I64Const { .. } => Value::Unknown,
        Operator::LocalGet { local_index } if frame.is_some_and(|it| it.0 == local_index) => {
            Value::Frame(0)
        }
        Operator::LocalGet { .. } => Value::Unknown,
        Operator::LocalTee { .. } => pop(),
        Operator::LocalSet { .. } => {
            pop();
            return true;
        }
        Operator::I32Add => match (pop(), pop()) {
            (Value::Constant(added), Value::Frame(offset)) => {
                Value::Frame(offset + u64::from(added))
            }
            _ => Value::Unknown,
        },
        Operator::I32Sub
        | Operator::I32And
        | Operator::I32Or
        | Operator::I64Or
        | Operator::I64Shl => {
            pop();
            pop();
            Value::Unknown
        }
        Operator::I32Store { memarg }
        | Operator::I32Store8 { memarg }
        | Operator::I32Store16 { memarg }
        | Operator::I64Store { memarg } => {
            let is_inside =
                |offset: u64| frame.is_some_and(|it| offset.saturating_add(memarg.offset) < it.1);
            return matches!((pop(), pop()), (_, Value::Frame(offset)) if is_inside(offset));
        }
        _ if LOADS.contains(&opcode) || matches!(operator, Operator::I64ExtendI32U) => {
            pop();
            Value::Unknown
        }
        _ => return false,
    };
    stack.push(result);
    true
}
