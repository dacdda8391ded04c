//! The whole entry point. An input is a module or a component, so any `.wasm` file is a seed.

#![no_main]

use inline_opt_fuzz::{optimize, preset};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Text is taken too, so that the fixtures are seeds.
    let assembled = wat::parse_bytes(input).ok();
    let _ = optimize(assembled.as_deref().unwrap_or(input), &preset(input.len()));
});
