//! The fuzzer's programs, with DWARF that speaks of every instruction and every local.

use inline_opt_harness::Configuration;
use inline_opt_harness::fuzz::Generator;
use inline_opt_harness::oracle::{Call, Oracle};

use super::code;
use super::debugger::{Tally, compare, watch};
use super::synthetic::with_dwarf;
use crate::optimize;

const CONFIGURATIONS: [&str; 4] = ["size", "balanced", "speed", "speed forced; max-unroll = 1"];

/// `DEBUG_SEEDS=N` tries more.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("DEBUG_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

fn configuration(seed: u64) -> &'static str {
    CONFIGURATIONS[seed as usize % CONFIGURATIONS.len()]
}

fn annotated(wat: &str, seed: u64) -> Vec<u8> {
    let version = 4 + (seed / 4 % 2) as u16;
    with_dwarf(&wat::parse_str(wat).unwrap(), version, |offset| {
        offset as u64
    })
}

/// Steps through each program before and after optimizing, and fails on a wrong line or value.
fn step_through(seeds: std::ops::Range<u64>, configuration: fn(u64) -> &'static str) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let (wat, calls) = Generator::Program.module(seed);
        // An inlined tail call shows a frame that the input has left by then.
        if wat.contains("return_call") {
            continue;
        }
        let input = annotated(&wat, seed);
        let configuration = Configuration::parse(configuration(seed)).unwrap();
        let settings = configuration.settings_for(&mut Oracle::default(), &input, &calls);
        let output = inline_opt_harness::optimize(&input, &settings.unwrap(), 1).unwrap();
        let before = watch(&input, &calls, true);
        let after = watch(&output.wasm, &calls[..before.len()], false);
        compare(&before, &after, &mut tally).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    tally
}

#[test]
fn values_follow_their_locals_under_a_compressed_goal() {
    let tally = step_through(seeds(20), |_| "size; goal = 'brotli'");
    assert!(
        tally.stops > 200 && tally.values > 2 * tally.stops,
        "{tally:?}"
    );
}

#[test]
fn values_follow_the_blocks_that_a_profile_copies() {
    let tally = step_through(seeds(45), |_| "speed profiled; branch-cost = 200");
    assert!(
        tally.stops > 500 && tally.values > 2 * tally.stops,
        "{tally:?}"
    );
}

#[test]
fn lines_and_values_are_right_or_absent() {
    let tally = step_through(seeds(85), configuration);
    println!("{tally:?}");
    assert!(
        tally.stops > 2_000 && tally.values > 2 * tally.stops,
        "{tally:?}"
    );
    assert!(tally.complete * 100 > tally.stops * 80, "{tally:?}");
}

#[test]
fn debug_info_never_changes_the_code() {
    for generator in [Generator::Program, Generator::Legacy, Generator::Smith] {
        for seed in seeds(60) {
            let input = annotated(&generator.module(seed).0, seed);
            let kept = optimize(&input, configuration(seed));
            let bare = format!(
                "{}; debug = \"strip\"; names = \"strip\"",
                configuration(seed)
            );
            let stripped = optimize(&input, &bare);
            assert!(
                code(&kept.wasm) == code(&stripped.wasm),
                "{generator:?} {seed}"
            );
            assert_eq!(
                kept.report.warnings, stripped.report.warnings,
                "{generator:?} {seed}"
            );
        }
    }
}

#[test]
fn the_debugger_notices_a_wrong_line_or_value() {
    let module = |step: u32, shift: u64| {
        let wat = format!(
            r#"(module (import "host" "log" (func $log))
                 (func (export "run") (local $i i32)
                   (local.set $i (i32.const {step})) (call $log)))"#
        );
        with_dwarf(&wat::parse_str(wat).unwrap(), 4, |offset| {
            offset as u64 + shift
        })
    };
    let calls = [Call {
        export: "run".to_owned(),
        args: Vec::new(),
    }];
    let before = watch(&module(1, 0), &calls, true);
    let agrees = |wasm: Vec<u8>| {
        compare(&before, &watch(&wasm, &calls, false), &mut Tally::default()).is_ok()
    };
    assert!(agrees(module(1, 0)));
    assert!(!agrees(module(2, 0)));
    assert!(!agrees(module(1, 1)));
}
