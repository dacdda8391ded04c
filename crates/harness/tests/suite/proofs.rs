//! A short seeded run of the prover, and tests of the prover itself.

use clap::Parser;
use inline_opt_core::SizedRule;
use inline_opt_harness::assemble;
use inline_opt_harness::prove::{Args, Counterexample, Input, Prover, Verdict, campaign, run};

const EFFORT: u32 = 2_000_000;

fn args(flags: &str) -> Args {
    Args::parse_from(format!("prove --seed 0 {flags}").split(' '))
}

/// A module whose function gives an i64.
fn module(body: &str) -> Vec<u8> {
    let text = format!(
        r#"(module (memory (export "memory") 1 1)
          (func (export "f") (param $a i32) (param $b i32) (param $x i64) (param $y i64) (result i64)
            {body}))"#
    );
    assemble(&text).unwrap()
}

fn compare(before: &str, after: &str, effort: u32) -> Result<Verdict, anyhow::Error> {
    Prover::start(effort)?.compare(&module(before), &module(after), false)
}

#[track_caller]
fn counterexample(before: &str, after: &str) -> Counterexample {
    match compare(before, after, EFFORT).unwrap() {
        Verdict::Differs(counterexample) => *counterexample,
        _ => panic!("no difference between {before} and {after}"),
    }
}

#[test]
#[ignore = "needs Z3"]
fn every_rule_is_in_a_proof_and_is_caught_when_broken() {
    let tally = campaign(&args("--cases 0 --quota 1 --effort 300000")).unwrap();
    assert!(tally.refuted.is_empty(), "{}", tally.refuted[0]);
    for rule in SizedRule::all() {
        let evidence = tally.rules[&rule];
        assert!(
            evidence.proofs > 0 && evidence.caught_by.is_some(),
            "{rule}: {evidence:?}"
        );
    }
}

#[test]
#[ignore = "needs Z3"]
fn a_run_with_a_broken_rule_fails() {
    let error = run(&args("--cases 200 --quota 0 --break ZeroIdentity/64")).unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("changed what a function does"),
        "{message}"
    );
    assert!(message.contains("ZeroIdentity/64"), "{message}");
}

#[test]
#[ignore = "needs Z3"]
fn one_wrong_input_among_all_is_found() {
    let wrong = "(select (i64.const 0) (local.get $x) (i64.eq (local.get $x) (i64.const 0x123456789abcdef)))";
    let found = counterexample("(local.get $x)", wrong);
    assert_eq!(found.input.args[2], 0x0123_4567_89ab_cdef);
}

#[test]
#[ignore = "needs Z3"]
fn a_lost_trap_is_a_difference() {
    let divided = "(i64.div_s (local.get $x) (i64.const -1))";
    let found = counterexample(divided, "(i64.sub (i64.const 0) (local.get $x))");
    assert_eq!((found.input.args[2], found.after.trap), (1 << 63, 0));
}

#[test]
#[ignore = "needs Z3"]
fn another_kind_of_trap_is_a_difference() {
    let found = counterexample("(i64.div_u (local.get $x) (i64.const 0))", "unreachable");
    assert_eq!((found.before.trap, found.after.trap), (2, 1));
}

#[test]
#[ignore = "needs Z3"]
fn a_store_that_is_lost_before_a_trap_is_a_difference() {
    let stored = "(i32.store8 (local.get $a) (local.get $b)) unreachable";
    let checked = "(drop (i32.load8_u (local.get $a))) unreachable";
    let found = counterexample(stored, checked);
    assert_eq!(found.before.trap, found.after.trap);
    assert_eq!(found.input.probe, found.input.args[0]);
}

#[test]
#[ignore = "needs Z3"]
fn giving_up_is_no_proof() {
    let remainder = "(i64.rem_u (local.get $x) (local.get $y))";
    let by_division = "(i64.sub (local.get $x) (i64.mul (i64.div_u (local.get $x) (local.get $y)) (local.get $y)))";
    let verdict = compare(remainder, by_division, 10_000).unwrap();
    assert!(matches!(verdict, Verdict::Undecided));
}

#[test]
#[ignore = "needs Z3"]
fn code_without_a_translation_is_an_error() {
    for body in ["(loop) (i64.const 0)", "(i64.trunc_f32_s (f32.const 1))"] {
        let error = compare(body, body, EFFORT).err().unwrap();
        assert!(error.to_string().contains("no translation"), "{error}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn each_operator_is_translated_as_wasmtime_runs_it() {
    const UNARY: &str = "clz ctz popcnt extend8_s extend16_s";
    const BINARY: &str = "add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr";
    const TESTS: &str = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
    let mut prover = Prover::start(EFFORT).unwrap();
    for (bits, a, b) in [(32, "$a", "$b"), (64, "$x", "$y")] {
        let (a, b) = (format!("(local.get {a})"), format!("(local.get {b})"));
        let widen = |text: String| format!("(i64.extend_i32_u {text})");
        let result = |text: String| if bits == 32 { widen(text) } else { text };
        let float = |value: &str| format!("(f{bits}.reinterpret_i{bits} {value})");
        let (float_a, float_b) = (float(&a), float(&b));
        let bodies = (UNARY
            .split(' ')
            .map(|op| result(format!("(i{bits}.{op} {a})"))))
        .chain(
            BINARY
                .split(' ')
                .map(|op| result(format!("(i{bits}.{op} {a} {b})"))),
        )
        .chain(
            TESTS
                .split(' ')
                .map(|op| widen(format!("(i{bits}.{op} {a} {b})"))),
        )
        .chain(
            ["eq", "ne", "lt", "gt", "le", "ge"]
                .map(|op| widen(format!("(f{bits}.{op} {float_a} {float_b})"))),
        );
        // As floats these include both zeroes and a NaN.
        let edges = [
            0,
            0x81a1,
            1 << (bits - 1),
            u64::MAX,
            7u64.wrapping_neg() << 30,
        ];
        let pairs = edges.iter().flat_map(|&a| edges.map(|b| [a, b, a, b]));
        let inputs: Vec<Input> = pairs
            .map(|args| Input {
                args,
                ..Input::default()
            })
            .collect();
        for body in bodies {
            let checked = prover.check_translation(&module(&body), &inputs);
            checked.unwrap_or_else(|error| panic!("{body}: {error}"));
        }
    }
}
