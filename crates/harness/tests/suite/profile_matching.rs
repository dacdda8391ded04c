//! A profile is stored, merged, and found again in a later build. A wrong one is refused.

use inline_opt_core::{Error, Options, Profile, ProfileError, Settings, optimize, optimize_with};

use wasmparser::{Operator, Parser, Payload};

use crate::profile_counts::{PROGRAM, PROGRAM_AT_10, last_function, recorded};

const VERSION_1: &[u8] = include_bytes!("../profiles/version-1.profile");

fn wasm(wat: &str) -> Vec<u8> {
    wat::parse_str(wat).unwrap()
}

fn stored() -> Profile {
    Profile::from_bytes(VERSION_1).unwrap()
}

fn entries(profile: &Profile, wasm: &[u8]) -> Vec<Option<u64>> {
    let counts = profile.counts(wasm).unwrap().0;
    counts
        .iter()
        .map(|it| Some(it.as_ref()?.entries()))
        .collect()
}

/// A new function moves every index, and the table has another order.
fn rebuilt() -> String {
    PROGRAM
        .replace("(func $twice", "(func $new unreachable) (func $twice")
        .replace("$twice $next)", "$next $twice)")
}

const REBUILT: [Option<u64>; 5] = [None, Some(3), Some(7), Some(0), Some(1)];

#[test]
fn a_profile_of_version_1_opens() {
    assert_eq!(last_function(&stored(), &wasm(PROGRAM)), PROGRAM_AT_10);
}

#[test]
fn a_rebuild_is_matched_with_names_and_without() {
    let mut settings = Settings::default();
    settings.pgo_bytes = Some(VERSION_1.into());
    let named = wasm(&rebuilt());
    let matched = optimize(&named, &settings).unwrap().report.profile.unwrap();
    assert_eq!((matched.matched, matched.functions), (4, 5));
    assert_eq!(matched.share, 1.0);

    // The name section is the last; its id and a one-byte size come before its name.
    let start = named.windows(5).position(|it| it == b"\x04name").unwrap() - 2;
    for wasm in [&named[..], &named[..start]] {
        assert_eq!(entries(&stored(), wasm), REBUILT);
        assert!(last_function(&stored(), wasm).contains("calls 10 #2@1x7 #1@2x3"));
    }
}

#[test]
fn rusts_hashes_may_change() {
    let build = |hash: &str, operator: &str| {
        let name = format!("$_ZN3app4next17h{}E", hash.repeat(16));
        wasm(&PROGRAM.replace("$next", &name).replace("i32.add", operator))
    };
    let profile = recorded(&build("1", "i32.add"), &[10]);
    assert_eq!(entries(&profile, &build("2", "i32.xor"))[1], Some(7));
}

/// A new branch in the loop, after the `nop`.
fn edited() -> Vec<u8> {
    wasm(&PROGRAM.replace("        nop)", "nop (br_if 0 (local.get 0)))"))
}

/// How often each `nop` and indirect call of the last function ran.
fn runs(profile: &Profile, wasm: &[u8]) -> Vec<u64> {
    let counts = profile.counts(wasm).unwrap().0.pop().unwrap().unwrap();
    let body = |payload| match payload {
        Ok(Payload::CodeSectionEntry(body)) => Some(body),
        _ => None,
    };
    let body = Parser::new(0).parse_all(wasm).filter_map(body).last();
    let operators = body.unwrap().get_operators_reader().unwrap();
    let mut runs = Vec::new();
    for (operator, offset) in operators.into_iter_with_offsets().map(Result::unwrap) {
        assert_eq!(
            counts.branch(offset as u32),
            None,
            "no hint comes from an estimate"
        );
        if matches!(operator, Operator::Nop | Operator::CallIndirect { .. }) {
            runs.push(counts.runs(offset as u32));
        }
    }
    runs
}

#[test]
fn an_edited_function_keeps_the_counts_of_its_blocks() {
    let profile = recorded(&wasm(PROGRAM), &[10]);
    let profile = Profile::from_bytes(&profile.to_bytes()).unwrap();
    assert_eq!(runs(&profile, &edited()), [10, 4]);
    let warnings = profile.counts(&edited()).unwrap().1.warnings;
    assert_eq!(
        warnings,
        [
            "77.8% of the time in the profile is of code that has changed since: `run` (77.8%). 100.0% of the counts still apply"
        ]
    );
}

#[test]
fn with_version_1_an_edited_function_keeps_its_heat() {
    assert_eq!(entries(&stored(), &edited()), [3, 7, 0, 1].map(Some));
    assert!(runs(&stored(), &edited())[0] >= 9);
    let report = stored().counts(&edited()).unwrap().1;
    assert!(report.warnings[0].ends_with("record it again"));
}

#[test]
fn the_warning_names_a_function_that_is_gone() {
    let profile = recorded(&wasm(PROGRAM), &[10]);
    let other = wasm(
        &PROGRAM
            .replace("$next", "$other")
            .replace("i32.add", "i32.xor"),
    );
    let warnings = profile.counts(&other).unwrap().1.warnings;
    assert!(warnings[0].contains("`next` (15.6%, gone)"), "{warnings:?}");
}

#[test]
fn of_a_plain_and_a_steered_build_the_closer_one_is_used() {
    let (plain, steered) = (wasm(PROGRAM), edited());
    let mut profile = recorded(&plain, &[10]);
    let runs = recorded(&steered, &[10, 10]).steered_by(b"opaque".into());
    profile.merge(runs).unwrap();
    let profile = Profile::from_bytes(&profile.to_bytes()).unwrap();
    assert_eq!(profile.compiler_counts(), [b"opaque"]);
    assert_eq!(entries(&profile, &plain)[3], Some(1));
    assert_eq!(entries(&profile, &steered)[3], Some(2));
}

#[test]
fn runs_and_builds_add_up() {
    let (first, second) = (wasm(PROGRAM), wasm(&rebuilt()));
    let mut profile = Profile::from_bytes(&VERSION_1.repeat(2)).unwrap();
    let mut both_versions = profile.clone();
    both_versions.merge(recorded(&first, &[10])).unwrap();
    assert_eq!(both_versions, recorded(&first, &[10, 10, 10]));
    profile.merge(recorded(&second, &[10])).unwrap();
    let other = wasm(r#"(module (func $other (export "run") (param i32) (loop)))"#);
    profile.merge(recorded(&other, &[1])).unwrap();
    let profile = Profile::from_bytes(&profile.to_bytes()).unwrap();
    assert_eq!(profile.builds(), 3);
    assert_eq!(entries(&profile, &first), [13, 17, 0, 3].map(Some));
    assert!(last_function(&profile, &first).contains("calls 30 #1@2x17 #0@1x13"));
}

#[test]
fn another_programs_profile_is_refused() {
    let other = wasm(r#"(module (func $run (export "run") (loop)) (func $helper))"#);
    let error = stored().counts(&other).unwrap_err().to_string();
    assert!(error.contains("of another program"), "{error}");
}

#[test]
fn every_damage_is_noticed() {
    for length in 1..VERSION_1.len() {
        let cut = Profile::from_bytes(&VERSION_1[..length]);
        assert_eq!(cut, Err(ProfileError::Truncated));
    }
    let current = recorded(&wasm(PROGRAM), &[10])
        .steered_by(vec![1])
        .to_bytes();
    for intact in [VERSION_1, &current] {
        for bit in 0..intact.len() * 8 {
            let mut bytes = intact.to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(Profile::from_bytes(&bytes).is_err(), "bit {bit}");
        }
    }
    assert_eq!(Profile::from_bytes(b""), Err(ProfileError::Empty));
    let later = Profile::from_bytes(b"\0iop\x03\0\0\0");
    assert_eq!(later, Err(ProfileError::Version(3)));
}

#[test]
fn a_profile_that_is_named_and_not_supplied_is_an_error() {
    let settings = Settings::from_toml("pgo = 'typical.profile'").unwrap();
    let error = optimize(&wasm(PROGRAM), &settings).unwrap_err();
    assert!(matches!(error, Error::Settings(why) if why.contains("typical.profile")));
}

#[test]
fn the_report_gives_each_functions_share_of_the_time() {
    let mut settings = Settings::from_toml("never = ['*']").unwrap();
    let mut options = Options::default();
    options.decisions = true;
    let heat = |settings: &Settings| {
        let optimized = optimize_with(&wasm(PROGRAM), settings, &options).unwrap();
        Vec::from_iter(optimized.report.functions.iter().filter_map(|it| it.heat))
    };
    assert!(heat(&settings).is_empty());
    settings.pgo_bytes = Some(VERSION_1.into());
    let [twice, next, never, run] = heat(&settings)[..] else {
        panic!("{:?}", heat(&settings));
    };
    assert!(never == 0.0 && 0.0 < twice && twice < next && next < run);
    assert!((twice + next + run - 1.0).abs() < 1e-9);
}
