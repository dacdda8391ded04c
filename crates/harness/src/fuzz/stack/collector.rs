//! Programs with a conservative collector, which looks for roots in other functions' frames.
//! They break the assumptions about the shadow stack, so none may be made.

use fastrand::Rng;

use super::module::{FP, H, HEAP, Module, NULL, P, TOP, X, call, gather, int, plus};
use crate::fuzz::frames::optional;
use crate::oracle::Call;

pub(in crate::fuzz) fn generate(rng: &mut Rng) -> (String, Vec<Call>) {
    let mut module = Module::new(rng);
    (module.globals).push("(global $base (mut i32) (i32.const 0))".to_owned());
    // Where the scan ends, and how the entry notes that.
    let (end, note_end) = module.pick(&[
        (int(TOP), String::new()),
        (
            "(global.get $base)".to_owned(),
            format!("(global.set $base {})", plus(FP, 8)),
        ),
        (
            format!("(i32.load {})", int(HEAP)),
            format!("(i32.store {} {})", int(HEAP), plus(FP, 8)),
        ),
    ]);
    let (about, collect) = collector(&mut module, &end);
    if module.rng.bool() {
        module.export("collect", &collect);
    }

    let mut callee = module.wrap(&collect, 1);
    for level in 0..module.rng.u32(1..=4) {
        callee = mutator(&mut module, level, &callee, &collect);
    }
    let code = note_end + &module.call(&callee, X, NULL);
    let entry = module.function(16, &code);
    module.enter(&entry);
    module.finish(&format!("A collector scans from {about}."))
}

/// Holds a root in its frame while it calls `callee`, and asks the collector whether it is there.
fn mutator(module: &mut Module<'_>, level: u32, callee: &str, collect: &str) -> String {
    let frame = module.pick(&[16, 32, 64]);
    let slot = plus(FP, module.rng.u32(..frame / 4) * 4);
    let object = format!("(i32.or (i32.shl {X} (i32.const 4)) {})", int(level + 1));
    let mut code = format!("(i32.store {slot} {object})\n");
    code += &optional(&module.call(callee, &object, NULL));
    code += &optional(&module.call(collect, &object, NULL));
    match module.rng.u8(..4) {
        0 => code += &gather(&format!("(i32.load {slot})")),
        1 => code += &format!("(i32.store {slot} {NULL})"),
        _ => {}
    }
    module.function(frame, &code)
}

/// A function that tells whether `$x` is in the stack, and where it starts to look.
fn collector(module: &mut Module<'_>, end: &str) -> (&'static str, String) {
    let mut code = format!("(i32.store offset=12 {FP} {NULL})");
    if module.rng.bool() {
        code += &format!("(call $read {} (i32.const 4))", plus(FP, 12));
    }
    let pointer = "(global.get $__stack_pointer)";
    let (about, start) = match module.rng.u8(..5) {
        0 | 1 => ("the stack pointer", pointer.to_owned()),
        2 => {
            let getter = module.function(0, &format!("(local.set $h {pointer})"));
            ("what a getter returns", format!("(call {getter} {X} {P})"))
        }
        _ => ("the address of a local", plus(FP, 12)),
    };
    let upwards = module.rng.bool();
    code += &match module.rng.bool() {
        true => scan(&start, end, upwards),
        false => call(&module.function(0, &scan(P, end, upwards)), X, &start),
    };
    (about, module.function(16, &code))
}

fn scan(start: &str, end: &str, upwards: bool) -> String {
    let look = |word: &str| format!("(local.set $h (i32.or {H} (i32.eq (i32.load {word}) {X})))");
    let step = match upwards {
        true => {
            look("(local.get $at)") + &format!("(local.set $at {})", plus("(local.get $at)", 4))
        }
        false => look("(local.tee $i (i32.sub (local.get $i) (i32.const 4)))"),
    };
    format!(
        "(local.set $at {start}) (local.set $i {end})\n\
         (loop $scan {step} (br_if $scan (i32.lt_u (local.get $at) (local.get $i))))"
    )
}
