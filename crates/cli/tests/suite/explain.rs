//! `inline-opt explain`: what it says, and that its advice works.

use crate::modules::{
    self, LARGE, MEDIUM, RECURSIVE, exported_helper, function, many_locals, private_helper,
};
use crate::sandbox::{PRESETS, Sandbox, assert_says};

/// Under each preset, the calls to `helper` get `reason`, and the advice, which holds `advised`,
/// reverses that. The advice is split into words as a shell would.
#[track_caller]
fn check_flip(module: &str, flags: &str, reason: &str, advised: &str) {
    for preset in PRESETS {
        let sandbox = Sandbox::with(module);
        let flags = format!("--preset {preset} {flags}");
        let explanation = sandbox.stdout(&format!("explain in.wasm --callee helper {flags}"));
        assert_says(&explanation, &format!("({reason})"));
        let advice = explanation.lines().find(|line| line.starts_with("  To "));
        let advice = advice.unwrap_or_else(|| panic!("{flags}:\n{explanation}"));
        assert_says(advice, advised);
        let assignments = advice.split(" --set ").skip(1);
        let advised_args = assignments.flat_map(|it| ["--set", it.trim_matches('\'')]);

        let is_inlined = |more: Vec<&str>| {
            let mut command =
                sandbox.command(&format!("in.wasm -qo out.wasm --report r.json {flags}"));
            assert!(command.args(more).output().unwrap().status.success());
            let report = sandbox.read_report("r.json");
            let mut decisions = report["decisions"].as_array().unwrap().iter();
            decisions.any(|it| it["callee"] == "helper" && it["inlined"] == true)
        };
        let (before, bytes) = (is_inlined(Vec::new()), sandbox.read("out.wasm"));
        assert_eq!(before, advice.contains("keep the call"), "{explanation}");
        assert_ne!(is_inlined(advised_args.collect()), before, "{explanation}");
        assert_ne!(sandbox.read("out.wasm"), bytes, "{explanation}");
    }
}

const ALWAYS: &str = r#"caller = "run", callee = "helper", site = 0, inline = "always""#;
const NEVER: &str = r#"caller = "run", callee = "helper", site = 0, inline = "never""#;
/// Makes every call worth it, and affordable.
const EAGER: &str = "--set threshold=1000 --set max-growth=10000";

#[test]
fn worthwhile() {
    check_flip(&exported_helper(MEDIUM), EAGER, "worthwhile", "threshold=");
    // With a lower threshold, it would still go as the last call.
    let flags = "--preset size --set threshold=1000";
    let explanation =
        Sandbox::with(&private_helper(MEDIUM)).stdout(&format!("explain in.wasm {flags}"));
    assert_says(&explanation, "(worthwhile)");
    assert_says(&explanation, NEVER);
}

#[test]
fn last_call() {
    check_flip(&private_helper(LARGE), "", "last-call", NEVER);
}

#[test]
fn forced() {
    check_flip(
        &exported_helper(LARGE),
        "--set always=['*']",
        "forced",
        NEVER,
    );
}

#[test]
fn too_costly() {
    let module = exported_helper(MEDIUM);
    check_flip(&module, "", "too-costly", "--set");
    for cap in ["none", "10000"] {
        let flags = format!("--set max-growth={cap}");
        check_flip(&module, &flags, "too-costly", "--set threshold=");
    }
}

#[test]
fn no_threshold_is_advised_where_the_cap_would_stop_the_call() {
    let module = exported_helper(MEDIUM);
    check_flip(&module, "--set max-growth=1", "too-costly", ALWAYS);
}

#[test]
fn too_costly_in_code_that_runs_once() {
    let module = format!(
        r#"(module {} (global $g (export "g") (mut i32) (i32.const 0))
          (func $init (global.set $g (call $helper (global.get $g)))) (start $init))"#,
        function(r#"$helper (export "helper")"#, MEDIUM)
    );
    let flags = "--set max-growth=none";
    check_flip(&module, flags, "too-costly", "--set toplevel-threshold=");
}

#[test]
fn too_large() {
    check_flip(&exported_helper(LARGE), "", "too-large", ALWAYS);
}

#[test]
fn deep_frame() {
    check_flip(&many_locals(), EAGER, "deep-frame", ALWAYS);
}

#[test]
fn max_growth() {
    let flags = "--set threshold=1000 --set max-growth=0";
    check_flip(&exported_helper(MEDIUM), flags, "max-growth", ALWAYS);
}

#[test]
fn forbidden() {
    check_flip(&private_helper(1), "--set never=['*']", "forbidden", ALWAYS);
}

#[test]
fn recursive() {
    check_flip(RECURSIVE, "", "recursive", "max-unroll=1");
}

#[test]
fn max_depth() {
    let flags = "--set max-depth=0";
    check_flip(&private_helper(1), flags, "max-depth", "max-depth=");
}

#[test]
fn max_function_size() {
    let flags = format!("{EAGER} --set max-function-size=10");
    let key = "max-function-size";
    check_flip(&exported_helper(MEDIUM), &flags, key, key);
}

#[test]
fn max_locals_with_a_second_obstacle_behind_it() {
    let flags = format!("{EAGER} --set max-locals=5");
    let advised = "--set max-locals=100 --set 'rule=";
    check_flip(&many_locals(), &flags, "max-locals", advised);
}

#[test]
fn bisected() {
    check_flip(&private_helper(1), "--set bisect=0", "bisected", "bisect=1");
}

#[test]
fn the_rule_for_a_copied_call_names_its_origin() {
    let module = format!(
        r#"(module {}
          (func $"<[T]>::wrap" (param i32) (result i32) (i32.clz (call $helper (local.get 0))))
          (func $run (export "run") (param i32) (result i32) (call $"<[T]>::wrap" (local.get 0))))"#,
        function(r#"$helper (export "helper")"#, LARGE)
    );
    check_flip(&module, "", "too-large", r#"caller = "<[[]T[]]>::wrap""#);
    let sandbox = Sandbox::with(&module);
    for caller in ["run", "<[T]>::wrap"] {
        let explanation = sandbox.stdout(&format!("explain in.wasm --caller {caller}"));
        assert_says(&explanation, "copied into run");
    }
}

#[test]
fn a_shared_name_gives_way_to_an_export_or_the_index() {
    let caller = |export: &str, operation: &str| {
        format!(
            r#"(func (@name "generic") (export "{export}") (param i32) (result i32)
              ({operation} (call $helper (local.get 0))))"#
        )
    };
    let (a, b) = (caller("a", "i32.clz"), caller("b", "i32.ctz"));
    let helper = function(r#"$helper (export "helper")"#, LARGE);
    let module = format!("(module {helper} {a} {b})");
    check_flip(&module, "", "too-large", r#"caller = "a""#);
    let module = module.replace(r#"(export "a")"#, r#"(export "generic")"#);
    check_flip(&module, "", "too-large", r##"caller = "#1""##);
}

#[test]
fn mutual_recursion_gets_no_advice() {
    let sandbox = Sandbox::with(
        r#"(module
          (func $a (export "a") (param i32) (result i32) (i32.clz (call $b (local.get 0))))
          (func $b (export "b") (param i32) (result i32) (i32.ctz (call $a (local.get 0)))))"#,
    );
    let explanation = sandbox.stdout("explain in.wasm --set rounds=1 --preset size");
    assert_says(&explanation, "impossible: it is recursive");
    assert_says(&explanation, "No setting was found to inline it.");
}

#[test]
fn the_table_and_the_sentence_hold_the_reports_numbers() {
    let sandbox = Sandbox::with(&exported_helper(MEDIUM));
    let flags = "--preset speed --set threshold=4 --set call-penalty=20";
    let report = sandbox.report("r.json", flags);
    let growth = report["decisions"][0]["growth"].as_f64().unwrap();
    let net = growth - 20.0;
    let expected = format!(
        "             calls  allocs  prims  branches  indirect
    removed      1       0      0         0         0
  At frequency 1, growth {growth} + penalties 0 - benefit 20 = {net}, which is above the threshold of 4.
  To inline it: --set threshold={net}\n"
    );
    assert_says(
        &sandbox.stdout(&format!("explain in.wasm {flags}")),
        &expected,
    );
}

#[test]
fn globs_choose_by_name_or_index() {
    let sandbox = Sandbox::new();
    for (flags, expected) in [
        ("", [true, true]),
        ("--callee inc*", [true, false]),
        ("--callee #1", [false, true]),
        ("--caller run --callee {double,other}", [false, true]),
        ("--caller #2", [true, true]),
        ("--limit 1", [false, true]),
    ] {
        let explanation = sandbox.stdout(&format!("explain in.wasm {flags}"));
        let shown = ["run -> increment", "run -> double"].map(|it| explanation.contains(it));
        assert_eq!(shown, expected, "{flags}");
    }
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
}

#[test]
fn a_glob_that_chooses_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    let stderr = sandbox.run("explain in.wasm --callee incremnt", 1);
    assert_says(&stderr, "the nearest names are `increment`");
    assert_says(
        &sandbox.run("explain in.wasm --caller [", 2),
        "invalid glob",
    );
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::with(&modules::control_codes());
    let explanation = sandbox.stdout("explain in.wasm");
    modules::assert_no_control_codes(&explanation);
    assert_says(&explanation, r#"callee = "helper""#);
    modules::assert_no_control_codes(&sandbox.run("explain in.wasm --callee other", 1));
}
