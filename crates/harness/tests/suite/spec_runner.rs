//! The spec runner passes true assertions and fails false ones, on both engines.

use std::fs;

use inline_opt_harness::spec::{Args, run};

const MODULE: &str = r#"(module
  (tag $error)
  (func (export "divide") (param i32) (result i32) (i32.div_u (i32.const 8) (local.get 0)))
  (func (export "zero") (result f32) (f32.const -0))
  (func (export "throw") (throw $error)))"#;

fn passes(folder: &str, assertion: &str) -> bool {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(folder);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("test.wast"), format!("{MODULE}\n{assertion}")).unwrap();
    let args = Args {
        folder: root.path().to_owned(),
        filter: Vec::new(),
        lowered: false,
        jobs: Some(1),
        out: root.path().join("out"),
    };
    run(&args).is_ok()
}

#[test]
#[ignore = "needs Node and wabt"]
fn true_assertions_pass() {
    let assertions = r#"
        (assert_return (invoke "divide" (i32.const 2)) (i32.const 4))
        (assert_return (invoke "zero") (f32.const -0))
        (assert_trap (invoke "divide" (i32.const 0)) "integer divide by zero")
        (assert_exception (invoke "throw"))
        (assert_invalid (module (func (result i32))) "type mismatch")"#;
    assert!(passes("core", assertions));
    assert!(passes("legacy", assertions));
}

#[test]
#[ignore = "needs Node and wabt"]
fn false_assertions_fail() {
    for assertion in [
        r#"(assert_return (invoke "divide" (i32.const 2)) (i32.const 5))"#,
        r#"(assert_return (invoke "zero") (f32.const 0))"#,
        r#"(assert_trap (invoke "divide" (i32.const 1)) "integer divide by zero")"#,
        r#"(assert_trap (invoke "divide" (i32.const 0)) "unreachable")"#,
        r#"(assert_exception (invoke "divide" (i32.const 0)))"#,
        r#"(assert_invalid (module (func)) "type mismatch")"#,
    ] {
        assert!(!passes("core", assertion), "{assertion}");
        assert!(!passes("legacy", assertion), "{assertion}");
    }
}
