//! `inline-opt compare`, and the reading of reports.

use crate::modules::{self, LARGE, MEDIUM, exported_helper, function, with_run};
use crate::sandbox::{PRESETS, Sandbox, assert_says};

const VERSION_1: &str = include_str!("../report-version-1.json");

/// Each build is a module and its flags.
fn compare(old: (&str, &str), new: (&str, &str)) -> String {
    let sandbox = Sandbox::new();
    for (name, (module, flags)) in [("old.json", old), ("new.json", new)] {
        sandbox.write("in.wasm", wat::parse_str(module).unwrap());
        sandbox.report(name, flags);
    }
    sandbox.stdout("compare old.json new.json")
}

#[test]
fn a_changed_setting_shows_as_the_number_that_moved() {
    let module = exported_helper(MEDIUM);
    let text = compare(
        (&module, "--preset speed --set threshold=1"),
        (&module, "--preset speed --set threshold=99"),
    );
    assert_says(
        &text,
        "run -> helper (site 0): not worth it (too-costly) -> inlined (worthwhile)\n    threshold 1 -> 99\n",
    );
}

#[test]
fn a_second_caller_shows_as_the_loss_of_the_freed_bytes() {
    let helper = function("$helper", 10);
    let other = r#"(func $other (export "other") (param i32) (result i32)
      (i32.clz (call $helper (i32.ctz (local.get 0)))))"#;
    let (one, two) = (with_run(&helper), with_run(&format!("{helper} {other}")));
    for preset in PRESETS {
        let flags = format!("--preset {preset}");
        let text = compare((&one, &flags), (&two, &flags));
        assert_says(&text, "inlined (last-call) -> not worth it");
        assert_says(&text, ", freed ");
        assert_says(&text, "Appeared\n  other -> helper (site 0): not worth it");
        let back = compare((&two, &flags), (&one, &flags));
        assert_says(&back, "1 call changed, 0 appeared, 1 vanished, 0 unchanged");
        assert_says(&back, "Vanished\n  other -> helper (site 0)");
    }
}

#[test]
fn hashes_and_indices_do_not_matter() {
    for name in [
        "_ZN3app6helper17hHASHE",
        "app::helper::hHASH",
        "app[HASH]::helper",
    ] {
        let build = |hash: &str, earlier: &str| {
            let head = format!(r#"$helper (@name "{}")"#, name.replace("HASH", hash));
            with_run(&format!("{earlier} {}", function(&head, LARGE)))
        };
        let old = build("0123456789abcdef", "");
        let new = build("fedcba9876543210", "(func)");
        let text = compare((&old, ""), (&new, ""));
        assert_says(
            &text,
            "0 calls changed, 0 appeared, 0 vanished, 1 unchanged",
        );
    }
}

#[test]
fn namesakes_that_trade_places_are_unchanged() {
    let instance =
        |id: &str, steps| function(&format!(r#"${id} (@name "f") (export "{id}")"#), steps);
    let (small, large) = (instance("small", 0), instance("large", LARGE));
    let run = r#"(func $run (export "run") (param i32) (result i32)
      (call $small (call $large (local.get 0))))"#;
    let old = format!("(module {small} {large} {run})");
    let new = format!("(module {large} {small} {run})");
    assert_says(&compare((&old, ""), (&new, "")), "0 vanished, 2 unchanged");
}

#[test]
fn a_version_1_report_still_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", VERSION_1);
    sandbox.report("new.json", "--set never=['*']");
    let text = sandbox.stdout("compare old.json new.json");
    assert_says(&text, "1 call changed, 0 appeared, 0 vanished, 1 unchanged");
    assert_says(
        &text,
        "run -> increment (site 0): inlined (last-call) -> impossible (forbidden)",
    );
}

#[test]
fn a_report_that_cannot_be_read_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("good.json", VERSION_1);
    let newer = r#"{ "format": "inline-opt-report", "version": 2, "decisions": "another shape" }"#;
    for (contents, words) in [
        (newer, "format version 2"),
        (&VERSION_1[..VERSION_1.len() / 2], "damaged: EOF"),
        (
            &VERSION_1.replace("\"callee\"", "\"c\""),
            "damaged: missing field `callee`",
        ),
        (&VERSION_1.replace("\"version\"", "\"v\""), "damaged"),
        (
            r#"{ "name": "app", "version": "1.0.0" }"#,
            "not a JSON report",
        ),
        ("in.wasm: code 1 -> 1 bytes", "not a JSON report"),
        ("", "not a JSON report"),
    ] {
        sandbox.write("bad.json", contents);
        let stderr = sandbox.run("compare good.json bad.json", 1);
        assert_says(&stderr, "error: bad.json: ");
        assert_says(&stderr, words);
    }
    let stderr = sandbox.run("compare absent.json good.json", 1);
    assert_says(&stderr, "cannot read absent.json");
}

#[test]
fn names_stay_text() {
    let module = modules::control_codes();
    let text = compare((&module, ""), (&module, "--set always=['*']"));
    modules::assert_no_control_codes(&text);
}
