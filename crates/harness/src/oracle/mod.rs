//! Decides whether an optimized module behaves as its input does.
//!
//! Each module is run with the same stub imports and the same calls, and all that a host could
//! see is written to a [`Trace`]. The two traces must be equal.

pub mod shadow_stack;

mod features;
mod host_memory;
mod on_node;
mod on_wasmtime;
mod stubs;
mod trace;
mod watch;

use inline_opt_config::{Settings, ShadowStack, UnusedImports};
pub(crate) use inline_opt_verify::interface::{Interface, is_valid};
use inline_opt_verify::{Error, interface};

pub use crate::runtime::Budget;
pub use trace::{Call, Outcome, Step, Trace};

use crate::node::Node;
use crate::{Failure, FailureKind};
use shadow_stack::Stack;

/// What the settings allow an output to change.
#[derive(Clone, Copy, Debug)]
pub struct Liberties {
    pub imports: UnusedImports,
    pub shadow_stack: ShadowStack,
}

impl From<&Settings> for Liberties {
    fn from(settings: &Settings) -> Self {
        Self {
            imports: settings.unused_imports,
            shadow_stack: settings.shadow_stack,
        }
    }
}

/// Memory must match byte for byte.
impl From<UnusedImports> for Liberties {
    fn from(imports: UnusedImports) -> Self {
        Self {
            imports,
            shadow_stack: ShadowStack::Off,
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
        let trace = self.trace(wasm, calls, budget, on_node, usize::MAX)?;
        Ok(Baseline {
            wasm,
            calls,
            on_node,
            stack: Stack::find(wasm)?,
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
        let liberties = liberties.into();
        check_contract(input.wasm, output, liberties.imports)?;
        let steps = input.trace.steps.len();
        let trace = self
            .trace(output, input.calls, Budget::Ample, input.on_node, steps)
            .map_err(|error| FailureKind::InvalidOutput.because(error))?;
        let stack = (input.stack.as_ref()).filter(|_| liberties.shadow_stack != ShadowStack::Off);
        let difference = match stack {
            Some(stack) => stack
                .view(&input.trace)
                .first_difference(&stack.view(&trace)),
            None => input.trace.first_difference(&trace),
        };
        match difference {
            Some(difference) => Err(FailureKind::Behaviour.because(difference)),
            None => Ok(trace),
        }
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
