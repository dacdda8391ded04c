//! Code that stands for several places shows the line that they share, or none.

use wasmparser::{Operator, Parser, Payload};

use super::backtrace::trap;
use super::symbols::Symbols;
use super::synthetic::with_dwarf;
use crate::optimize;

/// The offset of each `i32.div_u`.
fn divisions(wasm: &[u8]) -> Vec<usize> {
    let mut found = Vec::new();
    for payload in Parser::new(0).parse_all(wasm) {
        if let Payload::CodeSectionEntry(body) = payload.unwrap() {
            let operators = body
                .get_operators_reader()
                .unwrap()
                .into_iter_with_offsets();
            let operators = operators.map(Result::unwrap);
            found.extend(
                operators
                    .filter(|it| matches!(it.0, Operator::I32DivU))
                    .map(|it| it.1),
            );
        }
    }
    found
}

/// The module has two divisions, which must become one.
#[track_caller]
fn check(wat: &str) {
    let wasm = wat::parse_str(wat).unwrap();
    let places = divisions(&wasm);
    for (lines, expected) in [([7, 7], 7), ([7, 8], 0)] {
        let line = |offset| {
            places
                .iter()
                .position(|&it| it == offset)
                .map_or(1, |it| lines[it])
        };
        let output = optimize(&with_dwarf(&wasm, 5, line), "size; rounds = 0").wasm;
        let [merged] = divisions(&output)[..] else {
            panic!("the divisions were not merged");
        };
        let frames = Symbols::new(&output).frames(merged as u32);
        assert_eq!(frames[0].position.line, expected, "{lines:?}");
    }
}

fn two_functions(constants: [u32; 2]) -> String {
    let [first, second] = constants.map(|constant| {
        let work = "(call $log (local.get 0))".repeat(12);
        format!("(param i32) {work} (call $log (i32.div_u (i32.add (local.get 0) (i32.const {constant})) (local.get 0)))")
    });
    format!(
        r#"(module (import "host" "log" (func $log (param i32))) (func $first {first}) (func $second {second})
             (func (export "run") (param i32) (call $first (local.get 0)) (call $second (local.get 0))))"#
    )
}

#[test]
fn equal_functions() {
    check(&two_functions([5, 5]));
}

#[test]
fn similar_functions() {
    check(&two_functions([5, 6]));
}

/// Twenty functions with one run of arithmetic, whose division is on line 100 plus the function's number.
fn repeated_runs() -> Vec<u8> {
    let function = |number: usize| {
        format!(
            r#"(func $f{number} (param i32)
                 (call $log (i32.xor (i32.const 9000000) (i32.div_u (i32.const 7000000)
                   (i32.mul (i32.const 5000001) (i32.add (local.get 0) (i32.const 3000000))))))
                 {})
               (func (export "run{number}") (param i32) (call $f{number} (local.get 0)))"#,
            "(call $log (local.get 0))".repeat(number + 1)
        )
    };
    let functions: String = (0..20).map(function).collect();
    let wat = format!(r#"(module (import "host" "log" (func $log (param i32))) {functions})"#);
    let wasm = wat::parse_str(wat).unwrap();
    let places = divisions(&wasm);
    with_dwarf(&wasm, 4, |offset| {
        let number = places.iter().position(|&it| it == offset);
        number.map_or(1, |it| 100 + it as u64)
    })
}

#[test]
fn a_trap_in_an_outlined_run_shows_the_line_of_each_place() {
    let input = repeated_runs();
    let output = optimize(&input, "size; rounds = 0").wasm;
    assert_eq!(divisions(&output).len(), 1);
    for number in 0..20 {
        for wasm in [&input, &output] {
            let frames = trap(wasm, &format!("run{number}"), -3_000_000).frames;
            let mut known = frames.iter().filter(|it| !it.1.ends_with(":0"));
            assert_eq!(known.next().unwrap().1, format!("a.wat:{}", 100 + number));
        }
    }
}

#[test]
fn equal_tails() {
    let tail =
        "(call $log (i32.div_u (i32.const 1000000) (local.get 1))) (call $log (local.get 1))";
    check(&format!(
        r#"(module (import "host" "log" (func $log (param i32))) (import "host" "other" (func $other))
             (func (export "run") (param i32 i32)
               (if (local.get 0) (then (call $other) {tail}) (else {tail}))))"#
    ));
}
