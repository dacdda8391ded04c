//! `inline-opt symbolize`, on what real engines print. The web tests have the browsers' traces.

use std::process::Command;

use crate::sandbox::{Sandbox, assert_says};

/// `run(0)` traps three calls deep, and `run(1)` runs out of stack.
const MODULE: &str = r#"(module
  (func $_ZN3app5share17h0123456789abcdefE (param i32) (result i32)
    (i32.div_u (i32.const 9) (local.get 0)))
  (func $middle (param i32) (result i32)
    (if (local.get 0) (then (drop (call $middle (local.get 0)))))
    (i32.clz (call $_ZN3app5share17h0123456789abcdefE (local.get 0))))
  (func (export "run") (param i32) (result i32) (i32.ctz (call $middle (local.get 0)))))"#;

const SHIP: &str = "in.wasm -o out.wasm --debug-out debug.wasm";

fn shipped(module: &str) -> Sandbox {
    let sandbox = Sandbox::with(module);
    sandbox.run(&format!("{SHIP} --set rounds=0"), 0);
    sandbox
}

fn on_wasmtime(sandbox: &Sandbox, argument: i32) -> String {
    let (mut store, instance) = sandbox.instantiate("out.wasm");
    let run = instance.get_typed_func::<i32, i32>(&mut store, "run");
    format!("{:?}", run.unwrap().call(store, argument).unwrap_err())
}

fn on_node(sandbox: &Sandbox, argument: i32) -> String {
    let stack = format!(
        "(() => {{ try {{ wasm.run({argument}) }} catch (error) {{ return error.stack }} }})()"
    );
    sandbox.evaluate("out.wasm", &stack)
}

/// Checks the exit status, and returns stdout and stderr.
#[track_caller]
fn symbolize(
    sandbox: &Sandbox,
    args: &str,
    trace: impl AsRef<[u8]>,
    status: i32,
) -> (String, String) {
    sandbox.write("trace.txt", trace);
    let mut command = sandbox.command(&format!("symbolize {args}"));
    let output = command.stdin(sandbox.open("trace.txt")).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    [output.stdout, output.stderr]
        .map(|it| String::from_utf8_lossy(&it).into_owned())
        .into()
}

#[test]
fn wasmtimes_trace_gets_names_where_there_is_no_dwarf() {
    let sandbox = shipped(MODULE);
    let trace = on_wasmtime(&sandbox, 0);
    let (text, said) = symbolize(&sandbox, "debug.wasm", &trace, 0);
    assert_says(
        &text,
        "backtrace:\n    0: at app::share\n    1: at middle\n    2: at run\n",
    );
    assert_eq!((text.lines().last(), &*said), (trace.lines().last(), ""));

    let (text, said) = symbolize(&sandbox, "debug.wasm", on_wasmtime(&sandbox, 1), 0);
    assert_says(&text, "    1: at middle\n    2: at middle\n");
    assert_eq!(said, "");
}

#[test]
fn each_engines_lines_are_rewritten_and_all_else_passes() {
    let sandbox = shipped(MODULE);
    // The top frame, with its real index and offset.
    let trace = on_wasmtime(&sandbox, 0);
    let words = Vec::from_iter(trace.lines().nth(1).unwrap().split_whitespace());
    let (offset, index) = (words[1], words[5].trim_end_matches('>'));
    for (line, expected) in [
        (
            "    at wasm://wasm/69749f5a:wasm-function[N]:0x",
            "    at F",
        ),
        (
            "    at a.f (http://h:80/a.wasm:wasm-function[N]:0x) {\r",
            "    at F {\r",
        ),
        (
            "\x1b[90m    at a.wasm:0x\x1b[39m",
            "\x1b[90m    at F\x1b[39m",
        ),
        (
            "12:00 E @https://cdn/@org/a.wasm:wasm-function[N]:0x",
            "12:00 E at F",
        ),
        (
            "<A as B>::f@a.js line 1 > WebAssembly.Module:wasm-function[N]:0x",
            "at F",
        ),
        ("$funcN @ a.wasm:0x", "at F"),
        ("N@<?>:wasm-function[N]", "at F"),
        ("\t<?>.wasm-function[N]@[wasm code]", "\tat F"),
        ("    0: <unknown>!<wasm function N>", "    0: at F"),
        ("0:\u{a0}0x - a!b", "0:\u{a0}at F"),
        ("\u{a0}0:\u{2003} 0x - é!b", "\u{a0}0:\u{2003}at F"),
    ] {
        let line = line.replace('N', index).replace("0x", offset);
        let trace = [
            b"Error: \xff\t!\r\n",
            line.as_bytes(),
            b"\n at f (a.js:1:2)",
        ]
        .concat();
        let expected = expected.replace('F', "app::share");
        let expected = format!("Error: \u{fffd}\t!\r\n{expected}\n at f (a.js:1:2)");
        assert_eq!(
            symbolize(&sandbox, "debug.wasm", trace, 0),
            (expected, String::new())
        );
    }
    let (text, said) = symbolize(&sandbox, "debug.wasm", "nothing", 0);
    assert_eq!(text, "nothing");
    assert_says(&said, "found no WebAssembly frame");
}

#[test]
fn another_builds_file_is_refused() {
    const REFUSAL: &str = "other.wasm is not the debug file of this build";
    let sandbox = shipped(MODULE);
    let trace = on_wasmtime(&sandbox, 0);
    let refusal = |module: &str, args: &str, trace: &str| {
        sandbox.write("other.wasm", shipped(module).read("debug.wasm"));
        let (text, said) = symbolize(&sandbox, args, trace, 1);
        assert_eq!(text, "");
        assert_says(&said, REFUSAL);
    };
    refusal(
        &MODULE.replace("const 9", "const 900"),
        "other.wasm",
        &trace,
    );

    // With the same code, only the id can tell.
    let renamed = MODULE.replace("middle", "centre");
    refusal(&renamed, "other.wasm --module out.wasm", &trace);
    let wasm = sandbox.read("out.wasm");
    let id = String::from_iter(wasm[wasm.len() - 16..].iter().map(|it| format!("{it:02x}")));
    let with_id = format!("build_id: {id}\n{trace}");
    refusal(&renamed, "other.wasm", &with_id);
    symbolize(&sandbox, "debug.wasm", &with_id, 0);
    symbolize(&sandbox, "debug.wasm --module out.wasm", &trace, 0);

    // Without offsets, the calls can.
    let indices = trace
        .lines()
        .filter_map(|it| it.split_once("function ")?.1.strip_suffix('>'));
    let frames = Vec::from_iter(indices.map(|it| format!("{it}@<?>:wasm-function[{it}]\n")));
    let (text, _) = symbolize(&sandbox, "debug.wasm", frames.concat(), 0);
    assert_eq!(text, "at app::share\nat middle\nat run\n");
    refusal(MODULE, "other.wasm", &[&*frames[0], &frames[2]].concat());

    assert_says(
        &symbolize(&sandbox, "out.wasm", &trace, 1).1,
        "has no names or DWARF",
    );
    assert_says(
        &symbolize(&sandbox, "trace.txt", &trace, 1).1,
        "not a WebAssembly module",
    );
}

#[test]
#[ignore = "needs Node"]
fn the_frames_of_another_module_stay() {
    let sandbox = shipped(MODULE);
    let foreign = "    at wasm://wasm/0badf00d:wasm-function[70]:0x9999";
    for (argument, ours) in [
        (0, "    at app::share\n    at middle\n"),
        (1, "exceeded\n    at middle\n"),
    ] {
        let trace = format!("{}\n{foreign}", on_node(&sandbox, argument));
        let (text, said) = symbolize(&sandbox, "debug.wasm", trace, 0);
        assert_says(&text, ours);
        assert!(text.ends_with(foreign));
        assert_says(&said, "left 1 frame of another module");
    }
}

/// The compiler inlines `fetch`, and the optimizer inlines `middle`.
const RUST: &str = "#![no_std]
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
#[inline(always)] fn fetch(at: i32) -> i32 {
    unsafe { *((at - 4) as *const u8) as i32 }
}
#[inline(never)] fn middle(at: i32) -> i32 {
    fetch(at) ^ 5
}
#[inline(never)] fn outer(at: i32) -> i32 {
    middle(at) * 3
}
#[no_mangle] pub extern \"C\" fn run(at: i32) -> i32 {
    outer(at) + 1
}";

#[test]
#[ignore = "needs a wasm target and Node"]
fn dwarf_gives_files_lines_and_inlined_frames() {
    let sandbox = Sandbox::new();
    sandbox.write("app.rs", RUST);
    let flags = "app.rs -o in.wasm -g -O --crate-type cdylib --target wasm32-unknown-unknown";
    let mut rustc = Command::new("rustc");
    rustc.args(flags.split(' ')).arg(format!(
        "--remap-path-prefix={}=/src",
        sandbox.path("").display()
    ));
    assert!(
        rustc
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    let steering = "--set never=['app::outer']";
    assert_says(
        &sandbox.run(&format!("{SHIP} {steering}"), 0),
        "with names and DWARF",
    );
    let stripped = sandbox.optimized(&format!("{steering} --set names=strip --set debug=strip"));
    assert!(sandbox.read("out.wasm").starts_with(&stripped));

    for trace in [on_node(&sandbox, 0), on_wasmtime(&sandbox, 0)] {
        let (text, _) = symbolize(&sandbox, "debug.wasm", trace, 0);
        let frames = text.lines().filter(|it| it.contains("app.rs"));
        let frames = frames.map(|it| it.split_once("at ").unwrap().1.replace("/src/", ""));
        assert_eq!(
            Vec::from_iter(frames),
            [
                "app::fetch (app.rs:4:14) [inlined]",
                "app::middle (app.rs:7:5) [inlined]",
                "app::outer (app.rs:10:5)",
                "run (app.rs:13:5)",
            ]
        );
    }
}

const RUN_COMPONENT: &str = "
from wasmtime import Store, component
store = Store()
program = component.Component.from_file(store.engine, 'out.wasm')
try: component.Linker(store.engine).instantiate(store, program).get_func(store, 'run')(store, 0)
except Exception as error: print(error)";

#[test]
#[ignore = "needs Python"]
fn a_components_offsets_are_those_of_the_stripped_file() {
    let module = MODULE.trim_start_matches("(module");
    let sandbox = shipped(&format!(
        r#"(component (core module $first {module} (core module $second {module}
          (core instance $i (instantiate $second))
          (func (export "run") (param "x" u32) (result u32) (canon lift (core func $i "run"))))"#
    ));
    let mut python = Command::new("python3");
    python
        .args(["-c", RUN_COMPONENT])
        .current_dir(sandbox.path(""));
    let (text, _) = symbolize(
        &sandbox,
        "debug.wasm --module out.wasm",
        python.output().unwrap().stdout,
        0,
    );
    assert_says(&text, "0: at app::share\n    1: at middle\n    2: at run\n");
}
