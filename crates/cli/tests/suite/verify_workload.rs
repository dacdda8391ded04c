//! `inline-opt verify BEFORE AFTER -- COMMAND`. Each wrong module is one edit away from a right one.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{PRESETS, Sandbox, assert_says};

const MODULE: &str = r#"(module
  (import "host" "log" (func $log (param i32)))
  (import "host" "read" (func $read (result f64)))
  (memory (export "memory") 1)
  (table (export "table") 2 funcref) (elem (i32.const 0) $in_table)
  (data (i32.const 64) "abc")
  (func $in_table (result i32) (i32.const 21))
  (func $start (call $log (i32.const 5))) (start $start)
  (func (export "scale") (param i32) (result i32) (i32.mul (local.get 0) (i32.const 77)))
  (func (export "tell") (param i32) (call $log (i32.add (local.get 0) (i32.const 100))))
  (func (export "divide") (param i32) (drop (i32.div_u (i32.const 1) (local.get 0))))
  (func (export "relay") (result f64) (call $read))
  (func $deep (export "deep") (call $log (i32.const 0)) (call $deep)))"#;

const WRONG_SCALE: (&str, &str) = ("const 77", "const 78");

/// `load()` instantiates the module that the first argument names.
const PRELUDE: &str = r#"
    import assert from "node:assert";
    import crypto from "node:crypto";
    import fs from "node:fs";
    import vm from "node:vm";
    import { Worker, isMainThread, workerData } from "node:worker_threads";
    const bytes = fs.readFileSync(process.argv[2] ?? "in.wasm");
    const host = { log() {}, read: () => 0 };
    const load = () => new WebAssembly.Instance(new WebAssembly.Module(bytes), { host }).exports;
    const text = (wasm) => Buffer.from(wasm.memory.buffer, 64, 3).toString();
    /** 0 in the first run of the command, 1 in the second, and so on. */
    const runNumber = () => (fs.appendFileSync("runs", "."), fs.statSync("runs").size - 1);
"#;

const COMMAND: &str = "-- node app.mjs {wasm}";

struct Case(Sandbox);

impl Case {
    fn new(module: &str, edits: &[(&str, &str)], script: &str) -> Self {
        let sandbox = Sandbox::with(module);
        let edited = edits.iter().fold(module.to_owned(), |text, (old, new)| {
            assert_says(&text, old);
            text.replace(old, new)
        });
        sandbox.write("out.wasm", wat::parse_str(edited).unwrap());
        sandbox.write("app.mjs", format!("{PRELUDE}{script}"));
        Self(sandbox)
    }

    /// Returns all that is said.
    #[track_caller]
    fn verify(&self, args: &str, status: i32) -> String {
        let mut command = self.0.command(&format!("verify in.wasm out.wasm {args}"));
        let output = command.output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{said}");
        said
    }
}

#[track_caller]
fn check(edits: &[(&str, &str)], script: &str, status: i32, words: &str) {
    let said = Case::new(MODULE, edits, script).verify(COMMAND, status);
    assert_says(&said, words);
}

#[test]
#[ignore = "needs Node"]
fn the_optimizers_output_passes_and_the_reach_is_told() {
    let script = "const wasm = load(); wasm.tell(wasm.scale(2)); assert.throws(() => wasm.divide(0));
        console.log(WebAssembly.Module.exports(new WebAssembly.Module(bytes)).length, Object.keys(wasm).length)";
    let case = Case::new(MODULE, &[], script);
    for preset in PRESETS {
        (case.0).run(&format!("in.wasm -o out.wasm --preset {preset}"), 0);
        let said = case.verify(COMMAND, 0);
        assert_says(&said, "in.wasm and out.wasm: no difference found");
        assert_says(&said, "code reached: 68.2%, in 4 of 7 functions");
        assert_says(&said, "calls compared: 5, of which 1 trapped");
        assert_says(&said, "lines of output compared: 1, of which 0 vary");
    }
    case.verify(&format!("--min-reach 68.2 {COMMAND}"), 0);
    let said = case.verify(&format!("--min-reach 69 {COMMAND}"), 3);
    assert_says(&said, "68.2% of the code was reached, and 69% must be");
}

#[test]
#[ignore = "needs Node"]
fn the_first_call_that_differs_is_named() {
    let script = "const wasm = load(); wasm.scale(0); wasm.scale(2); wasm.scale(3); wasm.tell(1);
        try { wasm.divide(0) } catch {}
        wasm.table.set(1, wasm.table.get(0)); wasm.table.get(0)()";
    #[rustfmt::skip]
    let faults = [
        (WRONG_SCALE, "in scale(2), the outcome differs\n  before: returns 154\n  after:  returns 156"),
        (("const 100", "const 101"), "in tell(1), the next call differs\n  before: host.log(101)\n  after:  host.log(102)"),
        (("(start $start)", ""), "before: host.log(5)\n  after:  scale(0)"),
        (("i32.div_u", "i32.add"), "before: throws \"divide by zero\"\n  after:  returns"),
        (("const 21", "const 22"), "in table[0]()"),
        (("(export \"relay\")", ""), "export 5 differs"),
    ];
    for (edit, words) in faults {
        check(&[edit], script, 1, words);
    }
}

#[test]
#[ignore = "needs Node"]
fn the_output_and_the_exit_status_are_compared() {
    let wrong = [("\"abc\"", "\"abd\"")];
    let words = "line 2 of the output differs\n  before: abc\n  after:  abd";
    check(&wrong, "console.log('a\\n' + text(load()))", 1, words);
    check(
        &wrong,
        "console.error(text(load()))",
        1,
        "line 1 of the standard error",
    );
    let exits = "process.exit(text(load()) === 'abc' ? 4 : 0)";
    check(&wrong, exits, 1, "before: status 4\n  after:  status 0");
    check(&[], exits, 0, "fails with either module, with status 4");
}

#[test]
#[ignore = "needs Node"]
fn a_stack_trace_is_no_difference() {
    let moved = [("(func $in_table", "(func) (func $in_table")];
    let script = "host.read = () => new Error().stack.length + new Error().stack.indexOf('[7]');
        const wasm = load(); wasm.relay(); wasm.divide(0)";
    check(&moved, script, 0, "calls compared: 4, of which 1 trapped");
}

#[test]
#[ignore = "needs Node"]
fn each_way_to_load_the_module_by_its_own_path_is_followed() {
    let response = "new Response(bytes, { headers: { 'content-type': 'application/wasm' } })";
    let in_context = "new WebAssembly.Instance(new WebAssembly.Module(bytes), { host }).exports";
    let ways = [
        "(await WebAssembly.instantiate(bytes, { host })).instance.exports".to_owned(),
        "(await WebAssembly.instantiate(await WebAssembly.compile(new Uint8Array(bytes).buffer), { host })).exports".to_owned(),
        format!("(await WebAssembly.instantiateStreaming({response}, {{ host }})).instance.exports"),
        format!("vm.runInNewContext('{in_context}', {{ bytes, host }})"),
        format!("vm.compileFunction('return {in_context}', [], {{ parsingContext: vm.createContext({{ bytes, host }}) }})()"),
        format!("vm.runInNewContext('{in_context}', {{ bytes, host, WebAssembly }})"),
    ];
    let calls: String = ways
        .iter()
        .map(|way| format!("({way}).scale(2);"))
        .collect();
    let script = format!(
        "if (isMainThread) {{ {calls} new Worker(new URL(import.meta.url), {{ workerData: new WebAssembly.Module(bytes) }}) }}
        else new WebAssembly.Instance(workerData, {{ host }}).exports.scale(2)"
    );
    let said = Case::new(MODULE, &[], &script).verify("-- node app.mjs", 0);
    assert_says(&said, "calls compared: 14,");
    for way in ways {
        let case = Case::new(MODULE, &[WRONG_SCALE], &format!("({way}).scale(2)"));
        assert_says(
            &case.verify("-- node app.mjs out.wasm", 1),
            "after:  returns 156",
        );
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs Node"]
fn glue_is_found_beside_the_module() {
    let script = "(await import(process.argv[2].replace('in.wasm', 'in.wasm.mjs'))).scale(2)";
    let case = Case::new(
        &MODULE.replace("\"host\"", "\"./host.mjs\""),
        &[WRONG_SCALE],
        script,
    );
    case.0.write("in.wasm.mjs", "export * from './in.wasm'");
    (case.0).write(
        "host.mjs",
        "export function log() {} export function read() {}",
    );
    assert_says(&case.verify(COMMAND, 1), "in scale(2)");
}

#[test]
#[ignore = "needs Node"]
fn a_command_that_never_loads_the_module_verifies_nothing() {
    check(&[WRONG_SCALE], "", 3, "never loaded the module on Node");
    let other = "new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))";
    check(&[WRONG_SCALE], other, 3, "only another one");
    check(&[], "throw new Error('a typo')", 3, "| Error: a typo");
    let said = Case::new(MODULE, &[], "").verify("-- no-such-program", 1);
    assert_says(&said, "cannot run `no-such-program`");
}

#[test]
#[ignore = "needs Node"]
fn times_and_random_numbers_are_replayed_to_imports() {
    let script = "const wasm = load();
        for (host.source of [
            Date.now, () => new Date().getTime(), () => performance.now(), Math.random,
            () => Number(process.hrtime.bigint()), () => process.hrtime()[1],
            () => crypto.getRandomValues(new Uint32Array(1))[0], () => crypto.randomBytes(4).readInt32LE(),
            () => crypto.randomFillSync(new Uint32Array(2), 1)[1], vm.runInNewContext('Date.now'),
            () => crypto.randomInt(1e9), () => parseInt(crypto.randomUUID(), 16),
        ]) wasm.relay();
        wasm.scale(Math.random() * 1e6)";
    let script = format!("host.read = () => host.source(); {script}");
    let said = Case::new(MODULE, &[], &script).verify(COMMAND, 0);
    assert_says(&said, "calls compared: 26,");
    assert!(!said.contains("inconclusive"), "{said}");
    let wrong = ("(call $read)", "(f64.add (call $read) (f64.const 1))");
    check(&[wrong], &script, 1, "in relay(), the outcome differs");
}

#[test]
#[ignore = "needs Node"]
fn a_test_of_the_real_clock_still_passes() {
    let script = "host.read = Date.now; const [earlier, wasm] = [Date.now(), load()];
        assert(wasm.relay() >= earlier); wasm.scale(2)";
    let said = Case::new(MODULE, &[], script).verify(COMMAND, 0);
    assert_says(&said, "vary even with the same module: 1");
    assert!(!said.contains("fails"), "{said}");
}

#[test]
#[ignore = "needs Node"]
fn what_varies_is_passed_over_and_the_rest_is_compared() {
    let script = "const [wasm, run] = [load(), runNumber()]; wasm.scale(run); wasm.tell(1);
        const lines = [`run ${run}: ${text(wasm)}1`, 'done' + (run > 1 ? ' (5 ms)' : ''), 'x'.repeat(run + 1)];
        console.log((run % 2 ? lines.reverse() : lines).join('\\n'));
        wasm.scale(2)";
    check(&[], script, 0, "vary even with the same module: 1");
    check(&[], script, 0, "compared: 3, of which 3 vary");
    check(&[WRONG_SCALE], script, 1, "in scale(2)");
    check(&[("\"abc\"", "\"abd\"")], script, 1, "line 1 of the output");
}

#[test]
#[ignore = "needs Node"]
fn what_two_runs_share_by_chance_is_no_difference() {
    let script =
        "const late = runNumber() > 1; console.log(late); load().scale(+late); load().tell(0)";
    check(&[], script, 0, "vary even with the same module: 1");
    let once = "console.log(runNumber() === 2); load()";
    check(
        &[],
        once,
        3,
        "in some runs only, line 1 of the output differs",
    );
    check(
        &[],
        "load(); process.exit(runNumber() % 2)",
        3,
        "exit status varies",
    );
}

#[test]
#[ignore = "needs Node"]
fn more_calls_that_vary_than_not_is_inconclusive() {
    let script = "const [wasm, run] = [load(), runNumber()]; wasm.scale(run); wasm.scale(run + 1)";
    check(
        &[WRONG_SCALE],
        script,
        3,
        "more calls were inconclusive than compared",
    );
}

#[test]
#[ignore = "needs Node"]
fn instances_may_come_in_any_order() {
    let script = "const work = [(wasm) => wasm.tell(1), (wasm) => [wasm.scale(0), wasm.scale(2)]];
        for (const each of runNumber() % 2 ? work.reverse() : work) each(load())";
    check(&[], script, 0, "calls compared: 6,");
    check(&[WRONG_SCALE], script, 1, "in instance 2, in scale(2)");
}

#[test]
#[ignore = "needs Node"]
fn the_depth_at_which_the_stack_runs_out_is_no_difference() {
    let larger = "(call $deep) (drop (call $read)) (drop (call $read))";
    let script = "const wasm = load(); wasm.scale(1); try { wasm.deep() } catch {}";
    check(
        &[("(call $deep)", larger)],
        script,
        3,
        "ran out of fuel, stack or heap",
    );
}

#[test]
#[ignore = "needs Node"]
fn calls_late_in_a_long_run_are_compared() {
    let script = "const wasm = load(); for (let i = 0; i < 505_000; i++) wasm.scale(0);
        wasm.scale(+(runNumber() > 1))";
    // The third run differs in its last call alone. That brings a fourth, which shows that it varies.
    let case = Case::new(MODULE, &[], script);
    assert_says(&case.verify(COMMAND, 0), "calls compared: 500,000,");
    assert_eq!(case.0.read("runs").len(), 4);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Node"]
fn a_module_that_never_ends_is_stopped_with_what_ran_it() {
    let endless = ("(i32.const 21)", "(loop (br 0)) (i32.const 21)");
    // Only once, so that the test waits only once.
    let script = "const wasm = load();
        if (runNumber() === 2) { fs.writeFileSync('pid', `${process.pid}`); wasm.table.get(0)() }";
    let case = Case::new(MODULE, &[endless], script);
    case.0.write("test.sh", "node app.mjs; exit");
    assert_says(&case.verify("-- sh test.sh", 3), "in some runs only");
    let pid = String::from_utf8(case.0.read("pid")).unwrap();
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", &pid])
        .output();
    let state = state.unwrap().stdout;
    assert!(matches!(state.trim_ascii(), [] | [b'Z', ..]), "{state:?}");
}

#[test]
#[ignore = "needs Node"]
fn legacy_exceptions_are_run() {
    let module = r#"(module (tag $tag (param i32))
      (func (export "run") (param i32) (result i32)
        try (result i32) local.get 0 throw $tag catch $tag i32.const 7 i32.add catch_all i32.const 0 end))"#;
    let said = Case::new(module, &[], "load().run(1)").verify(COMMAND, 0);
    assert_says(&said, "code reached: 75.0%");
    let said = Case::new(module, &[("const 7", "const 8")], "load().run(1)").verify(COMMAND, 1);
    assert_says(&said, "after:  returns 9");
}

const FRAMES: &str = r#"(module
  (import "host" "log" (func $log (param i32)))
  (memory (export "memory") 2)
  (global $__stack_pointer (mut i32) (i32.const 65536))
  (func (export "run") (result i32) (local $frame i32)
    (global.set 0 (local.tee $frame (i32.sub (global.get 0) (i32.const 32))))
    (call $log (i32.add (local.get $frame) (i32.const 8)))
    (call $log (i32.const 65000))
    (global.set 0 (i32.add (local.get $frame) (i32.const 32)))
    (i32.const 1)))"#;

#[test]
#[ignore = "needs Node"]
fn a_slots_address_may_move_and_no_other_number() {
    let moved = ("const 32", "const 64");
    let case = Case::new(FRAMES, &[moved], "load().run()");
    assert_says(&case.verify(COMMAND, 0), "calls compared: 3,");
    let said = case.verify(&format!("--exact-stack {COMMAND}"), 1);
    assert_says(&said, "after:  host.log(65480)");
    for wrong in [("const 65000", "const 64984"), ("const 8", "const 12")] {
        Case::new(FRAMES, &[moved, wrong], "load().run()").verify(COMMAND, 1);
    }
    let printed = Case::new(FRAMES, &[moved], "host.log = console.log; load().run()");
    assert_says(&printed.verify(COMMAND, 0), "compared: 2, of which 1 vary");
    let derived = "host.log = (it) => console.log(it >> 4); load().run()";
    let said = Case::new(FRAMES, &[moved], derived).verify(COMMAND, 1);
    assert_says(&said, "moving the first module's frames changes this line");
}

/// Prints its input's first four bytes, the time and random bytes, and exits with its number of arguments.
const WASI: &str = r#"(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 16) "\40\00\00\00\04\00\00\00\40\00\00\00\18\00\00\00") (data (i32.const 68) "good")
  (func (export "_start")
    (drop (call $read (i32.const 0) (i32.const 16) (i32.const 1) (i32.const 0)))
    (drop (call $time (i32.const 0) (i64.const 0) (i32.const 72)))
    (drop (call $random (i32.const 80) (i32.const 8)))
    (drop (call $write (i32.const 1) (i32.const 24) (i32.const 1) (i32.const 0)))
    (drop (call $sizes (i32.const 0) (i32.const 4)))
    (call $exit (i32.sub (i32.load (i32.const 0)) (i32.const 3)))))"#;

#[test]
#[ignore = "needs Node"]
fn a_wasi_command_gets_its_arguments_and_the_same_input_each_time() {
    let said = Case::new(WASI, &[], "").verify("-- {wasm} a --b", 0);
    assert_says(&said, "calls compared: 7,");
    assert!(
        said.ends_with("of which 0 vary in part or whole\n"),
        "{said}"
    );

    let case = Case::new(WASI, &[("good", "evil")], "");
    for stays_open in [false, true] {
        let mut command = case.0.command("verify in.wasm out.wasm -- in.wasm a b");
        let mut child = (command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()).unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(b"all ").unwrap();
        let _open = stays_open.then_some(stdin);
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert_says(&said, "fd_write(1, 24, 1, 0, \"all good");
        assert_says(&said, "fd_write(1, 24, 1, 0, \"all evil");
    }
}
