//! Checks each file under `tests/fixtures`, and that a fixture's expectations can fail.

use std::fs;
use std::path::{Path, PathBuf};

use inline_opt_harness::FailureKind;
use inline_opt_harness::fixture::Fixture;
use inline_opt_harness::oracle::Oracle;
use inline_opt_verify::interface::needs_legacy_exceptions;

use crate::describe;

#[test]
fn every_fixture_passes_on_wasmtime() {
    check_fixtures(|fixture| !needs_legacy_exceptions(&fixture.wasm));
}

#[test]
#[ignore = "needs Node"]
fn every_fixture_with_legacy_exceptions_passes_on_node() {
    check_fixtures(|fixture| needs_legacy_exceptions(&fixture.wasm));
}

fn check_fixtures(is_chosen: fn(&Fixture) -> bool) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let mut paths = files_under(&root);
    paths.sort();
    let loaded = paths
        .iter()
        .map(|path| (path, Fixture::load(path).unwrap()));
    let fixtures: Vec<_> = loaded.filter(|(_, fixture)| is_chosen(fixture)).collect();
    assert!(!fixtures.is_empty());

    let mut oracle = Oracle::default();
    let mut failed = Vec::new();
    for (path, fixture) in &fixtures {
        let failures = fixture.check(&mut oracle);
        if !failures.is_empty() {
            println!("FAILED {}\n{}\n", path.display(), describe(&failures));
            failed.push(path.strip_prefix(&root).unwrap());
        }
    }
    assert!(
        failed.is_empty(),
        "of {}, these fail: {failed:#?}",
        fixtures.len()
    );
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let entries = fs::read_dir(path).unwrap();
    entries
        .flat_map(|entry| files_under(&entry.unwrap().path()))
        .collect()
}

const IDENTITY: &str = r#"(module (func (export "run") (param i32) (result i32) local.get 0))"#;

#[test]
fn an_unmet_expectation_fails() {
    for directive in [
        "call run 1 -> 2",
        "call run 1 -> trap",
        "start -> trap",
        "refused object file",
        "has i32.add",
        "in run lacks local.get",
        "count 2 (func",
        "at-most 0 local.get 0",
        "at-most 0 locals",
        "in run at-most 3 bytes",
        "smaller",
        "warns anything",
        "has hints",
    ] {
        let fixture =
            Fixture::parse(&format!(";;! under size\n;;! {directive}\n{IDENTITY}")).unwrap();
        let failures = fixture.check(&mut Oracle::default());
        let kind = failures.first().map(|failure| &failure.kind);
        assert_eq!(kind, Some(&FailureKind::Expectation), "{directive}");
    }
}

#[test]
fn a_false_hint_fails() {
    let text = r#";;! true-hints
        ;;! call run 0
        (module (func (export "run") (param i32)
          local.get 0 (@metadata.code.branch_hint "\01") br_if 0))"#;
    let failures = Fixture::parse(text).unwrap().check(&mut Oracle::default());
    assert_eq!(failures[0].kind, FailureKind::FalseHint);
}

#[test]
fn a_mistyped_directive_is_an_error() {
    for directive in [
        "lakcs call",
        "lacks call",
        "under tiny",
        "under size profield",
        "under size; treshold = 1",
    ] {
        let text = format!(";;! {directive}\n{IDENTITY}");
        assert!(Fixture::parse(&text).is_err(), "{directive}");
    }
}
