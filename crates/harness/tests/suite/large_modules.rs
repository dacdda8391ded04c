//! Hazards that take more text than a fixture file should hold.

use std::ops::Range;

use inline_opt_config::UnusedImports;
use inline_opt_harness::oracle::{Budget, Call, Oracle, Outcome};

use crate::{check, optimize};

fn repeat(range: Range<usize>, text: impl Fn(usize) -> String) -> String {
    range.map(|index| text(index) + "\n").collect()
}

/// `run` has one rare call to `$cold`, which holds 80 values across a call.
fn with_cold_callee(next_level: &str) -> String {
    let locals = "i64 ".repeat(80);
    let loads = repeat(0..80, |i| {
        format!("(local.set {i} (i64.load (i32.const {})))", 8 * i)
    });
    let stores = repeat(0..80, |i| {
        format!("(i64.store (i32.const {}) (local.get {i}))", 8 * i + 8)
    });
    format!(
        r#"(module
          (import "host" "poke" (func $poke (param i32)))
          (memory (export "memory") 1)
          (func $cold (local {locals}) {loads} (call $poke (i32.const 0)) {stores})
          (func $run (export "run") (param $n i32) (result i32)
            (if (i32.eqz (local.get $n)) (then (call $cold) (return (i32.const 0))))
            (i32.sub (local.get $n) {next_level})))"#
    )
}

#[test]
fn a_cold_callee_does_not_cost_stack_on_every_level() {
    let module = with_cold_callee("(call $run (i32.sub (local.get $n) (i32.const 1)))");
    let input = wat::parse_str(module).unwrap();
    // This depth leaves 200 bytes for each level; the callee's values alone take 640.
    let calls = [Call::parse("run 40000")];
    let mut oracle = Oracle::default();
    let baseline = oracle.baseline(&input, &calls, Budget::Ample).unwrap();
    assert_eq!(
        baseline.trace.steps[1].outcome,
        Outcome::Returned("20000".into())
    );
    for preset in ["size", "balanced", "speed"] {
        let output = optimize(&input, preset);
        oracle
            .compare(&baseline, &output.wasm, UnusedImports::Keep)
            .unwrap();
    }
}

#[test]
fn the_same_callee_is_inlined_where_there_is_no_recursion() {
    check(&format!(
        ";;! call run 0 -> 0
         ;;! under size
         ;;! in run lacks call $cold
         {}",
        with_cold_callee("(i32.const 1)")
    ));
}

/// Each is called once, and has about 200 bytes.
fn single_caller_functions(count: usize) -> String {
    let functions = repeat(0..count, |f| {
        let step = |i: usize| {
            let operator = ["add", "xor", "sub", "rotl"][(f >> (2 * (i % 4))) % 4];
            format!("(i32.load offset={i} (local.get 0)) i32.{operator} (i32.mul (i32.const 77))")
        };
        let steps = repeat(0..20, step);
        format!("(func $f{f} (param i32) (i32.store (local.get 0) (i32.const 1) {steps}))")
    });
    let calls = repeat(0..count, |f| format!("(call $f{f} (local.get 0))"));
    format!(
        r#"(module (memory (export "memory") 1) {functions} (func (export "run") (param i32) {calls}))"#
    )
}

#[test]
fn single_caller_functions_do_not_make_a_giant() {
    check(&format!(
        ";;! call run 8
         ;;! under all; max-function-size = 3000
         ;;! in run at-most 3000 bytes
         ;;! in run has call
         {}",
        single_caller_functions(40)
    ));
}

#[test]
fn a_few_single_caller_functions_are_all_inlined() {
    check(&format!(
        ";;! call run 8
         ;;! under all; max-function-size = 3000
         ;;! in run lacks call
         {}",
        single_caller_functions(2)
    ));
}

#[test]
fn merging_similar_functions_stays_within_a_thousand_parameters() {
    let params = "i32 ".repeat(1000);
    let sum = repeat(0..1000, |i| {
        format!("(i32.xor (local.get {i})) (i32.mul (i32.const 3))")
    });
    let args = repeat(0..1000, |i| {
        format!("(i32.load8_u offset={i} (local.get 0))")
    });
    check(&format!(
        r#";;! call run 0
           ;;! under size; never = ["*"]
           (module (import "host" "memory" (memory 1))
             (func $a (param {params}) (result i32) (i32.const 5) {sum})
             (func $b (param {params}) (result i32) (i32.const 6) {sum})
             (func (export "run") (param i32) (result i32) (i32.add (call $a {args}) (call $b {args}))))"#
    ));
}

#[test]
fn locals_at_the_engines_limit_do_not_add_up() {
    let locals = "i32 ".repeat(49_999);
    check(&format!(
        r#";;! call run 3 -> 18
           ;;! under all
           ;;! in run lacks call
           ;;! at-most 2 locals
           (module
             (func $square (param i32) (result i32) (local {locals})
               (i32.mul (local.tee 49999 (local.get 0)) (local.get 49999)))
             (func (export "run") (param i32) (result i32) (local {locals})
               (i32.add (local.tee 49999 (call $square (local.get 0))) (local.get 49999))))"#
    ));
}

#[test]
fn thousands_of_nested_blocks() {
    const DEPTH: usize = 3000;
    let blocks = "block ".repeat(DEPTH);
    let targets = repeat(0..DEPTH, |depth| depth.to_string());
    let arms = repeat(0..DEPTH, |i| format!("end (return (i32.const {}))", 2 * i));
    check(&format!(
        r#";;! call run 0 -> 0
           ;;! call run 1234 -> 2468
           ;;! call run -1 -> 5998
           (module (func (export "run") (param i32) (result i32)
             {blocks} (br_table {targets} (local.get 0)) {arms}))"#
    ));
}
