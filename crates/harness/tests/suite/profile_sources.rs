//! `profiled` and `misprofiled` really give the optimizer a true and a wrong profile.

use inline_opt_core::Profile;
use inline_opt_harness::oracle::{Call, Oracle};
use inline_opt_harness::{Configuration, optimize};

use crate::profile_counts::{PROGRAM, PROGRAM_AT_10, last_function};

fn counts(wat: &str, configuration: &str) -> String {
    let wasm = wat::parse_str(wat).unwrap();
    let settings = (Configuration::parse(configuration).unwrap())
        .settings_for(&mut Oracle::default(), &wasm, &[Call::parse("run 10")])
        .unwrap();
    let report = optimize(&wasm, &settings, 1).unwrap().report;
    let matched = report.profile.unwrap();
    assert_eq!(matched.matched, matched.functions);
    last_function(
        &Profile::from_bytes(&settings.pgo_bytes.unwrap()).unwrap(),
        &wasm,
    )
}

#[test]
fn a_recorded_profile_is_exact_on_wasmtime() {
    assert_eq!(counts(PROGRAM, "speed profiled"), PROGRAM_AT_10);
}

#[test]
#[ignore = "needs Node"]
fn a_recorded_profile_is_exact_on_node() {
    let legacy = r#"(module (func (export "run") (param i32)
      try (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1))))) catch_all end))"#;
    assert_eq!(counts(legacy, "speed profiled"), "entries 1; branch (9, 1)");
}

#[test]
fn an_invented_profile_fits_and_depends_on_its_seed() {
    let invented = |seed| counts(PROGRAM, &format!("speed misprofiled={seed}"));
    let all: Vec<_> = (0..8).map(invented).collect();
    assert!(all.iter().all(|counts| counts != PROGRAM_AT_10));
    assert!(all.iter().any(|counts| counts.contains('#')), "{all:#?}");
    assert_ne!(all[1], all[5]);
    assert_eq!(all[1], invented(1));
}
