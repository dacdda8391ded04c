//! How two modules are compared.

use std::num::{NonZeroU32, NonZeroU64};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Picks the arguments.
    pub seed: u64,
    /// How often each export is called. By default, as often as a fixed amount of work allows.
    pub calls: Option<NonZeroU32>,
    /// For each call; about one unit an instruction.
    pub fuel: Option<NonZeroU64>,
    /// Require the stack in linear memory to match byte for byte.
    pub exact_stack: bool,
    /// Let the optimized module lack some of the imports.
    pub imports_may_go: bool,
    /// Let it lack static data and table entries that the program does not use.
    pub data_may_go: bool,
    /// A check that reaches less than this percentage of the code is inconclusive.
    pub min_reach: f64,
}
