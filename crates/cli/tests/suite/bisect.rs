//! `bisect = N`

use crate::sandbox::{PRESETS, Sandbox, assert_says};

#[test]
fn each_step_lets_one_more_call_through_and_names_it() {
    let sandbox = Sandbox::new();
    for preset in PRESETS {
        let report = sandbox.report("r.json", &format!("--preset {preset}"));
        let whole = sandbox.read("out.wasm");
        let decisions = report["decisions"].as_array().unwrap();
        for limit in 1..=2 {
            let flags = format!("--preset {preset} --set bisect={limit}");
            let summary = sandbox.run(&format!("in.wasm -o out.wasm {flags}"), 0);
            let last = decisions.iter().find(|it| it["number"] == limit).unwrap();
            let callee = last["callee"].as_str().unwrap();
            assert_says(&summary, &format!("; {limit} call"));
            assert_says(
                &summary,
                &format!("is number {limit}, run -> {callee} (site 0"),
            );
            assert_eq!(summary.contains("none is held back"), limit == 2);
            assert_eq!(sandbox.read("out.wasm") == whole, limit == 2);
            assert_eq!(sandbox.execute("out.wasm"), "42");
        }
    }
}

#[test]
fn zero_holds_back_every_call_even_a_forced_one() {
    let flags = "--set bisect=0 --set always=['*']";
    let summary = Sandbox::new().run(&format!("in.wasm -o out.wasm {flags}"), 0);
    assert_says(&summary, "0 calls inlined");
    assert_says(&summary, "bisect = 0: no call is let through\n");
}

#[test]
fn the_summary_is_silent_about_it_unless_it_is_set() {
    let summary = Sandbox::new().run("in.wasm -o out.wasm --report r.txt", 0);
    assert!(!summary.contains("bisect"), "{summary}");
}
