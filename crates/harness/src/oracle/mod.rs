//! Decides whether an optimized module behaves as its input does.
//!
//! Each module is run with the same stub imports and the same calls, and all that a host could
//! see is written to a [`Trace`]. The two traces must be equal.
//!
//! The output must be valid, have the input's imports and exports, and need no new feature. A trace holds:
//!
//! - the outcome of instantiation and of each call: results, the kind of trap, or an exception;
//! - each call to an import, with its arguments;
//! - imported and exported memories, globals and tables, after each call and at its first import calls;
//! - which function references are equal. On Wasmtime, some functions that reach the host only by
//!   reference are called too, and GC objects are compared two levels deep.
//!
//! All quiet NaNs are equal as results, and relaxed SIMD runs in Wasmtime's deterministic mode.
//! Comparing stops where the input runs out of stack, fuel or GC heap. The fuzzer gives the output
//! 32 times the stack and 50 times the fuel, and fails if only the output runs out.
//!
//! Memory must match byte for byte, unless the optimizer reports that it used the assumptions about the
//! [`shadow_stack`].

pub mod shadow_stack;

mod features;
mod gauge;
mod host_memory;
mod on_node;
mod on_wasmtime;
mod recorder;
mod stubs;
mod trace;
mod watch;

use inline_opt_config::{Settings, UnusedImports};
use inline_opt_core::Report;
pub(crate) use inline_opt_verify::interface::{Interface, is_valid};
use inline_opt_verify::{Error, interface};

pub use crate::runtime::Budget;
pub use trace::{Call, Levels, Outcome, Step, Trace};

use crate::node::Node;
use crate::{Failure, FailureKind};
use shadow_stack::probe::Probe;
use shadow_stack::{MAX_SWELLING, Stack};

/// What an output may change.
#[derive(Clone, Copy, Debug)]
pub struct Liberties {
    pub imports: UnusedImports,
    /// The assumptions about the shadow stack were used. Else memory must match byte for byte.
    pub assumes_stack: bool,
}

impl Liberties {
    /// Those of the run that gave `report`.
    pub fn of(settings: &Settings, report: &Report) -> Self {
        Self {
            imports: settings.unused_imports,
            assumes_stack: report.shadow_stack.is_assumed(),
        }
    }
}

impl From<UnusedImports> for Liberties {
    fn from(imports: UnusedImports) -> Self {
        Self {
            imports,
            assumes_stack: false,
        }
    }
}

/// Keeps one Node process for all the modules that need it.
#[derive(Default)]
pub struct Oracle {
    node: Option<Node>,
}

/// An input that has been run, to hold outputs against.
pub struct Baseline<'a> {
    pub(crate) wasm: &'a [u8],
    pub(crate) calls: &'a [Call],
    on_node: bool,
    stack: Option<Stack>,
    probe: Option<Probe>,
    pub trace: Trace,
}

impl Oracle {
    /// Runs the input: on Node if it has legacy exceptions, else on Wasmtime.
    pub fn baseline<'a>(
        &mut self,
        wasm: &'a [u8],
        calls: &'a [Call],
        budget: Budget,
    ) -> anyhow::Result<Baseline<'a>> {
        let on_node = interface::needs_legacy_exceptions(wasm);
        let stack = Stack::find(wasm)?;
        let probed = match &stack {
            Some(stack) => Probe::of_input(wasm, stack.bytes.end)?,
            None => None,
        };
        let (probe, probed) = probed.unzip();
        let runnable = probed.as_deref().unwrap_or(wasm);
        let trace = self.trace(runnable, calls, budget, on_node, usize::MAX)?;
        Ok(Baseline {
            wasm,
            calls,
            on_node,
            stack,
            probe,
            trace,
        })
    }

    /// Checks `output` against the input, and returns its trace.
    pub fn compare(
        &mut self,
        input: &Baseline<'_>,
        output: &[u8],
        liberties: impl Into<Liberties>,
    ) -> Result<Trace, Failure> {
        self.compare_after_runs(input, output, liberties.into(), 1)
    }

    /// The same for an output that has been through the optimizer this many times.
    pub(crate) fn compare_after_runs(
        &mut self,
        input: &Baseline<'_>,
        output: &[u8],
        liberties: Liberties,
        runs: u32,
    ) -> Result<Trace, Failure> {
        check_contract(input.wasm, output, liberties.imports)?;
        let stack = (input.stack.as_ref()).filter(|_| liberties.assumes_stack);
        let probed = match stack.and(input.probe) {
            Some(probe) => probe.of_output(output)?,
            None => None,
        };
        let (output, steps) = (probed.as_deref().unwrap_or(output), input.trace.steps.len());
        let trace = self
            .trace(output, input.calls, Budget::Ample, input.on_node, steps)
            .map_err(|error| FailureKind::InvalidOutput.because(error))?;

        let before = &input.trace;
        let fail = |kind: FailureKind, found: Option<String>| {
            found.map_or(Ok(()), |found| Err(kind.because(found)))
        };
        match stack {
            None => fail(FailureKind::Behaviour, before.first_difference(&trace))?,
            Some(stack) => {
                let difference = stack.view(before).first_difference(&stack.view(&trace));
                fail(FailureKind::Behaviour, difference)?;
                let excess = stack.first_excess(before, &trace, runs * MAX_SWELLING);
                fail(FailureKind::StackUse, excess)?;
                fail(FailureKind::LostWipe, stack.first_leak(before, &trace))?;
            }
        }
        Ok(trace)
    }

    fn trace(
        &mut self,
        wasm: &[u8],
        calls: &[Call],
        budget: Budget,
        on_node: bool,
        max_steps: usize,
    ) -> anyhow::Result<Trace> {
        let calls = &calls[..calls.len().min(max_steps - 1)];
        if !on_node {
            return on_wasmtime::trace(wasm, calls, budget, max_steps);
        }
        let node = match &mut self.node {
            Some(node) => node,
            unstarted => unstarted.insert(Node::start("trace.mts")?),
        };
        on_node::trace(node, wasm, calls, budget)
    }
}

/// What can be checked without running: the output is valid, has the input's imports and exports,
/// and needs no further feature.
pub fn check_contract(input: &[u8], output: &[u8], imports: UnusedImports) -> Result<(), Failure> {
    match interface::difference(input, output, imports == UnusedImports::Remove) {
        Ok(None) => features::check_none_added(input, output),
        Ok(Some(difference)) => Err(FailureKind::Interface.because(difference)),
        Err(Error::InvalidAfter(error)) => Err(FailureKind::InvalidOutput.because(error)),
        Err(error) => Err(FailureKind::Harness.because(format!("in the input, {error}"))),
    }
}
