//! Stands in for verifying, in a build without Wasmtime.

use inline_opt_core::Settings;

use crate::commands::verify::Flags;
use crate::{Failure, Input, RunFlags};

pub fn check_available() -> Result<(), Failure> {
    Err(Failure::WrongCall(
        "this inline-opt was built without its `verify` feature; install it with the default features"
            .to_owned(),
    ))
}

pub fn two_modules(_: &Input, _: &Input, _: &Flags) -> Result<(), Failure> {
    check_available()
}

pub fn own_output(_: &Input, _: &[u8], _: &Settings, _: &RunFlags) -> Result<(), Failure> {
    check_available()
}
