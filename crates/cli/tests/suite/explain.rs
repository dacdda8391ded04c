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
    let explanation = Sandbox::with(&private_helper(MEDIUM))
        .stdout(&format!("explain in.wasm --caller * {flags}"));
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
    let explanation = sandbox.stdout("explain in.wasm --caller * --set rounds=1 --preset size");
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
        &sandbox.stdout(&format!("explain in.wasm --callee helper {flags}")),
        &expected,
    );
}

#[test]
fn globs_choose_by_name_or_index() {
    let sandbox = Sandbox::new();
    for (flags, expected) in [
        ("--callee *", [true, true]),
        ("--callee inc*", [true, false]),
        ("--callee #1", [false, true]),
        ("--caller run --callee {double,other}", [false, true]),
        ("--caller #2", [true, true]),
        ("--callee * --limit 1", [false, true]),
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
    let explanation = sandbox.stdout("explain in.wasm --callee *");
    modules::assert_no_control_codes(&explanation);
    assert_says(&explanation, r#"callee = "helper""#);
    modules::assert_no_control_codes(&sandbox.run("explain in.wasm --callee other", 1));
}

/// `run` calls `helper` three times: under a branch, in a loop, and plainly. `wrap` calls it too.
fn four_sites() -> Sandbox {
    Sandbox::with(&format!(
        r#"(module {}
          (func $wrap (param i32) (result i32) (i32.clz (call $helper (local.get 0))))
          (func $run (export "run") (param i32) (result i32)
            (local.set 0 (call $wrap (local.get 0)))
            (if (local.get 0) (then (local.set 0 (call $helper (local.get 0)))))
            (loop (br_if 0 (i32.eqz (local.tee 0 (call $helper (local.get 0))))))
            (call $helper (local.get 0))))"#,
        function(r#"$helper (export "helper")"#, LARGE)
    ))
}

#[test]
fn no_glob_lists_the_calls_that_were_left_by_value_each_with_its_rule() {
    let sandbox = four_sites();
    for preset in PRESETS {
        let text = sandbox.stdout(&format!("explain in.wasm --preset {preset} --limit 4"));
        assert_says(&text, "of 5 calls, 4 could still be inlined by force");
        let calls = Vec::from_iter(
            text.lines()
                .filter_map(|it| it.strip_suffix(": not inlined")),
        );
        assert_eq!(
            [calls[0], calls[3]],
            ["run -> helper (site 1)", "run -> helper (site 0)"]
        );
        let rules = text
            .lines()
            .filter_map(|it| it.strip_prefix("  To inline it: --set 'rule=["));
        assert_eq!(rules.count(), 4, "{text}");
    }
    assert_says(
        &Sandbox::new().stdout("explain in.wasm"),
        "of 2 calls, 0 could",
    );
}

#[test]
fn a_site_has_one_number_in_the_text_report_in_explain_and_in_a_rule() {
    let sandbox = four_sites();
    let lines = |text: &str, words: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|it| it.contains(words))
                .map(str::to_owned),
        )
    };
    // The copy of `wrap` puts one more call before those of `run` itself.
    let in_loop = lines(&sandbox.text_report(""), "in a loop");
    assert!(
        in_loop.len() > 1
            && in_loop
                .iter()
                .all(|it| it.contains("run -> helper (site 1,"))
    );
    assert_says(
        &sandbox.text_report(""),
        "wrap -> helper (site 0, copied into run)",
    );
    let explained = sandbox.stdout("explain in.wasm --limit 1");
    assert_says(&explained, "run -> helper (site 1): not inlined");
    assert_says(
        &explained,
        r#"caller = "run", callee = "helper", site = 1,"#,
    );

    let rule = "--set rule=[{caller='run',callee='helper',site=1,inline='always'}]";
    let forced = lines(&sandbox.text_report(rule), " forced ");
    assert!(matches!(&forced[..], [it] if it.contains("run -> helper (site 1, in a loop)")));
}

#[test]
fn the_text_report_tells_callees_of_one_name_apart() {
    let sandbox = Sandbox::with(
        &crate::sandbox::PROGRAM.replace("$increment (p", r#"$increment (@name "double") (p"#),
    );
    let report = sandbox.text_report("");
    assert_says(&report, "run -> double (site 0 of callee #0)");
    assert_says(&report, "run -> double (site 0 of callee #1)");
}
