//! `panics = "trap"`. The tests of `cargo inline-opt` try it on what rustc emits.

use crate::sandbox::{PRESETS, Sandbox, assert_says};

const V0: &str = "_RNvNtCsgXGp5Oqx2Ny_4core9panicking9panic_fmt";
const LEGACY: &str = "_ZN4core9panicking9panic_fmt17h0123456789abcdefE";
const FROM_BINDGEN: &str = "core[c5930c85a12de822]::panicking::panic_fmt";

/// `run(0)` has effects and then panics, `run(1)` exits, and `run(2)` loads from a wild pointer that
/// it passes through its frame, just before a panic. `ending` is how a panic ends.
fn module(entry: &str, ending: &str) -> String {
    let formatting = "(call $log (i32.load (local.get 0)))".repeat(40);
    format!(
        r#"(module
  (import "host" "log" (func $log (param i32)))
  (memory (export "memory") 1)
  (global $__stack_pointer (mut i32) (i32.const 4096))
  (tag $unwind)
  (func $write (@name "core::fmt::write") (param i32) {formatting})
  (func $panic (@name "{entry}") (param i32) (call $write (local.get 0)) {ending})
  (func $exit (@name "std::process::exit") (call $log (i32.const 99)) unreachable)
  (func (export "run") (param $x i32) (result i32) (local $frame i32)
    (global.set $__stack_pointer (local.tee $frame (i32.sub (global.get $__stack_pointer) (i32.const 16))))
    (if (i32.eqz (local.get $x)) (then
      (i32.store offset=4 (local.get $frame) (i32.const 5))
      (call $log (i32.load offset=4 (local.get $frame)))
      (i32.store (i32.const 8000) (i32.const 6))
      (i32.store (local.get $frame) (i32.const 0x1234567))
      (call $panic (local.get $frame))
      unreachable))
    (if (i32.eq (local.get $x) (i32.const 1)) (then (call $exit) unreachable))
    (if (i32.eq (local.get $x) (i32.const 2)) (then
      (i32.store (local.get $frame) (i32.const -8))
      (i32.store8 (i32.add (local.get $frame) (local.get $x)) (i32.const -1))
      (i32.store (local.get $frame) (i32.load (i32.load (local.get $frame))))
      (call $panic (local.get $frame))
      unreachable))
    (global.set $__stack_pointer (i32.add (local.get $frame) (i32.const 16)))
    (i32.add (local.get $x) (i32.const 22))))"#
    )
}

/// Whether the constant that `run(0)` stores only for its panic is in the module.
fn builds_arguments(wasm: &[u8]) -> bool {
    wasm.windows(5)
        .any(|it| it == [0x41, 0xe7, 0x8a, 0x8d, 0x09])
}

#[test]
#[ignore = "needs Node"]
fn a_panic_traps_at_once_and_nothing_else_changes() {
    for (preset, entry) in PRESETS.into_iter().zip([V0, LEGACY, FROM_BINDGEN]) {
        let sandbox = Sandbox::with(&module(entry, "unreachable"));
        let said = sandbox.run(
            &format!("in.wasm -o out.wasm --preset {preset} --set panics=trap"),
            0,
        );
        assert_says(&said, "panics: trap at once");
        let calm = "[[20, 1, 2].map((x) => attempt(() => wasm.run(x))), log]";
        assert_eq!(
            sandbox.evaluate("out.wasm", calm),
            sandbox.evaluate("in.wasm", calm)
        );
        let panic = "[attempt(() => wasm.run(0)), log, new Int32Array(wasm.memory.buffer)[2000]]";
        assert_eq!(sandbox.evaluate("out.wasm", panic), "unreachable,5,6");
        assert!(builds_arguments(&sandbox.read("in.wasm")));
        assert!(!builds_arguments(&sandbox.read("out.wasm")));
        assert!(sandbox.read("out.wasm").len() + 250 < sandbox.optimized("").len());
    }
}

#[test]
fn the_frame_is_left_alone_if_the_stack_is_to_be() {
    let sandbox = Sandbox::with(&module(V0, "unreachable"));
    assert!(builds_arguments(
        &sandbox.optimized("--set panics=trap --set shadow-stack=off")
    ));
}

#[test]
fn an_entry_must_never_return() {
    let sandbox = Sandbox::with(&module(V0, ""));
    let said = sandbox.run("in.wasm -o out.wasm --set panics=trap", 0);
    assert_says(&said, "none of Rust's was found");
    assert_eq!(sandbox.read("out.wasm"), sandbox.optimized(""));
}

#[test]
fn panics_that_unwind_are_refused() {
    let sandbox = Sandbox::with(&module(V0, "(throw $unwind)"));
    let said = sandbox.run("in.wasm -o out.wasm --set panics=trap", 1);
    assert_says(&said, "panics unwind in this module");
    assert!(!sandbox.run("in.wasm -o out.wasm", 0).contains("panics"));
}

#[test]
fn the_summary_says_what_would_go_and_what_had_to_stay() {
    let text = module(V0, "unreachable");
    let sandbox = Sandbox::with(&text);
    let said = sandbox.run("in.wasm -o stripped.wasm --set names=strip", 0);
    assert_says(&said, "panics take about 300 bytes of code");
    let said = sandbox.run("stripped.wasm -o out.wasm --set panics=trap", 0);
    assert_says(&said, "since the module has no names");
    sandbox.write(
        "shared.wat",
        text.replace("(tag $unwind)", r#"(export "write" (func $write))"#),
    );
    let said = sandbox.run("shared.wat -o out.wasm --set panics=trap", 0);
    assert_says(&said, "still reaches 1 formatting function");
}

#[cfg(feature = "verify")]
#[test]
fn verifying_lets_a_panic_trap() {
    let sandbox = Sandbox::with(&module(V0, "unreachable"));
    let said = sandbox.run("in.wasm -o out.wasm --set panics=trap --verify", 0);
    assert_says(&said, "no difference found");
    assert_says(&sandbox.run("verify in.wasm out.wasm", 1), "in run(0)");
    sandbox.stdout("verify in.wasm out.wasm --allow-trapping-panics --calls 20");
}

#[test]
#[ignore = "needs Node"]
fn a_wipe_just_before_a_panic_stays() {
    for wipe in [
        "(i64.store (local.get $frame) (i64.const 0))",
        "(i32.store (local.get $frame) (i32.const 0xdeadbeef))
         (i32.store offset=4 (local.get $frame) (i32.const 0xdeadbeef))",
    ] {
        let secret = "(i64.store (local.get $frame) (i64.const 0x5ec2e7_005ec2e7)) (call $log (local.get $frame))";
        let arguments = "(i32.store (local.get $frame) (i32.const 0x1234567))";
        let text = module(V0, "unreachable").replace(arguments, &format!("{secret} {wipe}"));
        let sandbox = Sandbox::with(&text);
        for flags in ["--preset size", "--preset speed --set shadow-stack=assume"] {
            sandbox.run(&format!("in.wasm -o out.wasm --set panics=trap {flags}"), 0);
            let left = "[attempt(() => wasm.run(0)), new Int32Array(wasm.memory.buffer).includes(0x5ec2e7)]";
            assert_eq!(sandbox.evaluate("out.wasm", left), "unreachable,false");
        }
    }
}
