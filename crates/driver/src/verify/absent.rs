//! Stands in for verifying, in a build without Wasmtime.

use inline_opt_core::{Optimized, Settings};

use crate::{Check, Failure, Input, PairFlags, RunFlags};

pub fn check_available() -> Result<(), Failure> {
    Err(Failure::WrongCall(
        "this program was built without its `verify` feature; install it with the default features"
            .to_owned(),
    ))
}

pub fn two_modules(_: &Input, _: &Input, _: &PairFlags, _: &Check) -> Result<(), Failure> {
    check_available()
}

pub fn own_output(
    _: &Input,
    _: &Optimized,
    _: &Settings,
    _: &RunFlags,
    _: &Check,
) -> Result<(), Failure> {
    check_available()
}
