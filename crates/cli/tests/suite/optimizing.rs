//! The main job, and what is said about it.

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn each_preset_makes_a_smaller_module_that_behaves_the_same() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.execute("in.wasm"), "42");
    for preset in ["size", "balanced", "speed"] {
        let summary = sandbox.run(&format!("in.wasm -o out.wasm --preset {preset}"), 0);
        assert_eq!(sandbox.execute("out.wasm"), "42");
        assert!(sandbox.read("out.wasm").len() < sandbox.read("in.wasm").len());
        assert_says(&summary, "2 calls inlined");
    }
}

#[test]
fn a_glob_stops_one_call_from_being_inlined() {
    let summary = Sandbox::new().run("in.wasm -o out.wasm --set never=['dou*']", 0);
    assert_says(&summary, "1 call inlined");
}

#[test]
fn the_summary_gives_the_real_sizes_and_no_progress_bar() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run("in.wasm -o out.wasm", 0);
    let [before, after] = ["in.wasm", "out.wasm"].map(|name| sandbox.read(name).len());
    let sizes = format!("out.wasm: {before} -> {after} bytes");
    assert!(summary.starts_with(&sizes), "{summary}");
    assert_says(&summary, "with gzip");
    assert!(!summary.contains(['\r', '\x1b']), "{summary:?}");
}

#[test]
fn the_summary_says_what_names_cost_only_if_they_are_kept() {
    let sandbox = Sandbox::new();
    let args = "in.wasm -o out.wasm --set never=['*']";
    assert_says(&sandbox.run(args, 0), "names take");
    let stripped = sandbox.run(&format!("{args} --set names=strip"), 0);
    assert!(!stripped.contains("names take"), "{stripped}");
}

#[test]
fn quiet_prints_no_summary() {
    assert_eq!(Sandbox::new().run("in.wasm -o out.wasm --quiet", 0), "");
}

#[test]
fn quiet_still_prints_warnings() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "hints.wat",
        r#"(module (@custom "metadata.code.other" "\00"))"#,
    );
    let stderr = sandbox.run("hints.wat -o out.wasm --quiet", 0);
    assert_says(&stderr, "warning: hints.wat: ");
}

#[test]
fn the_thread_count_does_not_change_the_bytes() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.optimized("--threads 1"),
        sandbox.optimized("--threads 3")
    );
}
