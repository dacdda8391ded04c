//! `instrument`, `record`, `merge` and `--pgo`.

use std::fs;
use std::process::Command;

use crate::sandbox::{Sandbox, assert_says};

/// Each `run()` makes three calls.
pub const LOAD: &str = r#"
    import fs from "node:fs";
    import { Worker, isMainThread, parentPort } from "node:worker_threads";
    const bytes = fs.readFileSync("counting.wasm");
    const load = () => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    const run = () => load().run(20);
    const spawn = () => new Worker(new URL(import.meta.url));
"#;

pub fn instrumented(sandbox: Sandbox) -> Sandbox {
    sandbox.run("instrument in.wasm -o counting.wasm", 0);
    sandbox
}

#[track_caller]
fn record(sandbox: &Sandbox, script: &str, status: i32) -> String {
    sandbox.write("app.mjs", format!("{LOAD}{script}"));
    sandbox.run("record -o p.profile -- node app.mjs", status)
}

#[track_caller]
fn check_calls(script: &str, status: i32, calls: u32) {
    let said = record(&instrumented(Sandbox::new()), script, status);
    assert_says(&said, &format!("p.profile: {calls} calls of 3 of 3 func"));
    assert!(!said.contains("warning"), "{said}");
}

#[test]
#[ignore = "needs Node"]
fn a_recorded_profile_applies() {
    let sandbox = instrumented(Sandbox::new());
    assert_eq!(sandbox.execute("counting.wasm"), "42");
    record(&sandbox, "run()", 0);
    let said = sandbox.run("in.wasm -o out.wasm --pgo p.profile", 0);
    assert_says(&said, "matches 3 of 3 functions, with 100.0% of its counts");
    assert_eq!(sandbox.execute("out.wasm"), "42");
}

#[test]
fn merged_profiles_add_up() {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    let merged = sandbox.run("merge p.profile p.profile -o p.profile", 0);
    assert_says(&merged, ": 6 calls");
}

#[test]
#[ignore = "needs Node"]
fn counts_are_saved_however_the_program_ends() {
    check_calls("run(); process.exit(0)", 0, 3);
    check_calls("run(); process.exit(7)", 7, 3);
    check_calls("run(); throw new Error('no')", 1, 3);
    check_calls("run(); Promise.reject(new Error('no'))", 1, 3);
    #[cfg(unix)]
    check_calls(
        "run(); setInterval(() => {}, 1000); for (const id of [process.ppid, process.pid]) process.kill(id, 'SIGINT')",
        1,
        3,
    );
}

#[test]
#[ignore = "needs Node"]
fn every_instance_counts() {
    let each_way = r#"run();
        (await WebAssembly.instantiate(bytes)).instance.exports.run(1);
        (await WebAssembly.instantiate(await WebAssembly.compile(bytes))).exports.run(1);
        const response = new Response(bytes, { headers: { "content-type": "application/wasm" } });
        (await WebAssembly.instantiateStreaming(response)).instance.exports.run(1)"#;
    check_calls(each_way, 0, 12);
    let many = "const first = load(); for (let i = 0; i < 150; i++) run(); first.run(1)";
    check_calls(many, 0, 453);
}

#[test]
#[ignore = "needs Node"]
fn instances_in_other_contexts_count() {
    let script = r#"const vm = await import("node:vm");
        const code = "new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.run(1)";
        vm.runInNewContext(code, { bytes });
        vm.runInNewContext(code, { bytes, WebAssembly });
        vm.compileFunction(code, [], { parsingContext: vm.createContext({ bytes }) })();
        const later = "WebAssembly.instantiate(bytes).then((it) => it.instance.exports.run(1))";
        await new vm.Script(later).runInContext(vm.createContext({ bytes }))"#;
    check_calls(script, 0, 12);
}

#[test]
#[ignore = "needs Node"]
fn workers_count_however_they_end() {
    check_calls("run(); if (isMainThread) { spawn(); spawn() }", 0, 9);
    let blocked = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)";
    for end in ["worker.terminate()", "process.exit(0)"] {
        for stay in ["setInterval(() => {}, 1000)", blocked] {
            let script = format!(
                "if (isMainThread) {{ const worker = spawn(); worker.on('message', () => {end}) }}
                else {{ run(); parentPort.postMessage(0); {stay} }}"
            );
            check_calls(&script, 0, 3);
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn runs_add_up() {
    let sandbox = instrumented(Sandbox::new());
    record(&sandbox, "run()", 0);
    assert_says(&record(&sandbox, "run(); run()", 0), ": 9 calls");
    let fresh = sandbox.run("record --fresh -o p.profile -- node app.mjs", 0);
    assert_says(&fresh, ": 6 calls");
}

#[test]
#[ignore = "needs Node"]
fn a_run_without_counts_fails_and_changes_nothing() {
    let sandbox = instrumented(Sandbox::new());
    assert_says(&record(&sandbox, "", 1), "no instrumented module ran");
    let killed = record(&sandbox, "run(); process.kill(process.pid, 'SIGKILL')", 1);
    assert_says(&killed, "was killed before");
    assert!(!sandbox.path("p.profile").exists());

    sandbox.write("p.profile", "notes");
    assert_says(&record(&sandbox, "run()", 1), "not a profile");
    assert_eq!(sandbox.read("p.profile"), b"notes");
    let twice = sandbox.run("instrument counting.wasm -o again.wasm", 1);
    assert_says(&twice, "instrumented already");
}

#[test]
#[ignore = "needs Node"]
fn a_wasi_command_is_run_with_its_arguments() {
    let sandbox = instrumented(Sandbox::with(
        r#"(module
          (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
          (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
          (memory (export "memory") 1)
          (func (export "_start")
            (drop (call $sizes (i32.const 0) (i32.const 4)))
            (call $exit (i32.load (i32.const 0)))))"#,
    ));
    let said = sandbox.run("record -o p.profile -- counting.wasm a --b", 3);
    assert_says(&said, "1 calls of 1 of 1 functions");
}

#[test]
#[ignore = "needs Node"]
fn the_manuals_collector_for_pages_gives_a_profile() {
    let manual = include_str!("../../../../docs/profiles.md");
    let collector = manual.split("```js").nth(1).unwrap();
    let collector = collector.split("```").next().unwrap();
    let sandbox = instrumented(Sandbox::new());
    let save = "const wasm = load(); wasm.run(1);
        fs.writeFileSync('page.profile', Buffer.from(await profileOf(wasm).arrayBuffer()))";
    sandbox.write("page.mjs", format!("{LOAD}{collector}{save}"));
    let mut node = Command::new("node");
    node.arg("page.mjs").current_dir(sandbox.path(""));
    assert!(node.status().unwrap().success());
    assert_says(&sandbox.run("merge page.profile -o p", 0), ": 3 calls");
}

#[test]
fn pgo_is_relative_to_the_file_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    fs::create_dir(sandbox.path("sub")).unwrap();
    fs::rename(sandbox.path("p.profile"), sandbox.path("sub/1.0")).unwrap();
    sandbox.write("sub/inline.toml", "pgo = '1.0'");
    let run = |flags: &str, status| sandbox.run(&format!("in.wasm -o out.wasm {flags}"), status);
    assert_says(&run("--config sub/inline.toml", 0), "the profile matches");
    assert!(!run("--config sub/inline.toml --set pgo=false", 0).contains("profile"));
    assert_says(&run("--pgo 1.0", 2), "cannot read the profile 1.0");
    assert_says(&run("--pgo in.wasm", 1), "profile in.wasm: it is not a");
}

#[test]
fn a_tuned_file_names_the_profile_that_it_was_tuned_with() {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    fs::create_dir(sandbox.path("sub")).unwrap();
    for (file, path) in [("tuned.toml", "p"), ("sub/tuned.toml", "../p")] {
        sandbox.run(&format!("tune in.wasm -o {file} --pgo p.profile"), 0);
        let text = String::from_utf8(sandbox.read(file)).unwrap();
        assert_says(&text, &format!("pgo = \"{path}.profile\""));
        let said = sandbox.run(&format!("in.wasm -o out.wasm --config {file}"), 0);
        assert_says(&said, "the profile matches");
        assert_eq!(sandbox.execute("out.wasm"), "42");
    }
}

#[test]
#[ignore = "needs Node"]
fn counters_past_the_limit_on_globals_leave_the_programs_memory_alone() {
    let fillers = format!("(func {})", "call 0 ".repeat(100_000)).repeat(10);
    let sandbox = instrumented(Sandbox::with(&format!(
        r#"(module (memory (export "memory") 1) (table funcref (elem 0)) (func) {fillers}
          (func (export "run") call 0 (call_indirect (i32.const 0))))"#
    )));
    let script = "const wasm = load(); wasm.run();
        if (new Uint8Array(wasm.memory.buffer).some(Boolean)) throw new Error('touched')";
    assert_says(&record(&sandbox, script, 0), "3 calls of 2 of 12 functions");
}

#[test]
fn adding_runs_to_a_trained_profile_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.make_profile();
    let plain = inline_opt_core::Profile::from_bytes(&sandbox.read("p.profile")).unwrap();
    let mut trained = plain.clone();
    trained.merge(plain.steered_by(vec![1])).unwrap();
    for (call, warnings) in [
        ("t.profile p.profile p.profile -o sum.profile", 1),
        ("p.profile t.profile -o sum.profile", 1),
        ("t.profile p.profile -o t.profile", 1),
        ("t.profile t.profile -o sum.profile", 0),
        ("p.profile p.profile -o sum.profile", 0),
    ] {
        sandbox.write("t.profile", trained.to_bytes());
        let said = sandbox.run(&format!("merge {call}"), 0);
        assert_eq!(said.matches("train again").count(), warnings, "{call}");
    }
}
