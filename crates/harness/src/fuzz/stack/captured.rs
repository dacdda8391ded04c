//! Programs that read a frame through an address that they put away earlier, with code that is
//! repeated often enough to be outlined, or in functions alike enough to be merged.

use fastrand::Rng;

use super::module::{FP, H, HEAP, Module, NULL, P, X, call, gather, int, plus};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

const CELL: u32 = HEAP;
const RESULT: u32 = HEAP + 16;

pub(in crate::fuzz) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    (module.globals).push("(global $kept (mut i32) (i32.const 0))".to_owned());
    let run = repeated_run(&mut module);
    let mut entry = String::new();

    // The run's other places. It is not outlined from an export.
    let copies = format!("{run} (call $log {H})\n").repeat(module.rng.usize(4..10));
    let repeats = module.function(0, &format!("(local.set $at {P})\n{copies}"));
    for offset in [0, 8, 16] {
        entry += &call(
            &repeats,
            X,
            &format!("(i32.add {} (i32.and {X} {}))", int(RESULT), int(offset)),
        );
    }
    let logs: String = (0..3).map(|n| format!("(call $log {})", int(n))).collect();
    let other = module.function(0, &logs);
    module.export("other", &other);

    let (frame, owner) = owner(&mut module, &run);
    for twin in 0..module.rng.u32(1..=3) {
        let owner = module.function(frame, &owner.replace("@twin", &int(1000 + twin)));
        let mut callees = [module.wrap(&owner, 1), other.clone()];
        module.rng.shuffle(&mut callees);
        let code: String = (callees.iter().map(|it| optional(&call(it, X, P)))).collect();
        let frame = module.pick(&[0, 0, 16]);
        let outer = module.function_round(frame, &code);
        for index in 0..module.rng.u32(1..=4) {
            entry += &optional(&call(&outer, &plus(X, index), NULL));
        }
    }
    let entry = module.function_round(16, &entry);
    module.enter(&entry);
    module.finish("A frame is read through a captured address, by repeated code.")
}

/// Straight code that loads from `$at`, and leaves a result in the heap or in `$h`.
fn repeated_run(module: &mut Module<'_>) -> String {
    let load = module.pick(&["i64.load", "i64.load32_u offset=4", "i64.load8_u offset=1"]);
    let mut value = format!("({load} (local.get $at))");
    for _ in 0..module.rng.u8(2..6) {
        let operation = module.pick(&["mul", "xor", "add"]);
        let constant = module.rng.i64(..) | 1;
        value =
            format!("(i64.rotl (i64.{operation} {value} (i64.const {constant})) (i64.const 9))");
    }
    match module.rng.bool() {
        true => format!("(i64.store {} {value})", int(RESULT)),
        false => gather(&format!("(i32.wrap_i64 {value})")),
    }
}

/// The size of a frame, and the code of a function that has `run` read it.
fn owner(module: &mut Module<'_>, run: &str) -> (u32, String) {
    let frame = module.pick(&[16, 32, 64]);
    let slot = plus(FP, module.rng.u32(..frame / 8) * 8);
    let (put, fetch) = module.pick(&[
        (
            "global.set $kept".to_owned(),
            "(global.get $kept)".to_owned(),
        ),
        (
            format!("i32.store {}", int(CELL)),
            format!("(i32.load {})", int(CELL)),
        ),
    ]);
    let mut read = format!("(local.set $at {fetch})\n{run}");
    if module.chance(30) {
        read = call(&module.function(0, &read), X, NULL);
    }
    let store = format!("(i64.store {slot} (i64.extend_i32_s (i32.mul {X} @twin)))");
    // After an import the optimizer no longer knows which address was put away.
    let capture = format!("({put} {slot}) (call $log {X})");
    let mut code = match module.chance(70) {
        true => format!("{capture}\n{store}\n{read}"),
        false => format!("{store}\n{capture}\n{read}"),
    };
    if module.chance(25) {
        code += &optional(&format!("(i32.store {slot} {H})\n{read}"));
    }
    (frame, format!("{code}\n({put} {NULL})"))
}
