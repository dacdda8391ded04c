//! The Wasmtime engines that every check shares.

use std::sync::LazyLock;
use std::thread;

pub(crate) use inline_opt_verify::host::on_large_stack;
use inline_opt_verify::host::{AMPLE_STACK, config};
use wasmtime::{Engine, OperatorCost, VariableOperatorCost};

/// How much fuel and stack a run gets.
///
/// Optimizing changes the use of both. So an input runs on a tight budget and its output on an
/// ample one: an output that still runs out has gone wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    Tight,
    Ample,
}

const TIGHT_STACK: usize = 256 << 10;

impl Budget {
    pub(crate) fn engine(self) -> &'static Engine {
        static TIGHT: LazyLock<Engine> = LazyLock::new(|| new_engine(TIGHT_STACK));
        static AMPLE: LazyLock<Engine> = LazyLock::new(|| new_engine(AMPLE_STACK));
        match self {
            Self::Tight => &TIGHT,
            Self::Ample => &AMPLE,
        }
    }

    /// For each call; about one unit an instruction.
    pub(crate) fn fuel(self) -> u64 {
        match self {
            Self::Tight => 2_000_000,
            Self::Ample => 100_000_000,
        }
    }

    /// For each call on Node, which has no fuel.
    pub(crate) fn milliseconds(self) -> u32 {
        match self {
            Self::Tight => 1_000,
            Self::Ample => 20_000,
        }
    }
}

fn new_engine(stack: usize) -> Engine {
    let mut config = config(stack);
    config.operator_cost(flat_costs());
    Engine::new(&config).expect("Wasmtime supports this configuration")
}

/// By default a bulk operation pays for its length first, and a huge one runs out of fuel where
/// it should trap.
fn flat_costs() -> OperatorCost {
    let mut costs = OperatorCost::new();
    costs.variable = VariableOperatorCost {
        memory_copy_per_byte: 0,
        memory_fill_per_byte: 0,
        memory_init_per_byte: 0,
        memory_grow_per_page: 0,
        table_copy_per_element: 0,
        table_fill_per_element: 0,
        table_init_per_element: 0,
        table_grow_per_element: 0,
        array_copy_per_element: 0,
        array_fill_per_element: 0,
        array_new_data_per_element: 0,
        array_init_data_per_element: 0,
        array_new_elem_per_element: 0,
        array_init_elem_per_element: 0,
        array_new_default_per_element: 0,
        array_new_per_element: 0,
    };
    costs
}

pub(crate) fn core_count() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}
