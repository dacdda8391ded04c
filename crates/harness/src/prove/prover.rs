//! Asks Z3 for an input on which two functions differ, and holds its answers against Wasmtime.

use std::fmt;

use anyhow::{Result, bail, ensure};

use super::execute::{Compiled, Input, Observation};
use super::solver::Solver;
use super::state::{ADDRESS_BITS, MEMORY_BYTES};
use super::terms::{Terms, literal};
use super::translate::{PARAMS, translate};

/// The bytes below the stack pointer that frames may use, and whose contents are not compared.
pub(super) const STACK_BYTES: u64 = 256;
/// Simplifies, replaces `memory` by one variable for each read, and hands the bits to a SAT solver.
const TACTIC: &str = "(then simplify ackermannize_bv simplify bit-blast sat)";

pub enum Verdict {
    Proved,
    /// The solver gave up. That is no proof.
    Undecided,
    Differs(Box<Counterexample>),
}

/// Wasmtime has confirmed it.
#[derive(Debug)]
pub struct Counterexample {
    pub input: Input,
    pub before: Observation,
    pub after: Observation,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            input,
            before,
            after,
        } = self;
        write!(
            f,
            "in hexadecimal, on {input:x?}\n  before: {before:x?}\n  after:  {after:x?}"
        )
    }
}

/// Its modules export `f`, from two i32s and two i64s to an integer. They may also export one page
/// as `memory`, and their only global as `__stack_pointer`.
pub struct Prover {
    solver: Solver,
    effort: u32,
}

fn symbols() -> impl Iterator<Item = (&'static str, u32)> {
    (PARAMS.into_iter()).chain([("stack_pointer", 32), ("probe", ADDRESS_BITS)])
}

impl Prover {
    /// `effort` is Z3's `rlimit` for each proof: a count of steps, so no verdict depends on time.
    pub fn start(effort: u32) -> Result<Self> {
        let solver = Solver::start()?;
        Ok(Self { solver, effort })
    }

    /// With `has_stack`, the stack pointer is aligned and has room, and that room is not compared.
    pub fn compare(&mut self, before: &[u8], after: &[u8], has_stack: bool) -> Result<Verdict> {
        let mut terms = Terms::default();
        let sides = [
            translate(&mut terms, before)?,
            translate(&mut terms, after)?,
        ];
        let mut script =
            format!("(push)(declare-fun memory ((_ BitVec {ADDRESS_BITS})) (_ BitVec 8))");
        for (name, bits) in symbols() {
            script += &format!("(declare-const {name} (_ BitVec {bits}))");
        }
        script += &terms.definitions;
        if has_stack {
            let [room, top] = [STACK_BYTES, MEMORY_BYTES].map(|it| literal(32, it));
            script += &format!(
                "(assert (= ((_ extract 3 0) stack_pointer) #x0))
                 (assert (and (bvule {room} stack_pointer) (bvule stack_pointer {top})))
                 (assert (bvugt (bvsub stack_pointer ((_ zero_extend 16) probe)) {room}))"
            );
        }
        let equalities = (sides[0].iter().zip(sides[1])).map(|(a, b)| format!("(= {a} {b})"));
        script += &format!("(assert (not (and {})))", equalities.collect::<String>());
        script += &format!(
            "(set-option :rlimit {})(check-sat-using {TACTIC})(set-option :rlimit 0)",
            self.effort
        );
        let verdict = match self.solver.ask(&script)?.as_str() {
            "unsat" => Verdict::Proved,
            "unknown" => Verdict::Undecided,
            "sat" => Verdict::Differs(Box::new(confirm(self.model(&terms)?, before, after)?)),
            reply => bail!("Z3 gave no verdict: {reply}"),
        };
        self.solver.ask("(pop)")?;
        Ok(verdict)
    }

    fn model(&mut self, terms: &Terms) -> Result<Input> {
        let reads = (terms.reads.iter()).flat_map(|at| [at.to_string(), format!("(memory {at})")]);
        let wanted: Vec<String> = symbols().map(|it| it.0.to_owned()).chain(reads).collect();
        let numbers = self.solver.numbers("(eval {} :completion true)", &wanted)?;
        let [a, b, c, d, stack_pointer, probe, ref reads @ ..] = numbers[..] else {
            unreachable!("each symbol has a number");
        };
        let mut memory: Vec<_> = reads.chunks(2).map(|it| (it[0], it[1])).collect();
        memory.sort_unstable();
        memory.dedup();
        Ok(Input {
            args: [a, b, c, d],
            stack_pointer,
            probe,
            memory,
        })
    }

    /// Fails unless, on each of `inputs`, the translation of `wasm` gives what Wasmtime does.
    pub fn check_translation(&mut self, wasm: &[u8], inputs: &[Input]) -> Result<()> {
        let mut terms = Terms::default();
        let fields = translate(&mut terms, wasm)?.map(|it| it.to_string());
        let compiled = Compiled::new(wasm)?;
        for input in inputs {
            let bytes = (input.memory.iter()).fold(literal(8, 0), |rest, &(address, byte)| {
                let (address, byte) = (literal(ADDRESS_BITS, address), literal(8, byte));
                format!("(ite (= at {address}) {byte} {rest})")
            });
            let mut script = format!(
                "(push)(define-fun memory ((at (_ BitVec {ADDRESS_BITS}))) (_ BitVec 8) {bytes})"
            );
            let values = input
                .args
                .into_iter()
                .chain([input.stack_pointer, input.probe]);
            for ((name, bits), value) in symbols().zip(values) {
                script += &format!(
                    "(define-fun {name} () (_ BitVec {bits}) {})",
                    literal(bits, value)
                );
            }
            self.solver.ask(&(script + &terms.definitions))?;
            let numbers = self.solver.numbers("(simplify {})", &fields)?;
            self.solver.ask("(pop)")?;
            let [trap, result, stack_pointer, probed_byte] = numbers[..] else {
                unreachable!("each field has a number");
            };
            let translated = Observation {
                trap,
                result,
                stack_pointer,
                probed_byte,
            };
            let executed = compiled.run(input)?;
            ensure!(
                translated == executed,
                "on {input:x?} the translation gives {translated:x?}, but Wasmtime {executed:x?}"
            );
        }
        Ok(())
    }
}

fn confirm(input: Input, before: &[u8], after: &[u8]) -> Result<Counterexample> {
    let before = Compiled::new(before)?.run(&input)?;
    let after = Compiled::new(after)?.run(&input)?;
    ensure!(
        before != after,
        "the translation is wrong: Z3 sees a difference on {input:x?}, but Wasmtime gives {before:x?} twice"
    );
    Ok(Counterexample {
        input,
        before,
        after,
    })
}
