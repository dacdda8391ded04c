//! What callers of wasm-opt rely on to get a module past a host.

use crate::hosts::SIGN_EXTENSION;
use crate::modules::{self, MEDIUM};
use crate::sandbox::{Sandbox, assert_says};

const STAND_IN: &str = "wasm-opt in.wasm -o out.wasm";

#[test]
fn disabling_a_feature_checks_the_input() {
    let sandbox = Sandbox::with(SIGN_EXTENSION);
    for flags in [
        "-mvp",
        "-Oz --disable-sign-ext",
        "--enable-sign-ext -mvp -O",
    ] {
        let stderr = sandbox.run(&format!("{STAND_IN} {flags}"), 1);
        assert_says(&stderr, "uses `sign-extension`");
        assert_eq!(sandbox.file_names(), ["in.wasm"]);
    }
    for flags in [
        "-mvp --enable-sign-ext -O",
        "-mvp -all",
        "--disable-simd -O --emit-target-features --outlining --optimize-for-js",
    ] {
        sandbox.run(&format!("{STAND_IN} {flags}"), 0);
        assert_eq!(sandbox.execute("out.wasm"), "-56");
    }
}

#[test]
fn each_lowering_flag_lowers_its_feature_alone() {
    let sandbox = Sandbox::with(
        r#"(module (memory 1) (func (export "run") (param i32) (result i32)
          (memory.fill (i32.const 0) (i32.const 200) (local.get 0))
          (i32.add (i32.extend8_s (i32.load (i32.const 4)))
            (i32.trunc_sat_f32_s (f32.sqrt (f32.convert_i32_s (local.get 0)))))))"#,
    );
    let passes = [
        ("--signext-lowering", "sign-extension"),
        ("--llvm-nontrapping-fptoint-lowering", "saturating"),
        ("--llvm-memory-copy-fill-lowering", "bulk-memory-opt"),
    ];
    for (flag, lowered) in passes {
        sandbox.run(&format!("{STAND_IN} {flag}"), 0);
        assert_eq!(sandbox.execute("out.wasm"), "-52");
        let left = sandbox.run("check out.wasm --set host=mvp", 1);
        for (_, feature) in passes {
            assert_eq!(
                left.contains(&format!("uses `{feature}")),
                feature != lowered,
                "{left}"
            );
        }
    }
    let all = passes.map(|it| it.0).join(" ");
    sandbox.run(&format!("{STAND_IN} -mvp {all} -Oz"), 0);
    sandbox.run("check out.wasm --set host=mvp", 0);
}

#[test]
fn with_no_level_a_padded_call_indirect_is_shortened() {
    // Only `call_indirect`'s bytes matter: the four `nop`s make room for the padding.
    let module = |custom: &str| {
        let text = format!(
            r#"(module (table funcref (elem $same)) {custom}
              (func $same (param i32) (result i32) (local.get 0))
              (func (export "run") (param i32) (result i32)
                local.get 0 i32.const 0 call_indirect (type 0) nop nop nop nop))"#
        );
        let mut wasm = wat::parse_str(text).unwrap();
        let call = wasm
            .windows(4)
            .position(|it| it == [0x11, 0, 0, 1])
            .unwrap();
        wasm[call + 2..][..5].copy_from_slice(&[0x80, 0x80, 0x80, 0x80, 0]);
        wasm
    };
    let sandbox = Sandbox::new();
    // Debug information holds offsets, so with it nothing moves.
    for (custom, saved) in [("", 4), (r#"(@custom ".debug_str" "")"#, 0)] {
        let input = module(custom);
        sandbox.write("in.wasm", &input);
        sandbox.run("check in.wasm --set host=mvp", 1);
        sandbox.run(&format!("{STAND_IN} -g -mvp"), 0);
        sandbox.run("check out.wasm --set host=mvp", 0);
        assert_eq!(sandbox.read("out.wasm").len(), input.len() - saved);
        assert_eq!(sandbox.execute("out.wasm"), "20");
    }
}

#[test]
fn zero_filled_memory_packs_an_imported_memory() {
    let zeroes = r"\00".repeat(1000);
    let sandbox = Sandbox::with(&format!(
        r#"(module (import "env" "memory" (memory 1)) (data (i32.const 8) "a{zeroes}b"))"#
    ));
    sandbox.run(&format!("{STAND_IN} -Oz --zero-filled-memory"), 0);
    let expected = sandbox.optimized("--preset size --set zero-filled-memory=true");
    assert!(expected.len() < 100 && sandbox.read("out.wasm") == expected);
}

#[test]
fn no_level_makes_a_module_larger() {
    let helper = modules::function(r#"$helper (export "helper")"#, MEDIUM);
    let sandbox = Sandbox::with(&format!(
        r#"(module {helper} (func (export "run") (param i32) (result i32)
          (loop (br_if 0 (local.tee 0 (call $helper (call $helper (local.get 0))))))
          (local.get 0)))"#
    ));
    let before = sandbox.read("in.wasm").len();
    assert!(sandbox.optimized("--preset speed").len() > before);
    for level in ["-O1", "-O2", "-O3", "-O4", "-Oz"] {
        sandbox.run(&format!("{STAND_IN} -g {level}"), 0);
        assert!(sandbox.read("out.wasm").len() <= before, "{level}");
    }
}

#[test]
fn cargo_is_needed_only_for_a_manifest_with_settings() {
    let sandbox = Sandbox::new();
    let succeeds_without_cargo = |manifest: &str| {
        sandbox.write("Cargo.toml", manifest);
        let mut command = sandbox.command(&format!("{STAND_IN} -O"));
        command.env("PATH", "").env_remove("CARGO");
        command.output().unwrap().status.success()
    };
    assert!(succeeds_without_cargo("[package]\nname = 'inline'"));
    assert!(!succeeds_without_cargo(
        "[package]\nname = 'a'\nmetadata.inline.preset = 'size'"
    ));
}

#[test]
#[ignore = "needs clang"]
fn clang_finds_the_stand_in() {
    let sandbox = Sandbox::new();
    sandbox.run("wasm-opt --install bin", 0);
    sandbox.write("inline.toml", "host = 'mvp'");
    sandbox.write(
        "run.c",
        r#"__attribute__((export_name("run"))) int run(int x) { return x * 2.5f; }"#,
    );
    let path = std::env::var_os("PATH").unwrap();
    let folders = [sandbox.path("bin")]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let path = std::env::join_paths(folders).unwrap();
    for (flag, status) in [("--no-wasm-opt", 1), ("--wasm-opt", 0)] {
        let mut clang = std::process::Command::new("clang");
        clang.args("--target=wasm32 -O2 -nostdlib -Wl,--no-entry run.c -o out.wasm".split(' '));
        let output = clang
            .arg(flag)
            .current_dir(sandbox.path(""))
            .env("PATH", &path)
            .output();
        let output = output.expect("this test needs `clang` on the PATH");
        assert!(output.status.success(), "{output:?}");
        sandbox.run("check out.wasm --set host=mvp", status);
        assert_eq!(sandbox.execute("out.wasm"), "50");
    }
}
