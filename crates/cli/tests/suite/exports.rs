//! `keep-exports` and `remove-exports`.

use crate::sandbox::{PRESETS, Sandbox, assert_says};

/// Only its export declares `test_b` for `ref.func`.
const MODULE: &str = r#"(module
  (import "host" "log" (func $log (param i32)))
  (memory (export "memory") 1)
  (global $count (export "count") (mut i32) (i32.const 0))
  (table 1 funcref)
  (func $only_for_tests (param i32) (call $log (local.get 0)) (call $log (i32.const 7)))
  (func (export "test_a") (call $only_for_tests (i32.const 1)) (call $only_for_tests (i32.const 2)))
  (func $b (export "test_b") (result i32) (i32.const 22))
  (func (export "run") (param i32) (result i32)
    (table.set (i32.const 0) (ref.func $b))
    (global.set $count (i32.add (global.get $count) (local.get 0)))
    (i32.add (global.get $count) (call_indirect (result i32) (i32.const 0)))))"#;

#[test]
fn exports_go_with_all_that_only_they_reach() {
    let sandbox = Sandbox::with(MODULE);
    for (preset, (flags, left)) in PRESETS.into_iter().zip([
        ("--set keep-exports=['run','memory']", "memory,run"),
        ("--set remove-exports=['test_*']", "memory,count,run"),
        (
            "--set keep-exports=['*'] --set remove-exports=['test_?','memory']",
            "count,run",
        ),
    ]) {
        let said = sandbox.run(
            &format!("in.wasm -o out.wasm --preset {preset} --set never=['only*'] {flags}"),
            0,
        );
        assert_says(&said, "exports removed");
        assert!(!said.contains("warning"), "{said}");
        assert_eq!(sandbox.export_names("out.wasm"), left);
        assert_eq!(sandbox.execute("out.wasm"), sandbox.execute("in.wasm"));
        assert!(!sandbox.stdout("size out.wasm").contains("only_for_tests"));
    }
    assert_says(&sandbox.stdout("size in.wasm"), "only_for_tests");
}

#[test]
fn likely_slips_are_warnings() {
    let said =
        Sandbox::with(MODULE).run("in.wasm -o out.wasm --set keep-exports=['run','cuont']", 0);
    assert_says(
        &said,
        "keep-exports `cuont` matches no export; the nearest name is `count`",
    );
    assert_says(&said, "`keep-exports` leaves out `memory`");
}

#[test]
fn a_component_is_refused() {
    let sandbox = Sandbox::with(r#"(component (core module (func (export "f"))))"#);
    let said = sandbox.run("in.wasm -o out.wasm --set remove-exports=['f']", 2);
    assert_says(&said, "the input is a component");
}

#[cfg(feature = "verify")]
#[test]
fn verifying_compares_the_exports_that_stay() {
    let sandbox = Sandbox::with(MODULE);
    let said = sandbox.run(
        "in.wasm -o out.wasm --verify --set remove-exports=['test_*','count']",
        0,
    );
    assert_says(&said, "no difference found");
    assert_says(
        &sandbox.run("verify in.wasm out.wasm", 1),
        "export 1 differs",
    );
    sandbox.stdout("verify in.wasm out.wasm --allow-removed-exports --calls 5");
    sandbox.write("other.wat", MODULE.replace("const 22", "const 23"));
    let said = sandbox.run("verify other.wat out.wasm --allow-removed-exports", 1);
    assert_says(&said, "in run(");
}
