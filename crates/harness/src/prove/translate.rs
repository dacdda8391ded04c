//! Runs a module's function on symbols. Every path is followed, and paths merge where blocks end.

use anyhow::{Context, Result, bail};
use wasmparser::{BlockType, FuncType, FunctionBody, MemArg, Operator, Parser, Payload, ValType};

use super::operators::{Trap, compute};
use super::state::{ADDRESS_BITS, State};
use super::terms::{Term, Terms};

/// The export that is translated, and its parameters.
pub(super) const EXPORT: &str = "f";
pub(super) const PARAMS: [(&str, u32); 4] = [("a32", 32), ("b32", 32), ("a64", 64), ("b64", 64)];

/// The terms for the fields of an [`Observation`](super::execute::Observation), in order.
///
/// They are over the symbols of [`PARAMS`], `stack_pointer`, `memory` and `probe`.
pub(super) fn translate(terms: &mut Terms, wasm: &[u8]) -> Result<[Term; 4]> {
    let module = Module::read(wasm)?;
    let args = PARAMS.map(|(name, bits)| terms.vector(bits, name));
    let (always, probe) = (terms.boolean("true"), terms.vector(ADDRESS_BITS, "probe"));
    let mut state = State::new(terms);
    let results = module.call(&mut state, module.export, always, args.into())?;
    let byte = state.read(&[probe]);
    let (trap, stack_pointer) = (state.trap, state.stack_pointer);
    let (returns, zero) = (terms.equals(trap, 0), terms.constant(64, 0));
    let result = results.and_then(|it| it.first().copied()).unwrap_or(zero);
    let [result, stack_pointer] = [result, stack_pointer].map(|value| {
        let value = terms.extend(value, 64, false);
        terms.choose(returns, value, zero)
    });
    Ok([trap, result, stack_pointer, byte])
}

#[derive(Default)]
struct Module<'a> {
    types: Vec<FuncType>,
    func_types: Vec<u32>,
    bodies: Vec<FunctionBody<'a>>,
    export: u32,
}

impl<'a> Module<'a> {
    fn read(wasm: &'a [u8]) -> Result<Self> {
        let (mut module, mut export) = (Self::default(), None);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(types) => {
                    module.types = types
                        .into_iter_err_on_gc_types()
                        .collect::<Result<_, _>>()?;
                }
                Payload::FunctionSection(funcs) => {
                    module.func_types = funcs.into_iter().collect::<Result<_, _>>()?;
                }
                Payload::ExportSection(exports) => {
                    export = exports.into_iter().flatten().find(|it| it.name == EXPORT);
                }
                Payload::CodeSectionEntry(body) => module.bodies.push(body),
                Payload::ImportSection(_) | Payload::StartSection { .. } => {
                    bail!("imports and start functions have no translation")
                }
                _ => {}
            }
        }
        module.export = export.context("the function is not exported")?.index;
        Ok(module)
    }

    fn signature(&self, func: u32) -> &FuncType {
        &self.types[self.func_types[func as usize] as usize]
    }

    /// The results, or `None` if no path returns.
    fn call(
        &self,
        state: &mut State<'_>,
        func: u32,
        guard: Term,
        mut locals: Vec<Term>,
    ) -> Result<Option<Vec<Term>>> {
        let body = &self.bodies[func as usize];
        for declaration in body.get_locals_reader()? {
            let (count, ty) = declaration?;
            let bits = if matches!(ty, ValType::I32 | ValType::F32) {
                32
            } else {
                64
            };
            locals.extend((0..count).map(|_| state.terms.constant(bits, 0)));
        }
        let stack = Vec::new();
        let outermost = Label {
            results: self.signature(func).results().len(),
            ..Label::default()
        };
        let mut walk = Walk {
            module: self,
            state,
            labels: vec![outermost],
        };
        let mut path = Some(Path {
            guard,
            locals,
            stack,
        });
        for operator in body.get_operators_reader()? {
            path = walk.step(path, operator?)?;
        }
        Ok(path.map(|path| path.stack))
    }
}

/// One way to a point in the code.
#[derive(Clone)]
struct Path {
    /// The condition under which the branches lead here. Traps are left to the [`State`].
    guard: Term,
    locals: Vec<Term>,
    stack: Vec<Term>,
}

impl Path {
    fn pop(&mut self) -> Result<Term> {
        self.stack.pop().context("an operand is missing")
    }
}

#[derive(Default)]
struct Label {
    /// Of the operand stack, below the block's own values.
    height: usize,
    results: usize,
    arrivals: Vec<Path>,
    /// The path into an `else` that has not begun.
    otherwise: Option<Path>,
}

struct Walk<'a, 'terms> {
    module: &'a Module<'a>,
    state: &'a mut State<'terms>,
    labels: Vec<Label>,
}

impl Walk<'_, '_> {
    /// A path is `None` in dead code.
    fn step(&mut self, path: Option<Path>, operator: Operator<'_>) -> Result<Option<Path>> {
        use Operator::*;
        Ok(match (operator, path) {
            (Loop { .. }, _) => bail!("a loop has no translation"),
            (Block { .. } | If { .. }, None) => {
                self.labels.push(Label::default());
                None
            }
            (Block { blockty }, Some(path)) => Some(self.open(blockty, path, None)),
            (If { blockty }, Some(path)) => {
                let (then, otherwise) = self.fork_on_operand(path)?;
                Some(self.open(blockty, then, Some(otherwise)))
            }
            (Else, path) => {
                self.branch(0, path);
                self.labels.last_mut().and_then(|it| it.otherwise.take())
            }
            (End, path) => {
                self.branch(0, path);
                let label = self.labels.pop().context("an `end` has no block")?;
                let paths = label.arrivals.into_iter().chain(label.otherwise);
                paths.reduce(|a, b| self.merge(a, b))
            }
            (_, None) => None,
            (Br { relative_depth }, path) => self.branch(relative_depth, path),
            (Return, path) => self.branch(self.labels.len() as u32 - 1, path),
            (BrIf { relative_depth }, Some(path)) => {
                let (taken, onward) = self.fork_on_operand(path)?;
                self.branch(relative_depth, Some(taken));
                Some(onward)
            }
            (BrTable { targets }, Some(mut path)) => {
                let index = path.pop()?;
                for (case, depth) in (0..).zip(targets.targets()) {
                    let matches = self.state.terms.equals(index, case);
                    let (taken, onward) = self.fork(path, matches);
                    path = onward;
                    self.branch(depth?, Some(taken));
                }
                self.branch(targets.default(), Some(path))
            }
            (Unreachable, Some(Path { guard, .. })) => {
                self.state.trap_if(guard, guard, Trap::Unreachable);
                None
            }
            // The optimizer can move repeated code into a function of its own.
            (Call { function_index }, Some(mut path)) => {
                let params = self.module.signature(function_index).params().len();
                let args = path.stack.split_off(path.stack.len() - params);
                let results = (self.module).call(self.state, function_index, path.guard, args)?;
                results.map(|results| {
                    path.stack.extend(results);
                    path
                })
            }
            (operator, Some(mut path)) => {
                let result = self.straight(&mut path, &operator)?;
                path.stack.extend(result);
                Some(path)
            }
        })
    }

    fn open(&mut self, ty: BlockType, path: Path, otherwise: Option<Path>) -> Path {
        let (params, results) = match ty {
            BlockType::Empty => (0, 0),
            BlockType::Type(_) => (0, 1),
            BlockType::FuncType(index) => {
                let ty = &self.module.types[index as usize];
                (ty.params().len(), ty.results().len())
            }
        };
        let (height, arrivals) = (path.stack.len() - params, Vec::new());
        self.labels.push(Label {
            height,
            results,
            arrivals,
            otherwise,
        });
        path
    }

    /// Sends `path` to the end of a block. Nothing goes on from here.
    fn branch(&mut self, depth: u32, path: Option<Path>) -> Option<Path> {
        let (mut path, index) = (path?, self.labels.len() - 1 - depth as usize);
        let label = &mut self.labels[index];
        path.stack
            .drain(label.height..path.stack.len() - label.results);
        label.arrivals.push(path);
        None
    }

    fn fork_on_operand(&mut self, mut path: Path) -> Result<(Path, Path)> {
        let is_zero = self.state.terms.equals(path.pop()?, 0);
        let (zero, other) = self.fork(path, is_zero);
        Ok((other, zero))
    }

    /// The path on which `condition` holds, and the one on which it does not.
    fn fork(&mut self, path: Path, condition: Term) -> (Path, Path) {
        let terms = &mut *self.state.terms;
        let paths = [condition, terms.not(condition)].map(|condition| Path {
            guard: terms.and(path.guard, condition),
            ..path.clone()
        });
        paths.into()
    }

    fn merge(&mut self, a: Path, b: Path) -> Path {
        let terms = &mut *self.state.terms;
        let guard = terms.boolean(format!("(or {} {})", a.guard, b.guard));
        let mut choose = |ours: &[Term], theirs: &[Term]| {
            let pairs = ours.iter().zip(theirs);
            pairs.map(|(&x, &y)| terms.choose(a.guard, x, y)).collect()
        };
        let (locals, stack) = (choose(&a.locals, &b.locals), choose(&a.stack, &b.stack));
        Path {
            guard,
            locals,
            stack,
        }
    }

    /// An operator that does not branch. Gives its result, if it has one.
    fn straight(&mut self, path: &mut Path, operator: &Operator<'_>) -> Result<Option<Term>> {
        use Operator::*;
        let state = &mut *self.state;
        Ok(Some(match *operator {
            Nop => return Ok(None),
            Drop => return path.pop().map(|_| None),
            I32Const { value } => state.terms.constant(32, value as u64),
            I64Const { value } => state.terms.constant(64, value as u64),
            F32Const { value } => state.terms.constant(32, value.bits().into()),
            F64Const { value } => state.terms.constant(64, value.bits()),
            LocalGet { local_index } => path.locals[local_index as usize],
            LocalSet { local_index } | LocalTee { local_index } => {
                let value = path.pop()?;
                path.locals[local_index as usize] = value;
                return Ok(matches!(operator, LocalTee { .. }).then_some(value));
            }
            GlobalGet { global_index: 0 } => state.stack_pointer,
            GlobalSet { global_index: 0 } => {
                let value = path.pop()?;
                state.stack_pointer = state.terms.choose(path.guard, value, state.stack_pointer);
                return Ok(None);
            }
            Select => {
                let (condition, otherwise, then) = (path.pop()?, path.pop()?, path.pop()?);
                let is_zero = state.terms.equals(condition, 0);
                state.terms.choose(is_zero, otherwise, then)
            }
            _ if let Some((memarg, bits)) = stored(operator) => {
                let (value, base) = (path.pop()?, path.pop()?);
                let addresses = state.access(path.guard, base, memarg.offset, bits);
                state.write(path.guard, &addresses, value);
                return Ok(None);
            }
            _ if let Some((memarg, bits, result_bits, signed)) = loaded(operator) => {
                let base = path.pop()?;
                let addresses = state.access(path.guard, base, memarg.offset, bits);
                let value = state.read(&addresses);
                state.terms.extend(value, result_bits, signed)
            }
            _ => {
                let name = format!("{operator:?}");
                let (result, traps) = compute(state.terms, &name, &mut path.stack)?;
                for (condition, trap) in traps {
                    state.trap_if(path.guard, condition, trap);
                }
                result
            }
        }))
    }
}

/// The bits that a load reads, those of its result, and whether it is signed.
fn loaded(operator: &Operator<'_>) -> Option<(MemArg, u32, u32, bool)> {
    use Operator::*;
    Some(match *operator {
        I32Load { memarg } | F32Load { memarg } => (memarg, 32, 32, false),
        I64Load { memarg } | F64Load { memarg } => (memarg, 64, 64, false),
        I32Load8S { memarg } => (memarg, 8, 32, true),
        I32Load8U { memarg } => (memarg, 8, 32, false),
        I32Load16S { memarg } => (memarg, 16, 32, true),
        I32Load16U { memarg } => (memarg, 16, 32, false),
        I64Load8S { memarg } => (memarg, 8, 64, true),
        I64Load8U { memarg } => (memarg, 8, 64, false),
        I64Load16S { memarg } => (memarg, 16, 64, true),
        I64Load16U { memarg } => (memarg, 16, 64, false),
        I64Load32S { memarg } => (memarg, 32, 64, true),
        I64Load32U { memarg } => (memarg, 32, 64, false),
        _ => return None,
    })
}

/// The bits that a store writes.
fn stored(operator: &Operator<'_>) -> Option<(MemArg, u32)> {
    use Operator::*;
    Some(match *operator {
        I32Store8 { memarg } | I64Store8 { memarg } => (memarg, 8),
        I32Store16 { memarg } | I64Store16 { memarg } => (memarg, 16),
        I32Store { memarg } | F32Store { memarg } | I64Store32 { memarg } => (memarg, 32),
        I64Store { memarg } | F64Store { memarg } => (memarg, 64),
        _ => return None,
    })
}
