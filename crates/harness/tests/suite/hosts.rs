//! Outputs stay within a host's limits, and inputs that are past one are mended.

use inline_opt_harness::Configuration;

use crate::{check, optimize};

fn misfits(wasm: &[u8], keys: &str) -> Vec<String> {
    let configuration = Configuration::parse(&format!("size; {keys}")).unwrap();
    inline_opt_core::check(wasm, &configuration.settings).unwrap()
}

/// The output under `unlimited` does not fit `keys`. With them it does, and behaves as the input.
#[track_caller]
fn check_fits(module: &str, unlimited: &str, keys: &str, excess: &str) {
    let input = wat::parse_str(module).unwrap();
    let found = misfits(&optimize(&input, unlimited).wasm, keys).concat();
    assert!(found.contains(excess), "{found}");
    let output = optimize(&input, &format!("{unlimited}; {keys}")).wasm;
    assert_eq!(misfits(&output, keys), [""; 0]);
    check(&format!(";;! with {keys}\n;;! call run 3\n{module}"));
}

const HOST: &str = r#"(import "host" "next" (func $next (result i32)))
    (import "host" "put" (func $put (param i32 i32)))"#;

/// A body in which `count` locals are all live across `middle`.
fn holding(count: u32, middle: &str) -> String {
    let each = |line: fn(u32) -> String| (1..=count).map(line).collect::<String>();
    format!(
        "(param i32) (local {}) {} {middle} {}",
        each(|_| " i32".to_owned()),
        each(|local| format!("(local.set {local} (call $next))")),
        each(|local| format!("(call $put (local.get {local}) (local.get {local}))")),
    )
}

#[test]
fn inlining_stops_at_the_hosts_locals() {
    let (inner, outer) = (holding(70, ""), holding(70, "(call $inner (local.get 0))"));
    let module = format!(r#"(module {HOST} (func $inner {inner}) (func (export "run") {outer}))"#);
    check_fits(
        &module,
        "size",
        "host = 'cosmwasm'",
        "locals, and the host `cosmwasm` allows 100",
    );
}

#[test]
fn copies_stop_at_the_total_of_locals() {
    let caller = |name| format!(r#"(func (export "{name}") (call $inner (call $next)))"#);
    let module = format!(
        r#"(module {HOST} (func $inner (export "run") {}) {} {})"#,
        holding(20, ""),
        caller("a"),
        caller("b").replace("(call $next)", "(i32.const 1)) (drop (call $next)"),
    );
    check_fits(
        &module,
        "speed forced",
        "max-total-locals = 30",
        "locals in all",
    );
}

#[test]
fn no_function_or_parameter_is_added_past_the_limit() {
    let function = |name: &str, constant: u32| {
        let steps = "(local.set 0 (i32.rotl (i32.mul (local.get 0) (local.get 0)) (call $next)))";
        format!(
            r#"(func (export "{name}") (param i32) (result i32) {}
               (i32.xor (local.get 0) (i32.const {constant})))"#,
            steps.repeat(3)
        )
    };
    let module = format!(
        r#"(module (import "host" "next" (func $next (result i32))) {} {} {})"#,
        function("run", 5),
        function("b", 6),
        function("c", 7)
    );
    check_fits(
        &module,
        "size",
        "max-functions = 3",
        "`max-functions` allows 3",
    );
    check_fits(&module, "size", "max-params = 1", "2 parameters");
}

#[test]
fn locals_that_are_not_live_at_once_are_mended() {
    let use_one = |local| {
        format!(
            "(local.set {local} (call $next)) (call $put (local.get {local}) (local.get {local}))"
        )
    };
    let body: String = (0..150).map(use_one).collect();
    let module = format!(
        r#"(module {HOST} (func (export "run") (local {}) {body}))"#,
        " i32".repeat(150)
    );
    let input = wat::parse_str(&module).unwrap();
    assert_eq!(misfits(&input, "host = 'cosmwasm'").len(), 1);
    check(&format!(
        ";;! with host = 'cosmwasm'\n;;! call run\n;;! under all\n;;! at-most 100 locals\n{module}"
    ));
}

#[test]
fn locals_that_are_live_at_once_become_parameters() {
    let recursion = "(if (local.get 0) (then (call $run (i32.sub (local.get 0) (i32.const 1)))))";
    let module = |count| {
        let body = holding(count, recursion);
        format!(r#"(module {HOST} (func $run (export "run") {body}))"#)
    };
    check_fits(&module(150), "size", "host = 'cosmwasm'", "allows 100");
    check(&format!(
        ";;! with host = 'cosmwasm'\n;;! refused function `run` has\n{}",
        module(250)
    ));
}

#[test]
fn data_segments_are_joined() {
    let segment = |index| format!(r#"(data (i32.const {}) "x")"#, index * 100);
    let data: String = (0..200).map(segment).collect();
    let module =
        format!(r#"(module (memory (export "m") 1) {data} (func (export "run") (param i32)))"#);
    check_fits(&module, "size", "host = 'stylus'", "200 data segments");
    check_fits(
        &module,
        "size",
        "max-data-segments = 1",
        "200 data segments",
    );
}

#[test]
fn an_imported_memory_is_packed_only_on_the_users_word() {
    let zeroes = r"\00".repeat(1000);
    let module =
        format!(r#"(module (import "env" "memory" (memory 1)) (data (i32.const 8) "a{zeroes}b"))"#);
    let input = wat::parse_str(module).unwrap();
    assert!(optimize(&input, "size").wasm.len() > 1000);
    let packed = optimize(&input, "size; zero-filled-memory = true").wasm;
    let text = wasmprinter::print_bytes(packed).unwrap();
    assert!(text.contains(r#"(i32.const 8) "a")"#) && text.contains(r#"(i32.const 1009) "b")"#));
}

#[test]
fn what_cannot_be_mended_is_refused() {
    check(
        r#";;! with host = "soroban"
;;! refused has 1 start function, and the host `soroban` allows 0
(module (import "host" "go" (func $go)) (start $go))"#,
    );
}
