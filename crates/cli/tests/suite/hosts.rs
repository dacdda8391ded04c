//! `inline-opt check`, and optimizing for a host.

use crate::sandbox::{Sandbox, assert_says};

/// `run(20)` is -56.
pub const SIGN_EXTENSION: &str = r#"(module
  (func $narrow (export "run") (param i32) (result i32)
    (i32.extend8_s (i32.mul (local.get 0) (i32.const 10)))))"#;

#[test]
fn check_says_what_does_not_fit_and_optimizing_mends_it() {
    let sandbox = Sandbox::with(SIGN_EXTENSION);
    assert_says(&sandbox.run("check in.wasm", 0), "is valid");
    assert_says(&sandbox.run("check in.wasm --set host=near", 0), "fits");
    let stderr = sandbox.run("check in.wasm --set host=mvp --set max-params=0", 1);
    assert_says(&stderr, "function `narrow` (#0) uses `sign-extension`");
    assert_says(&stderr, "`max-params` allows 0");
    sandbox.run("check in.wasm --set host=mvp --set features=['wasm2']", 0);
    assert_says(&sandbox.run("check in.wasm --set host=neer", 2), "near");

    sandbox.run("in.wasm -o out.wasm --set host=mvp --set max-params=0", 1);
    assert_eq!(sandbox.file_names(), ["in.wasm"]);
    sandbox.run("in.wasm -o out.wasm --set host=mvp", 0);
    sandbox.run("check out.wasm --set host=mvp", 0);
    assert_eq!(sandbox.execute("out.wasm"), "-56");
}

#[test]
fn check_refuses_what_is_no_valid_module() {
    let sandbox = Sandbox::with("(module (func (result i32)))");
    assert_says(&sandbox.run("check in.wasm --set host=mvp", 1), "invalid");
    sandbox.write("in.wasm", b"\0asm\x01\0\0\0\x01");
    assert_says(&sandbox.run("check in.wasm", 1), "truncated");
}
