//! From a function's bytes to SSA, validating on the way.

mod cells;
mod control;
mod locals;
mod rare;
mod record;
mod ref_branches;

use smallvec::SmallVec;
use wasmparser::{
    BinaryReader, FuncValidator, FunctionBody, Operator, OperatorsReader, ValidatorResources,
};

use crate::Error;
use crate::ir::{
    Access, Block, Body, Callee, Canonical, Env, Func, IntOp, Op, Region, Type, Value, Values,
    opcode,
};
pub use cells::StackFrame;
use control::Frame;
use locals::Locals;
pub use rare::RareTable;
pub use record::{Recorder, Watched};

type Result<T = ()> = std::result::Result<T, Error>;
type Types = SmallVec<[Type; 4]>;

/// The module-wide state that lifting a function needs.
pub struct Context<'a> {
    pub wasm: &'a [u8],
    pub env: &'a Env,
    pub canonical: &'a Canonical,
    pub rare: &'a RareTable,
    /// Creates a function's debug-info recorder, or `None` if there is no debug info to keep.
    pub recorder: &'a (dyn Fn(Func, &Body) -> Option<Recorder<'a>> + Sync),
}

/// Returns the body and the function's number of locals.
pub fn lift<'a>(
    cx: &'a Context<'a>,
    func: Func,
    code: &FunctionBody<'_>,
    mut validator: FuncValidator<ValidatorResources>,
) -> Result<(Body, u32)> {
    let mut reader = code.get_binary_reader();
    validator.read_locals(&mut reader)?;
    let local_count = validator.len_locals();
    let signature = cx.env.signature(func);
    let mut body = Body::with_params(&signature.params);
    body.reserve_for_code(code.range().len());
    let mut lifter = Lifter {
        cx,
        locals: Locals::new(&body),
        recorder: (cx.recorder)(func, &body),
        body,
        validator,
        current: Some(Block::ENTRY),
        region: Region::ROOT,
        stack: Vec::new(),
        frames: vec![Frame::function(&signature.results)],
        dead_depth: 0,
        loc: 0,
    };
    let mut operators = OperatorsReader::new(reader);
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        lifter.loc = offset as u32;
        lifter.operator(&operator)?;
    }
    operators.finish()?;
    let Lifter {
        mut body,
        locals,
        recorder,
        ..
    } = lifter;
    let resolved = locals.resolve(&mut body);
    if let Some(recorder) = recorder {
        recorder.finish(&mut body, cx.wasm, resolved);
    }
    Ok((body, local_count))
}

struct Lifter<'a> {
    cx: &'a Context<'a>,
    validator: FuncValidator<ValidatorResources>,
    body: Body,
    locals: Locals,
    recorder: Option<Recorder<'a>>,
    /// `None` in unreachable code, which is validated and skipped.
    current: Option<Block>,
    region: Region,
    stack: Vec<Value>,
    frames: Vec<Frame>,
    /// How many constructs that began in unreachable code are open.
    dead_depth: u32,
    loc: u32,
}

impl Lifter<'_> {
    fn operator(&mut self, operator: &Operator<'_>) -> Result {
        self.validator.op(self.loc as usize, operator)?;
        if let (Some(recorder), Some(block)) = (&mut self.recorder, self.current) {
            recorder.see_stack(block, self.loc, &self.stack);
        }
        if self.structure(operator) {
            return Ok(());
        }
        let Some(block) = self.current else {
            return Ok(());
        };
        if self.transfer(operator)? || self.ref_branch(operator) {
            return Ok(());
        }
        let code = self.cx.wasm[self.loc as usize];
        match *operator {
            Operator::Nop => {}
            Operator::Drop => drop(self.pop()),
            Operator::LocalGet { local_index } => {
                let ty = self.local_type(local_index);
                let value = self.locals.get(&mut self.body, block, local_index, ty);
                self.stack.push(value);
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.pop();
                let in_try = (self.region != Region::ROOT).then_some(self.loc);
                let ty = self.local_type(local_index);
                self.locals
                    .set(&mut self.body, block, local_index, value, ty, in_try);
                if let Some(recorder) = &mut self.recorder {
                    recorder.set_local(block, self.loc, local_index, value);
                }
                if matches!(operator, Operator::LocalTee { .. }) {
                    self.stack.push(value);
                }
            }
            Operator::I32Const { value } => self.constant(Op::Const(u64::from(value as u32))),
            Operator::I64Const { value } => self.constant(Op::Const(value as u64)),
            Operator::F32Const { value } => self.constant(Op::Const(value.bits().into())),
            Operator::F64Const { value } => self.constant(Op::Const(value.bits())),
            Operator::V128Const { value } if value.i128() == 0 => self.constant(Op::Zero),
            Operator::RefNull { .. } => self.constant(Op::Zero),
            Operator::RefFunc { function_index } => {
                self.constant(Op::RefFunc(Func(function_index)))
            }
            Operator::Select | Operator::TypedSelect { .. } => self.plain(Op::Select, 3, 1),
            Operator::GlobalGet { global_index } => self.plain(Op::GlobalGet(global_index), 0, 1),
            Operator::GlobalSet { global_index } => self.plain(Op::GlobalSet(global_index), 1, 0),
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => {
                let (callee, operands) = self.callee(operator);
                let results = self.cx.env.callee_signature(callee).results.len();
                self.plain(Op::Call(callee, crate::ir::Frame::NONE), operands, results);
                self.locals.may_throw(self.loc);
            }
            _ => match (IntOp::from_opcode(code), self.access(code)?) {
                (Some((op, width)), _) => {
                    self.plain(Op::Int(op, width), 2 - usize::from(op.is_unary()), 1);
                }
                (_, Some(access)) if code < opcode::FIRST_STORE => {
                    self.plain(Op::Load(access), 1, 1)
                }
                (_, Some(access)) => self.plain(Op::Store(access), 2, 0),
                _ if (opcode::F32_EQ..=opcode::I64_EXTEND32).contains(&code) => {
                    self.plain(Op::Numeric(code), opcode::arity(code), 1);
                }
                _ => {
                    let arity = operator.operator_arity(&self.validator.visitor(self.loc as usize));
                    let (operands, results) = arity.expect("a valid operator has an arity");
                    if operands > u16::MAX.into() {
                        return Err(Error::Limit(format!(
                            "the instruction at byte {:#x} has more than {} operands",
                            self.loc,
                            u16::MAX
                        )));
                    }
                    let op = self.cx.rare.intern(operator, results);
                    self.plain(op, operands as usize, results as usize);
                }
            },
        }
        Ok(())
    }

    /// The current operator as an [`Access`], if it is a plain one to memory 0 with a small offset.
    fn access(&self, code: u8) -> Result<Option<Access>> {
        const HAS_MEMORY_INDEX: u32 = 1 << 6;
        if !(opcode::FIRST_LOAD..=opcode::LAST_STORE).contains(&code) {
            return Ok(None);
        }
        let mut reader = BinaryReader::new(&self.cx.wasm[self.loc as usize + 1..], 0);
        let flags = reader.read_var_u32()?;
        if flags & HAS_MEMORY_INDEX != 0 && reader.read_var_u32()? != 0 {
            return Ok(None);
        }
        let offset = u32::try_from(reader.read_var_u64()?).ok();
        Ok(offset.map(|offset| Access {
            opcode: code,
            align: (flags & !HAS_MEMORY_INDEX) as u8,
            offset,
        }))
    }

    /// What a call operator calls, and how many operands it takes.
    fn callee(&self, operator: &Operator<'_>) -> (Callee, usize) {
        use Operator::*;
        let canonical = |ty: u32| self.cx.canonical.index(ty);
        let callee = match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                Callee::Direct(Func(function_index))
            }
            CallIndirect {
                type_index,
                table_index,
            }
            | ReturnCallIndirect {
                type_index,
                table_index,
            } => Callee::Indirect {
                ty: canonical(type_index),
                table: table_index,
            },
            CallRef { type_index } | ReturnCallRef { type_index } => Callee::Ref {
                ty: canonical(type_index),
            },
            _ => unreachable!("not a call"),
        };
        let target = usize::from(!matches!(callee, Callee::Direct(_)));
        (
            callee,
            self.cx.env.callee_signature(callee).params.len() + target,
        )
    }

    fn local_type(&self, local: u32) -> Type {
        let ty = self.validator.get_local_type(local);
        self.cx.canonical.ty(ty.expect("a validated local"))
    }

    /// The type that the validator gives the operand `depth` below the top.
    fn operand_type(&self, depth: usize) -> Type {
        let ty = self.validator.get_operand_type(depth).flatten();
        self.cx
            .canonical
            .ty(ty.expect("reachable code has known types"))
    }

    fn constant(&mut self, op: Op) {
        let value = self.body.constant(op, self.operand_type(0));
        self.stack.push(value);
    }

    /// Lifts an operator that takes its operands from the stack and leaves its results there.
    fn plain(&mut self, op: Op, operands: usize, results: usize) {
        // Most operators have at most one result, which needs no lists.
        if results <= 1 {
            let ty = (results == 1).then(|| self.operand_type(0));
            let first = self.stack.len() - operands;
            let block = self.current.expect("reachable code");
            let inst = (self.body).append(block, op, &self.stack[first..], ty.as_slice());
            self.body[inst].loc = self.loc;
            self.stack.truncate(first);
            return self.stack.extend(ty.map(|_| inst));
        }
        let types: Types = (0..results)
            .rev()
            .map(|depth| self.operand_type(depth))
            .collect();
        let args = self.pop_many(operands);
        let inst = self.emit(op, &args, &types);
        self.stack.extend(self.body.results(inst));
    }

    fn emit(&mut self, op: Op, args: &[Value], results: &[Type]) -> Value {
        let block = self.current.expect("reachable code");
        let inst = self.body.append(block, op, args, results);
        self.body[inst].loc = self.loc;
        inst
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("a validated operand")
    }

    fn pop_many(&mut self, count: usize) -> Values {
        self.stack.drain(self.stack.len() - count..).collect()
    }
}
