//! The hint oracle passes the optimizer, and catches one that mistreats hints.

use clap::Parser;
use inline_opt_harness::fuzz::{Args, campaign};
use inline_opt_harness::hints::{self, Branches, Tally};
use inline_opt_harness::oracle::{Budget, Call, Oracle};
use inline_opt_harness::{Failure, FailureKind};

use crate::optimize;

#[test]
#[ignore = "needs Node"]
fn generated_modules_keep_their_hints_true() {
    let out = format!("{}/fuzz", env!("CARGO_TARGET_TMPDIR"));
    let flags = "fuzz --hints --seed 1000 --cases 25 --out".split(' ');
    let statistics = campaign(&Args::parse_from(flags.chain([out.as_str()]))).unwrap();
    println!("{statistics}");
    let total = statistics.total();
    assert_eq!(total.failures, 0);
    assert!(total.hints.confirmed > 100, "{}", total.hints);
    assert!(total.hints.keeps_enough(), "{}", total.hints);
}

/// Of the three branches, the first two always go one way.
const MODULE: &str = r#"(module
  (import "host" "log" (func $log (param i32)))
  (func (export "run") (param i32 i32 i32)
    (if (local.get 0) (then (call $log (i32.const 1))))
    (block (br_if 0 (i32.eqz (local.get 1))) (call $log (i32.const 2)))
    (if (local.get 2) (then (call $log (i32.const 3))))))"#;

/// Runs the oracle on an optimizer whose output has its hints edited.
fn tally_after(edit: impl Fn(&mut [Option<bool>])) -> Result<Tally, Failure> {
    let input = wat::parse_str(MODULE).unwrap();
    let calls = ["run 1 0 0", "run 1 0 1"].map(Call::parse);
    let mut oracle = Oracle::default();
    let baseline = oracle.baseline(&input, &calls, Budget::Tight).unwrap();
    hints::check(&mut oracle, &baseline, false, |wasm| {
        let output = optimize(wasm, "speed; hint-conflict = 'separate'");
        let branches = Branches::read(&output.wasm)?;
        let mut hints = branches.hints.clone();
        edit(&mut hints);
        Ok(branches.with_hints(hints)?)
    })
}

#[test]
fn untouched_hints_pass() {
    let tally = tally_after(|_| {}).unwrap();
    assert_eq!((tally.confirmed, tally.kept, tally.existing), (2, 3, 3));
}

#[test]
fn a_flipped_hint_is_caught() {
    for branch in 0..2 {
        let failure = tally_after(|hints| hints[branch] = hints[branch].map(|likely| !likely));
        assert_eq!(failure.unwrap_err().kind, FailureKind::FalseHint);
    }
}

#[test]
fn a_guessed_hint_is_caught() {
    for guess in [false, true] {
        let failure = tally_after(|hints| hints[2] = Some(guess));
        assert_eq!(failure.unwrap_err().kind, FailureKind::FalseHint);
    }
}

#[test]
fn dropped_hints_are_caught() {
    for dropped in 1..=3 {
        let tally = tally_after(|hints| hints[..dropped].fill(None)).unwrap();
        assert_eq!((tally.kept, tally.existing), (3 - dropped as u64, 3));
        assert!(!tally.keeps_enough());
    }
}
