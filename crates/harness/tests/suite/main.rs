//! Every test that runs a module. They are one binary, because linking Wasmtime is slow.

mod annotations;
mod benefit;
mod converge;
mod custom_sections;
mod data_segments;
mod debug_info;
mod fixtures;
mod forcing;
mod fuzzing;
mod goal;
mod hint_conflicts;
mod hint_oracle;
mod hosts;
mod hot_loop;
mod large_modules;
mod lowering;
mod oracle;
mod ordering;
mod profile_counts;
mod profile_matching;
mod profile_sources;
#[cfg(debug_assertions)]
mod proofs;
mod real_stacks;
mod shadow_stack;
mod short_copies;
mod spec_runner;
mod stack_cases;
mod stack_limits;
mod subject;
mod tools;

use inline_opt_core::Optimized;
use inline_opt_harness::fixture::Fixture;
use inline_opt_harness::oracle::Oracle;
use inline_opt_harness::{Configuration, Failure};

/// Checks a fixture given as text.
#[track_caller]
fn check(fixture: &str) {
    let failures = Fixture::parse(fixture)
        .unwrap()
        .check(&mut Oracle::default());
    assert!(failures.is_empty(), "{}", describe(&failures));
}

/// The first failure in full; the others, which mostly repeat it, by their first line.
fn describe(failures: &[Failure]) -> String {
    let texts = failures.iter().map(Failure::to_string).enumerate();
    let lines = texts.map(|(index, text)| match text.split_once('\n') {
        Some((first_line, _)) if index > 0 => first_line.to_owned(),
        _ => text,
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn optimize(wasm: &[u8], configuration: &str) -> Optimized {
    let settings = Configuration::parse(configuration).unwrap().settings;
    inline_opt_harness::optimize(wasm, &settings, 1).unwrap()
}
