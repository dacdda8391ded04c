//! `inline-opt verify` and `--verify`. Each wrong module is one edit away from a right one.

use crate::sandbox::{PRESETS, Sandbox, assert_says};

/// Verifies `module` against itself with `edits` made, and returns the status and all that is said.
#[track_caller]
pub fn verify(module: &str, edits: &[(&str, &str)], flags: &str) -> (i32, String) {
    let sandbox = Sandbox::with(module);
    let edited = edits.iter().fold(module.to_owned(), |text, (old, new)| {
        assert_says(&text, old);
        text.replace(old, new)
    });
    sandbox.write("out.wat", edited);
    let mut command = sandbox.command(&format!("verify in.wasm out.wat {flags}"));
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), said)
}

#[track_caller]
pub fn check(module: &str, edits: &[(&str, &str)], status: i32, words: &str) {
    let (found, said) = verify(module, edits, "--calls 40 --fuel 100000");
    assert_eq!(found, status, "{edits:?}: {said}");
    assert_says(&said, words);
    assert_eq!(said.contains("no difference"), status == 0, "{said}");
}

const MODULE: &str = r#"(module
  (import "host" "log" (func $log (param i32) (result i32)))
  (import "host" "idle" (func))
  (memory (export "memory") 1)
  (global $calls (export "calls") (mut i32) (i32.const 0))
  (global $hidden (mut i32) (i32.const 0))
  (table (export "table") 1 funcref) (elem (i32.const 0) $in_table)
  (data (i32.const 64) "abc")
  (func $in_table (result i32) (i32.const 21))
  (func $start (global.set $hidden (i32.const 9))) (start $start)
  (func (export "scale") (param i32) (result i32) (i32.mul (local.get 0) (i32.const 77)))
  (func (export "store") (param i32) (i32.store (i32.const 16) (local.get 0)))
  (func (export "divide") (param i32) (drop (i32.div_u (i32.const 1) (local.get 0))))
  (func (export "count") (global.set $calls (i32.add (global.get $calls) (i32.const 1))))
  (func (export "keep") (param i32) (global.set $hidden (local.get 0)))
  (func (export "kept") (result i32) (global.get $hidden))
  (func (export "rare") (param i32) (result i32)
    (if (result i32) (i32.eq (local.get 0) (i32.const 123456)) (then (i32.const 31)) (else (i32.const 0))))
  (func (export "tell") (param i32)
    (i32.store8 (i32.const 32) (i32.const 1)) (drop (call $log (local.get 0))) (i32.store8 (i32.const 32) (i32.const 0))))"#;

#[test]
fn each_wrong_module_is_caught_with_its_call() {
    #[rustfmt::skip]
    let faults = [
        ("const 77", "const 78", "in scale("),
        ("(i32.store (i32.const 16) (local.get 0))", "", "memory[0x10] differs"),
        ("(drop (i32.div_u (i32.const 1) (local.get 0)))", "", "before: trap integer divide by zero"),
        ("$calls) (i32.const 1)", "$calls) (i32.const 2)", "in count(), calls differs"),
        ("(global.set $hidden (local.get 0))", "", "earlier calls: "),
        ("(start $start)", "", "in kept()"),
        ("const 31", "const 32", "in rare(123456)"),
        ("const 21", "const 22", "in table[0]()"),
        ("\"abc\"", "\"abd\"", "on starting, memory[0x40] differs"),
        ("$log (local.get 0)", "$log (i32.const 0)", "import call 1 differs"),
        ("(drop (call $log (local.get 0)))", "", "after:  none"),
        ("(i32.store8 (i32.const 32) (i32.const 1))", "", "during import call 1, to host.log, memory"),
        ("(export \"kept\")", "", "export 8 differs"),
        ("\"idle\" (func)", "\"idle\" (func (param i32))", "import 1 differs"),
    ];
    for (old, new, words) in faults {
        let (status, said) = verify(MODULE, &[(old, new)], "");
        assert_eq!(status, 1, "{old}: {said}");
        assert_says(&said, words);
    }
}

#[test]
fn the_optimizers_output_passes_with_all_code_reached() {
    let sandbox = Sandbox::with(MODULE);
    for preset in PRESETS {
        let said = sandbox.run(
            &format!("in.wasm -o out.wasm --verify --preset {preset}"),
            0,
        );
        assert_says(&said, "in.wasm and its output: no difference found");
        assert_says(&said, "code reached: 100.0%, in 10 of 10 functions");
        assert_eq!(
            sandbox.read("out.wasm"),
            sandbox.optimized(&format!("--preset {preset}"))
        );
    }
    let flags = "--verify --quiet --set unused-imports=remove";
    assert_eq!(sandbox.run(&format!("in.wasm -o out.wasm {flags}"), 0), "");
    assert_says(&sandbox.run("verify in.wasm out.wasm", 1), "host.idle");
    sandbox.stdout("verify in.wasm out.wasm --allow-removed-imports");
}

#[test]
fn code_that_no_call_finishes_is_not_counted() {
    let module = r#"(module (func $dead) (func (export "spin") (loop (br 0)))
      (func $deep (export "deep") (call $deep)) (func (export "fine")))"#;
    check(module, &[], 3, "in 1 of 4 functions");
    check(module, &[], 3, "ran out of fuel, stack or heap: 80");
    check(module, &[], 3, "more calls were inconclusive than compared");
    let as_many_end = module.replace("(func $dead)", "(func (export \"also\"))");
    check(&as_many_end, &[], 0, "calls compared: 80");
    let nothing_ends = module.replace("(func (export \"fine\"))", "");
    check(&nothing_ends, &[], 3, "no call could be compared");
}

#[test]
fn reaching_less_than_asked_is_inconclusive() {
    let half = r#"(module (func nop) (func (export "run") nop))"#;
    assert_eq!(verify(half, &[], "--min-reach 50").0, 0);
    let (status, said) = verify(half, &[], "--min-reach 50.1");
    assert_eq!(status, 3);
    assert_says(&said, "50.0% of the code was reached, and 50.1% must be");
    for wrong in ["101", "-1", "NaN", "most"] {
        assert_eq!(verify(half, &[], &format!("--min-reach {wrong}")).0, 2);
    }
    let sandbox = Sandbox::with(half);
    assert_says(
        &sandbox.run("in.wasm -o out.wasm --min-reach 60", 2),
        "--verify",
    );
    sandbox.run("in.wasm -o out.wasm --verify --min-reach 60", 3);
    assert_eq!(sandbox.read("out.wasm"), sandbox.optimized(""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_address_space_is_borne_or_named() {
    let capped = |kilobytes: &str, before: &str, after: &str| {
        let sandbox = Sandbox::with(before);
        sandbox.write("out.wat", after);
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            "ulimit -v $1 && exec \"$0\" verify in.wasm out.wat --calls 5",
        ]);
        shell
            .arg(env!("CARGO_BIN_EXE_inline-opt"))
            .arg(kilobytes)
            .current_dir(sandbox.path(""));
        let output = shell.output().unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    assert_eq!(capped("2000000", MODULE, MODULE), (Some(0), String::new()));
    assert_eq!(
        capped("2000000", MODULE, &MODULE.replace("const 77", "const 78")).0,
        Some(1)
    );
    let large = r#"(module (memory 60000) (func (export "run")))"#;
    for (kilobytes, module) in [("2000000", large), ("200000", MODULE)] {
        let (status, said) = capped(kilobytes, module, module);
        assert_eq!(status, Some(3), "{said}");
        assert_says(&said, "the address space is capped");
    }
}

#[test]
fn running_out_only_after_is_inconclusive() {
    let module = r#"(module (func (export "run") nop))"#;
    let words = "only the optimized module runs out of fuel in run()";
    check(module, &[("nop", "(loop (br 0))")], 3, words);
}

#[test]
fn a_long_call_gets_more_fuel() {
    let module = r#"(module (func (export "run") (result i32) (local i32)
      (loop (br_if 0 (i32.ne (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 5000000))))
      (i32.const 7)))"#;
    let (status, said) = verify(module, &[("const 7", "const 8")], "");
    assert_eq!(status, 1, "{said}");
}

#[test]
fn what_cannot_run_is_never_a_success() {
    const LEGACY: &str =
        r#"(module (func (export "run") (result i32) try nop catch_all end i32.const 1))"#;
    check(LEGACY, &[], 3, "legacy exceptions");
    check(LEGACY, &[("\"run\"", "\"walk\"")], 1, "export 0 differs");
    let start_traps = r#"(module (func $start unreachable) (start $start) (func (export "run")))"#;
    check(start_traps, &[], 3, "its start ends in: trap");
    let waits = r#"(module (memory 1 1 shared) (func (export "run") (result i32)
      (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))"#;
    check(waits, &[], 3, "no call could be compared");

    let sandbox = Sandbox::with(LEGACY);
    assert_says(
        &sandbox.run("in.wasm -o out.wasm --verify", 3),
        "not verified",
    );
    assert_eq!(sandbox.read("out.wasm"), sandbox.optimized(""));
}

#[test]
fn a_bad_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.wasm", &sandbox.read("in.wasm")[..20]);
    sandbox.write("page.wasm", "<html>");
    for name in ["bad.wasm", "page.wasm"] {
        for files in [format!("in.wasm {name}"), format!("{name} in.wasm")] {
            let said = sandbox.run(&format!("verify {files}"), 1);
            assert_says(&said, &format!("error: {name}: the module is invalid"));
        }
    }
}

#[test]
fn control_codes_in_a_name_are_spelt_out() {
    let module = r#"(module (func (export "\1b[2J\n") (result i32) i32.const 1))"#;
    let (_, said) = verify(module, &[("const 1", "const 2")], "");
    crate::modules::assert_no_control_codes(&said);
}

#[test]
fn a_component_is_verified_module_by_module() {
    let component = format!(
        "(component (core module) (component (core module {})) (type u8))",
        &MODULE["(module".len()..MODULE.len() - 1]
    );
    check(&component, &[], 0, "of 10 functions");
    check(
        &component,
        &[("const 77", "const 78")],
        1,
        "in core module 1, in scale(",
    );
    check(
        &component,
        &[("type u8", "type u16")],
        1,
        "outside their core modules",
    );
}
