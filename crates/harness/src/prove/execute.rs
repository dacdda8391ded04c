//! Runs a generated function on Wasmtime, to hold the solver's answers against.

use anyhow::{Context, Result, bail};
use wasmtime::{Instance, Module, Store, Val};

use super::operators::Trap;
use super::translate::EXPORT;
use crate::runtime::Budget;

/// A value for each symbol of the translation.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Two i32s, then two i64s.
    pub args: [u64; 4],
    pub stack_pointer: u64,
    /// The address of the byte that is observed afterwards.
    pub probe: u64,
    /// Addresses and their bytes. The rest of memory is zero.
    pub memory: Vec<(u64, u64)>,
}

/// What must be equal before and after. The result and the stack pointer are 0 after a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation {
    /// 0 for none, 1 for `unreachable`, 2 for a division by zero, 3 for overflow, 4 for an access.
    pub trap: u64,
    pub result: u64,
    pub stack_pointer: u64,
    pub probed_byte: u64,
}

pub(super) struct Compiled(Module);

impl Compiled {
    pub(super) fn new(wasm: &[u8]) -> Result<Self> {
        Ok(Self(Module::new(Budget::Tight.engine(), wasm)?))
    }

    pub(super) fn run(&self, input: &Input) -> Result<Observation> {
        let mut store = Store::new(self.0.engine(), ());
        store.set_fuel(Budget::Tight.fuel())?;
        let instance = Instance::new(&mut store, &self.0, &[])?;
        let memory = instance.get_memory(&mut store, "memory");
        let pointer = instance.get_global(&mut store, "__stack_pointer");
        if let Some(memory) = memory {
            for &(address, byte) in &input.memory {
                memory.write(&mut store, address as usize, &[byte as u8])?;
            }
        }
        if let Some(pointer) = pointer {
            pointer.set(&mut store, Val::I32(input.stack_pointer as i32))?;
        }

        let [a, b, c, d] = input.args;
        let args = [
            (a as i32).into(),
            (b as i32).into(),
            (c as i64).into(),
            (d as i64).into(),
        ];
        let mut results = [Val::I32(0)];
        let function = instance.get_func(&mut store, EXPORT);
        let outcome =
            function
                .context("the function is not exported")?
                .call(&mut store, &args, &mut results);

        let (trap, result, stack_pointer) = match outcome {
            Ok(()) => {
                let pointer = pointer.map(|it| bits(it.get(&mut store)));
                (0, bits(results[0]), pointer.unwrap_or(input.stack_pointer))
            }
            Err(error) => (trap_of(&error)? as u64, 0, 0),
        };
        let probed_byte = match memory {
            Some(memory) => memory.data(&store)[input.probe as usize].into(),
            None => (input.memory.iter().rfind(|it| it.0 == input.probe)).map_or(0, |it| it.1),
        };
        Ok(Observation {
            trap,
            result,
            stack_pointer,
            probed_byte,
        })
    }
}

fn bits(value: Val) -> u64 {
    match value {
        Val::I32(value) => (value as u32).into(),
        value => value.unwrap_i64() as u64,
    }
}

fn trap_of(error: &wasmtime::Error) -> Result<Trap> {
    Ok(match error.downcast_ref() {
        Some(wasmtime::Trap::UnreachableCodeReached) => Trap::Unreachable,
        Some(wasmtime::Trap::IntegerDivisionByZero) => Trap::DivisionByZero,
        Some(wasmtime::Trap::IntegerOverflow) => Trap::Overflow,
        Some(wasmtime::Trap::MemoryOutOfBounds) => Trap::OutOfBounds,
        _ => bail!("the function failed in an unforeseen way: {error}"),
    })
}
