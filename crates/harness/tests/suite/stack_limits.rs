//! The oracle holds an output to its input's depth of stack and to its wipes, on both engines.

use inline_opt_harness::FailureKind::{self, LostWipe, StackUse};
use inline_opt_harness::oracle::{Call, Oracle};

use crate::shadow_stack::{ASSUMED, compare};

/// Takes `module` with this edit for its own output.
#[track_caller]
fn check(module: &str, call: &str, edit: (&str, &str), expected: Result<(), FailureKind>) {
    assert!(module.contains(edit.0), "{edit:?}");
    let mut oracle = Oracle::default();
    // Without names the pointer is found by its value, and Node runs legacy exceptions.
    for (header, more) in [
        ("", ""),
        (";;! nameless\n", ""),
        ("", "(func try catch_all end)"),
    ] {
        let input = format!("{header}(module {IMPORTS} {module} {more})");
        let output = input.replace(edit.0, edit.1);
        let verdict = compare(&mut oracle, &input, &output, &[Call::parse(call)], ASSUMED);
        let kind = verdict.clone().map_err(|failure| failure.kind);
        assert_eq!(kind, expected, "{edit:?} {header}{more}: {verdict:?}");
    }
}

const IMPORTS: &str = r#"
  (import "host" "log" (func $log (param i32)))
  (import "host" "secret" (func $secret (param i32)))
  (import "host" "fill" (func $fill (param i32 i32 i32)))
  (import "host" "throw" (func $throw))
  (import "host" "call_back" (func $call_back (param i32)))
  (import "host" "attempt" (func $attempt (param i32)))
  (memory (export "memory") 1)
  (global $__stack_pointer (mut i32) (i32.const 32768))"#;

/// Exported under its name. It takes one number.
fn function(name: &str, frame: u32, code: &str) -> String {
    format!(
        "(func ${name} (export \"{name}\") (param $n i32) (local $fp i32)
          (global.set $__stack_pointer (local.tee $fp (i32.sub (global.get $__stack_pointer) (i32.const {frame}))))
          {code}
          (global.set $__stack_pointer (i32.add (local.get $fp) (i32.const {frame}))))"
    )
}

#[test]
#[ignore = "needs Node"]
fn a_path_may_grow_by_1024_bytes_in_all() {
    let module =
        function("outer", 4000, "(call $inner (local.get $n))") + &function("inner", 4000, "");
    check(&module, "outer 0", ("4000", "4512"), Ok(()));
    check(&module, "outer 0", ("4000", "4528"), Err(StackUse));
    check(&module, "outer 0", ("4000", "16"), Ok(()));
}

#[test]
#[ignore = "needs Node"]
fn a_deeper_moment_elsewhere_is_no_excuse() {
    let module = function(
        "run",
        16,
        "(call $large (local.get $n)) (call $small (local.get $n))",
    ) + &function("large", 8000, "")
        + &function("small", 112, "(call $log (local.get $n))");
    check(&module, "run 0", ("112", "1136"), Ok(()));
    check(&module, "run 0", ("112", "1152"), Err(StackUse));
}

#[test]
#[ignore = "needs Node"]
fn a_leaf_counts_though_it_leaves_the_pointer_alone() {
    let store = "(i32.store (i32.sub (global.get $__stack_pointer) (i32.const 64)) (i32.const 1))";
    let module = function("run", 16, store);
    check(&module, "run 0", ("const 64", "const 1088"), Ok(()));
    check(&module, "run 0", ("const 64", "const 1104"), Err(StackUse));
}

#[test]
#[ignore = "needs Node"]
fn a_recursion_may_not_grow_on_each_level() {
    for callee in ["$callback", "$call_back"] {
        let code = format!(
            "(if (local.get $n) (then (call {callee} (i32.sub (local.get $n) (i32.const 1)))))"
        );
        let module = function("callback", 48, &code);
        check(&module, "callback 70", ("const 48", "const 32"), Ok(()));
        check(
            &module,
            "callback 70",
            ("const 48", "const 64"),
            Err(StackUse),
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn the_pointer_must_be_repaired_after_an_import_that_catches() {
    for failure in ["(call $throw)", "unreachable"] {
        let module = function("run", 16, "(call $attempt (local.get $n))")
            + &function("callback", 64, failure);
        check(&module, "run 0", ("const 64", "const 80"), Ok(()));
        let attempt = "(call $attempt (local.get $n))";
        check(
            &module,
            "run 0",
            (attempt, &format!("{attempt} return")),
            Err(StackUse),
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn every_wipe_of_a_secret_must_stay() {
    let write = "(i32.store offset=8 (local.get $fp) (local.get $n))";
    let wipe = "(i32.store offset=8 (local.get $fp) (i32.const 0))";
    let module = function(
        "run",
        16,
        &format!("(call $secret (local.get $n)) {write}{wipe}"),
    );
    let call = format!("run {}", 0x5e_c2e7);
    check(&module, &call, (wipe, ""), Err(LostWipe));
    check(&module, &call, (&format!("{write}{wipe}"), ""), Ok(()));
    check(&module, &call, ("(i32.const 16)", "(i32.const 32)"), Ok(()));
    // What the input leaves, the output may leave too.
    check(
        &module.replace(wipe, ""),
        &call,
        ("offset=8", "offset=4"),
        Ok(()),
    );

    // The host writes a secret of one byte, and a narrower wipe misses one copy.
    let code =
        "(call $secret (local.get $n)) (call $fill (local.get $fp) (local.get $n) (i32.const 5))
        (i64.store (local.get $fp) (i64.const 0))";
    let module = function("run", 16, code);
    check(
        &module,
        "run 147",
        ("i64.store", "i64.store32"),
        Err(LostWipe),
    );
}
