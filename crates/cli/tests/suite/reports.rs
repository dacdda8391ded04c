//! `--report`, in both formats.

use serde_json::json;

use crate::modules::{self, LARGE, MEDIUM, exported_helper, private_helper};
use crate::sandbox::{PRESETS, Sandbox, assert_says};
use crate::schema;

#[test]
fn a_report_lists_each_inlined_call_and_leaves_the_bytes_alone() {
    let sandbox = Sandbox::new();
    for preset in PRESETS {
        let flags = format!("--preset {preset}");
        let report = sandbox.report("r.json", &flags);
        assert_eq!(sandbox.read("out.wasm"), sandbox.optimized(&flags));
        let decisions = report["decisions"].as_array().unwrap();
        let inlined = decisions.iter().filter(|it| it["inlined"] == true);
        let mut callees: Vec<_> = inlined.map(|it| it["callee"].as_str().unwrap()).collect();
        callees.sort_unstable();
        assert_eq!(callees, ["double", "increment"]);
        assert_eq!(report["calls_inlined"], 2);
    }
    assert_eq!(sandbox.file_names(), ["in.wasm", "out.wasm", "r.json"]);
}

#[test]
fn a_refused_call_has_its_numbers_in_each_pass() {
    let sandbox = Sandbox::with(&exported_helper(MEDIUM));
    let report = sandbox.report("r.json", "--set threshold=7 --set call-penalty=11");
    let decisions = report["decisions"].as_array().unwrap();
    assert_eq!(decisions[0]["pass"], "baseline");
    let last = decisions.last().unwrap();
    assert_eq!(last["pass"], "budget");
    assert_eq!([&last["threshold"], &last["benefit"]], [7.0, 11.0]);
    assert_eq!(last["removed"]["calls"], 1);
    assert!(last["growth"].as_f64().unwrap() > 18.0, "{last}");
}

#[test]
fn both_formats_tell_the_kinds_of_verdict_apart() {
    let (kept, last) = (exported_helper(MEDIUM), private_helper(LARGE));
    for (module, flags, verdict, reason) in [
        (&kept, "", "not-worth-it", "too-costly"),
        (&kept, "--set never=['*']", "impossible", "forbidden"),
        (&kept, "--set threshold=99", "inlined", "worthwhile"),
        (&last, "", "inlined", "last-call"),
    ] {
        let sandbox = Sandbox::with(module);
        let flags = format!("--preset size {flags}");
        let decision = &sandbox.report("r.json", &flags)["decisions"][0];
        assert_eq!(
            [&decision["verdict"], &decision["reason"]],
            [verdict, reason]
        );
        assert_eq!(decision["last_call"], reason == "last-call");
        let line = format!(
            "{:<12}  {reason:<17}  run -> helper",
            verdict.replace('-', " ")
        );
        assert_says(&sandbox.text_report(&flags), &line);
    }
}

#[test]
fn both_formats_list_warnings_and_hint_conflicts() {
    let function = |name: &str, hint: &str| {
        format!(
            r#"(func ${name} (export "{name}") (param i32)
              (local.get 0) (@metadata.code.branch_hint "{hint}") (if (then (call $log))))"#
        )
    };
    let (likely, unlikely) = (function("a", r"\01"), function("b", r"\00"));
    let sandbox = Sandbox::with(&format!(
        r#"(module (import "host" "log" (func $log)) {likely} {unlikely})"#
    ));
    let flags = "--preset speed --set hint-conflict=separate --set never=['absent']";
    let report = sandbox.report("r.json", flags);
    assert_says(
        report["warnings"][0].as_str().unwrap(),
        "`absent` matches no",
    );
    let conflict =
        json!({ "first": "a", "second": "b", "branches": 1, "merged": false, "dropped": false });
    assert_eq!(report["hint_conflicts"], json!([conflict]));
    let text = sandbox.text_report(flags);
    assert_says(&text, "`absent` matches no");
    assert_says(
        &text,
        "a and b disagree on 1 of their branches: kept separate",
    );
}

#[test]
fn the_schema_refuses_a_wrong_report() {
    let report = Sandbox::new().report("r.json", "");
    for field in [
        "/version",
        "/decisions/0/reason",
        "/decisions/0/removed/calls",
    ] {
        let mut wrong = report.clone();
        *wrong.pointer_mut(field).unwrap() = "nonsense".into();
        assert!(schema::validate(&wrong).is_err(), "{field}");
    }
}

#[test]
fn a_benefit_that_overflows_is_still_a_number() {
    let sandbox = Sandbox::with(&format!(
        r#"(module {} (func (export "run") (param i32)
          (loop (br_if 0 (local.tee 0 (call $helper (local.get 0)))))))"#,
        modules::function("$helper", MEDIUM)
    ));
    let report = sandbox.report("r.json", "--preset speed --set call-penalty=1e308");
    assert!(report["decisions"][0]["benefit"].as_f64() > Some(1e308));
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::with(&modules::control_codes());
    let report = sandbox.report("r.json", "");
    assert_eq!(report["decisions"][0]["callee"], "\x1b[2J\n\u{9b}\u{202e}x");
    modules::assert_no_control_codes(&String::from_utf8(sandbox.read("r.json")).unwrap());
    modules::assert_no_control_codes(&sandbox.text_report(""));
}

#[test]
fn a_name_that_cannot_be_used_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    for (flags, status, words) in [
        ("-o out.wasm --report r.csv", 2, "in .txt, .json or .html"),
        ("-o out.wasm --report r", 2, "in .txt, .json or .html"),
        ("-o out.wasm --report absent/r.txt", 1, "does not exist"),
        (
            "-o r.json --report ./r.json",
            2,
            "would replace the output module",
        ),
    ] {
        assert_says(&sandbox.run(&format!("in.wasm {flags}"), status), words);
        assert_eq!(sandbox.file_names(), ["in.wasm"]);
    }
}

#[test]
fn a_failed_job_leaves_the_earlier_report() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", "earlier");
    sandbox.write("bad.wasm", b"\0asm");
    sandbox.run("bad.wasm -o out.wasm --report r.json", 1);
    assert_eq!(sandbox.read("r.json"), b"earlier");
}

#[test]
fn a_report_gives_the_outputs_sizes() {
    use inline_opt_driver::Goal;

    let sandbox = Sandbox::with(&crate::modules::exported_helper(crate::modules::LARGE));
    let output = sandbox.report("r.json", "")["output"].clone();
    let wasm = sandbox.read("out.wasm");
    let [size, gzip, brotli] = [Goal::Size, Goal::Gzip, Goal::Brotli].map(|it| it.measure(&wasm));
    assert!(brotli < gzip && gzip < size, "{output}");
    assert_eq!(
        output,
        serde_json::json!({ "size": size, "gzip": gzip, "brotli": brotli })
    );
    let line = format!("output: {size} bytes, {gzip} with gzip, {brotli} with brotli");
    assert_says(&sandbox.text_report(""), &line);
}
