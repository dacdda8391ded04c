//! A profile is stored, merged, and found again in a later build. A wrong one is refused.

use inline_opt_core::{Error, Profile, ProfileError, Settings, optimize};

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

#[test]
fn a_function_whose_branches_changed_is_unmatched() {
    let edited = wasm(&PROGRAM.replace("        nop)", "(br_if 0 (local.get 0)))"));
    assert_eq!(
        entries(&stored(), &edited),
        [Some(3), Some(7), Some(0), None]
    );
    let report = stored().counts(&edited).unwrap().1;
    assert!(report.warnings[0].contains("has changed since"));
}

#[test]
fn runs_and_builds_add_up() {
    let (first, second) = (wasm(PROGRAM), wasm(&rebuilt()));
    let mut profile = Profile::from_bytes(&VERSION_1.repeat(2)).unwrap();
    assert_eq!(profile, recorded(&first, &[10, 10]));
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
    for bit in 0..VERSION_1.len() * 8 {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Profile::from_bytes(&bytes).is_err(), "bit {bit}");
    }
    assert_eq!(Profile::from_bytes(b""), Err(ProfileError::Empty));
    let later = Profile::from_bytes(b"\0iop\x02\0\0\0");
    assert_eq!(later, Err(ProfileError::Version(2)));
}

#[test]
fn a_profile_that_is_named_and_not_supplied_is_an_error() {
    let settings = Settings::from_toml("pgo = 'typical.profile'").unwrap();
    let error = optimize(&wasm(PROGRAM), &settings).unwrap_err();
    assert!(matches!(error, Error::Settings(why) if why.contains("typical.profile")));
}
