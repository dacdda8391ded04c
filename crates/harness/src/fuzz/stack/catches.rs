//! Programs whose imports catch. Such an import returns with the stack pointer too low, and the
//! next epilogue puts it right.

use fastrand::Rng;

use super::module::{FP, H, Module, NULL, X, call, gather, repeat};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

pub(in crate::fuzz) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    let thrower = thrower(&mut module);
    module.set_callback(&thrower);
    for _ in 0..module.rng.u8(1..=2) {
        let guard = guard(&mut module);
        let mut callee = module.wrap(&guard, 1);
        if module.chance(25) {
            let code = module.call(&callee, X, NULL);
            callee = module.function_round(32, &code);
        }
        let call = module.call(&callee, &format!("(i32.add {X} (local.get $i))"), NULL);
        let code = repeat(module.pick(&[1, 3, 80]), 1, &call);
        let frame = module.pick(&[0, 0, 16]);
        let entry = module.function_round(frame, &code);
        module.enter(&entry);
    }
    module.finish("An import catches what its callback throws.")
}

/// Leaves one to three frames without their epilogues, in most calls.
fn thrower(module: &mut Module<'_>) -> String {
    let failure = module.pick(&["(call $throw)", "(call $throw)", "unreachable"]);
    let mut code = format!("(if (i32.and {X} (i32.const 7)) (then {failure}))");
    let mut thrower = String::new();
    for _ in 0..module.rng.u8(1..=3) {
        let frame = module.pick(&[16, 32, 64]);
        thrower = module.function_round(frame, &code);
        code = module.call(&thrower, X, NULL);
    }
    thrower
}

/// A function that calls the import, and whose epilogue repairs the pointer.
fn guard(module: &mut Module<'_>) -> String {
    let import = module.wrap("$attempt", 3);
    let attempt = module.call(&import, X, NULL);
    let mut code = match module.rng.u8(..6) {
        0 => repeat(2, 1, &attempt),
        1 => format!("(if {} (then {attempt}))", module.condition()),
        _ => attempt,
    };
    // These run with the pointer as it was, or still too low.
    if module.chance(40) {
        let worker = module.function_round(32, &format!("(call $log {X})"));
        let work = optional(&call(&worker, X, NULL));
        code = if module.rng.bool() {
            work + &code
        } else {
            code + &work
        };
    }
    let frame = module.pick(&[16, 48]);
    match module.rng.u8(..4) {
        0 => module.function_round(frame, &code),
        // A result in memory, which a callee writes.
        1 => {
            let code = format!("{code} (i32.store (local.get $p) {H})");
            let callee = module.function(0, &code);
            let code = module.call(&callee, X, FP) + &gather(&format!("(i32.load {FP})"));
            module.function(frame, &code)
        }
        // Nothing but the epilogue needs this frame.
        _ => {
            let read = gather(&format!("(i32.load offset=12 {FP})"));
            module.function(
                frame,
                &format!("(i32.store offset=12 {FP} {X})\n{code}\n{read}"),
            )
        }
    }
}
