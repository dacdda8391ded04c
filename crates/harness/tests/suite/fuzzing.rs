//! A short seeded run of each generator.

use clap::Parser;
use inline_opt_harness::fuzz::{Args, Generator, campaign};

/// Gives the number of cases that used the assumptions about the shadow stack.
#[track_caller]
fn check_generator(generator: Generator, most_percent_trapped: u64) -> u64 {
    let out = format!("{}/fuzz", env!("CARGO_TARGET_TMPDIR"));
    let flags = format!("fuzz --seed 0 --cases 60 --generator {generator} --out");
    let args = Args::parse_from(flags.split(' ').chain([out.as_str()]));
    let counts = campaign(&args).unwrap().of(generator);
    assert_eq!((counts.cases, counts.failures), (60, 0));

    // A run in which little executes, or nothing is inlined, would pass for no good reason.
    assert!(counts.calls > 4 * counts.cases, "{counts:?}");
    let cut_short = counts.trapped + counts.exhausted;
    assert!(
        cut_short * 100 <= counts.calls * most_percent_trapped,
        "{counts:?}"
    );
    assert!(counts.inlined > 0, "{counts:?}");
    counts.assumed
}

#[test]
fn wasm_smith_modules() {
    check_generator(Generator::Smith, 70);
}

#[test]
fn programs() {
    check_generator(Generator::Program, 20);
}

#[test]
#[ignore = "needs Node"]
fn programs_with_legacy_exceptions() {
    check_generator(Generator::Legacy, 20);
}

#[test]
#[ignore = "needs Node"]
fn programs_with_frames() {
    assert!(check_generator(Generator::Frames, 25) >= 25);
}

#[test]
fn programs_that_strain_the_assumptions() {
    use Generator::{Captured, Catches, Nesting, Recursion, Wipes};
    for generator in [Nesting, Recursion, Captured, Wipes, Catches] {
        assert!(check_generator(generator, 10) >= 25, "{generator}");
    }
}

#[test]
fn programs_with_a_global_like_the_stack_pointer() {
    check_generator(Generator::Lookalike, 0);
}

#[test]
fn programs_with_a_collector() {
    assert_eq!(check_generator(Generator::Collector, 0), 0);
}
