//! A bad module fails the job with its cause, and the earlier output stays.

use crate::sandbox::{PROGRAM, Sandbox, assert_says};

#[track_caller]
fn check(name: &str, contents: impl AsRef<[u8]>, words: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(name, contents);
    sandbox.write("out.wasm", "earlier");
    let files = sandbox.file_names();
    let stderr = sandbox.run(&format!("{name} -o out.wasm"), 1);
    assert_says(&stderr, &format!("error: {name}: "));
    assert_says(&stderr, words);
    assert_eq!(sandbox.read("out.wasm"), b"earlier");
    assert_eq!(sandbox.file_names(), files);
    stderr
}

fn binary(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

#[test]
fn empty() {
    check("bad.wasm", "", "empty");
    check("bad.wat", "", "empty");
}

#[test]
fn truncated() {
    let wasm = binary(PROGRAM);
    for length in [6, 12, wasm.len() - 1] {
        check("bad.wasm", &wasm[..length], "truncated");
    }
}

#[test]
fn not_wasm() {
    check("bad.wasm", "<!doctype html>", "not a WebAssembly module");
    check(
        "bad.wasm",
        b"\x1f\x8b\x08\0\0\0\0\0\0",
        "not a WebAssembly module",
    );
}

#[test]
fn invalid() {
    let wasm = binary("(module (func (result i32) f32.const 0))");
    check("bad.wasm", wasm, "type mismatch");
}

#[test]
fn object_file() {
    let wasm = binary(r#"(module (@custom "linking" "\02"))"#);
    check("bad.o", wasm, "link it first");
}

#[test]
fn before_wasm_bindgen() {
    let wasm = binary(r#"(module (@custom "__wasm_bindgen_unstable" ""))"#);
    check("bad.wasm", wasm, "run wasm-bindgen");
}

#[test]
fn malformed_text() {
    check("bad.wat", "(module\n  (func i32.nonsense))", "bad.wat:2:");
    check("bad.wat", b"(module \xff)", "utf-8");
}

#[test]
fn control_codes_in_text_are_spelt_out() {
    let stderr = check("bad.wat", "(module \x1b[2J)", r"\u{1b}[2J");
    assert!(!stderr.contains('\x1b'), "{stderr:?}");
}

#[test]
fn control_codes_in_a_name_are_spelt_out() {
    let twice = r#"(module (func (export "\1b[2J\n") (export "\1b[2J\n")))"#;
    let stderr = check("bad.wasm", binary(twice), "duplicate export");
    assert!(!stderr.trim_end().contains(['\x1b', '\n']), "{stderr:?}");
}
