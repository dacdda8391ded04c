//! Stands in for verifying, in a build without Wasmtime.

use inline_opt_core::{Optimized, Settings};

use crate::{Check, Failure, Input, PairFlags, RunFlags};

pub fn two_modules(_: &Input, _: &Input, _: &PairFlags, _: &Check) -> Result<(), Failure> {
    Check::require_feature()
}

pub fn own_output(
    _: &Input,
    _: &Optimized,
    _: &Settings,
    _: &RunFlags,
    _: &Check,
) -> Result<(), Failure> {
    Check::require_feature()
}
