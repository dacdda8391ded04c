//! Modules whose calls get known verdicts.

/// Steps of a function that costs a little more than any preset pays for a call.
pub const MEDIUM: u32 = 6;
/// Steps of one whose trial is given up.
pub const LARGE: u32 = 300;

/// A function from `i32` to `i32`, with `steps` operations that nothing can fold.
pub fn function(head: &str, steps: u32) -> String {
    let step = |index: u32| {
        let operation = ["mul", "xor"][index as usize % 2];
        format!("i32.const {} i32.{operation} ", 1_000_000_007 + 2 * index)
    };
    let body: String = (0..steps).map(step).collect();
    format!("(func {head} (param i32) (result i32) local.get 0 {body})")
}

/// `run` calls `helper` once. Being exported, `helper` can't die.
pub fn exported_helper(steps: u32) -> String {
    with_run(&function(r#"$helper (export "helper")"#, steps))
}

/// The same, but the call is the last thing that keeps `helper` alive.
pub fn private_helper(steps: u32) -> String {
    with_run(&function("$helper", steps))
}

/// Adds `run`, which calls `$helper` once.
pub fn with_run(items: &str) -> String {
    format!(
        r#"(module {items}
          (func $run (export "run") (param i32) (result i32)
            (i32.popcnt (call $helper (local.get 0)))))"#
    )
}

/// A recursive `run` calls a `helper` that keeps 16 values in locals across a call.
pub fn many_locals() -> String {
    let each = |line: fn(u32) -> String| (1..=16).map(line).collect::<String>();
    let locals = each(|_| " i32".to_owned());
    let sets = each(|local| format!("(local.set {local} (call $next))"));
    let uses = each(|local| format!("(call $put (local.get {local}) (local.get {local}))"));
    format!(
        r#"(module
          (import "host" "next" (func $next (result i32)))
          (import "host" "put" (func $put (param i32 i32)))
          (func $helper (export "helper") (param i32) (local {locals}) {sets} {uses})
          (func $run (export "run") (param i32)
            (call $helper (local.get 0))
            (if (call $next) (then (call $run (call $next))))
            (drop (call $next))))"#
    )
}

pub const RECURSIVE: &str = r#"(module
  (func $helper (export "helper") (param i32) (result i32)
    (if (result i32) (local.get 0)
      (then (i32.mul (local.get 0) (call $helper (i32.sub (local.get 0) (i32.const 1)))))
      (else (i32.const 1)))))"#;

/// The one call is from `run` to a function whose name a terminal would obey.
pub fn control_codes() -> String {
    let head = r#"$helper (@name "\1b[2J\0a\c2\9b\e2\80\aex") (export "helper")"#;
    with_run(&function(head, LARGE))
}

#[track_caller]
pub fn assert_no_control_codes(text: &str) {
    let codes = ['\x1b', '\u{9b}', '\u{202e}'];
    assert!(!text.contains(codes), "{text:?}");
    assert!(text.contains("[2J\\n"), "{text:?}");
}
