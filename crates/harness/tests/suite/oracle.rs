//! The oracle catches deliberately wrong outputs, and allows the promised liberties.

use inline_opt_config::UnusedImports;
use inline_opt_harness::FailureKind::{self, AddedFeature, Behaviour, Interface, InvalidOutput};
use inline_opt_harness::oracle::{Budget, Call, Oracle};

/// Compares `module` with a copy that has `wrong` in place of `right`.
fn verdict(oracle: &mut Oracle, module: &str, right: &str, wrong: &str) -> Option<FailureKind> {
    assert!(module.contains(right), "{right}");
    let input = wat::parse_str(module).unwrap();
    let output = wat::parse_str(module.replacen(right, wrong, 1)).unwrap();
    let calls = ["run 3", "run 0", "run 1"].map(Call::parse);
    let baseline = oracle.baseline(&input, &calls, Budget::Tight).unwrap();
    oracle
        .compare(&baseline, &input, UnusedImports::Keep)
        .unwrap();
    let result = oracle.compare(&baseline, &output, UnusedImports::Keep);
    result.err().map(|failure| failure.kind)
}

const BUSY: &str = r#"(module
  (import "host" "log" (func $log (param i32))) (import "host" "idle" (func))
  (memory (export "memory") 1) (global $seen (export "seen") (mut f64) (f64.const 1))
  (table (export "table") 2 funcref) (elem (i32.const 0) $first $second)
  (tag $error (export "error") (param i32))
  (func $first (result i32) i32.const 61) (func $second (result i32) i32.const 61)
  (func (export "run") (param $n i32) (result i32)
    (call $log (i32.const 11)) (call $log (i32.const 12))
    (i32.store (i32.const 8) (local.get $n)) (call $log (i32.const 13))
    (i32.store (i32.const 65532) (i32.const 21))
    (global.set $seen (f64.const 0))
    (if (i32.eq (local.get $n) (i32.const 1)) (then (throw $error (i32.const 31))))
    (drop (i32.div_u (i32.const 1) (local.get $n)))
    (i32.const 41))
  (;more;))"#;

const MISTAKES: [(&str, &str, FailureKind); 17] = [
    ("(i32.const 41)", "(i32.const 42)", Behaviour),
    ("(i32.const 41)", "(i64.const 41)", InvalidOutput),
    ("(i32.const 11)", "(i32.const 10)", Behaviour),
    ("(call $log (i32.const 12))", "", Behaviour),
    (
        "11)) (call $log (i32.const 12",
        "12)) (call $log (i32.const 11",
        Behaviour,
    ),
    (
        "(i32.store (i32.const 8) (local.get $n)) (call $log (i32.const 13))",
        "(call $log (i32.const 13)) (i32.store (i32.const 8) (local.get $n))",
        Behaviour,
    ),
    ("(i32.const 21)", "(i32.const 22)", Behaviour),
    ("(f64.const 0)", "(f64.const -0)", Behaviour),
    ("(i32.const 31)", "(i32.const 32)", Behaviour),
    ("i32.div_u", "i32.add", Behaviour),
    (
        "(drop (i32.div_u",
        "(if (i32.eqz (local.get $n)) (then unreachable)) (drop (i32.div_u",
        Behaviour,
    ),
    ("$first $second", "$first $first", Behaviour),
    ("(i32.const 41)", "(call 4 (local.get $n))", Behaviour),
    ("(export \"seen\")", "", Interface),
    ("\"idle\" (func)", "\"idle\" (func (param i32))", Interface),
    ("(export \"memory\") 1", "(export \"memory\") 2", Interface),
    (
        "(i32.const 41)",
        "(i32.extend8_s (i32.const 41))",
        AddedFeature,
    ),
];

#[track_caller]
fn check_mistakes(module: &str) {
    let mut oracle = Oracle::default();
    for (right, wrong, kind) in MISTAKES {
        assert_eq!(
            verdict(&mut oracle, module, right, wrong),
            Some(kind),
            "{right} => {wrong}"
        );
    }
    let folded = "(i32.add (i32.const 40) (i32.const 1))";
    assert_eq!(verdict(&mut oracle, module, "(i32.const 41)", folded), None);
}

#[test]
fn catches_mistakes_on_wasmtime() {
    check_mistakes(BUSY);
}

#[test]
#[ignore = "needs Node"]
fn catches_mistakes_on_node() {
    check_mistakes(&BUSY.replace("(;more;)", "(func try catch_all end)"));
}

#[test]
fn calls_functions_that_only_a_table_exposes() {
    let verdict = verdict(&mut Oracle::default(), BUSY, "i32.const 61", "i32.const 62");
    assert_eq!(verdict, Some(Behaviour));
}

#[test]
fn catches_an_output_that_never_ends() {
    let verdict = verdict(
        &mut Oracle::default(),
        BUSY,
        "(i32.const 41)",
        "(loop (br 0)) unreachable",
    );
    assert_eq!(verdict, Some(Behaviour));
}

#[test]
fn catches_reordered_imports() {
    let (log, idle) = (
        r#"(import "host" "log" (func $log (param i32)))"#,
        r#"(import "host" "idle" (func))"#,
    );
    let verdict = verdict(
        &mut Oracle::default(),
        BUSY,
        &format!("{log} {idle}"),
        &format!("{idle} {log}"),
    );
    assert_eq!(verdict, Some(Interface));
}

#[test]
fn catches_each_added_feature() {
    let module = r#"(module (memory 1) (func (export "run") (param i32)) (;more;))"#;
    for addition in [
        "(func (result i32 i32) unreachable)",
        "(func unreachable memory.fill)",
        "(func unreachable i32.trunc_sat_f32_s drop)",
        "(func (local externref))",
        "(func (local v128))",
        "(func $self return_call $self)",
        "(func atomic.fence)",
        "(memory 1)",
        "(tag)",
        "(type (struct))",
        "(elem declare func 0)",
        "(global i32 (i32.add (i32.const 1) (i32.const 1)))",
    ] {
        let verdict = verdict(&mut Oracle::default(), module, "(;more;)", addition);
        assert_eq!(verdict, Some(AddedFeature), "{addition}");
    }
}

#[test]
fn allows_another_payload_only_in_a_quiet_nan() {
    let module = r#"(module (func (export "run") (param i32) (result f32) f32.const nan))"#;
    let mut oracle = Oracle::default();
    assert_eq!(verdict(&mut oracle, module, "nan", "-nan:0x400001"), None);
    assert_eq!(
        verdict(&mut oracle, module, "nan", "nan:0x1"),
        Some(Behaviour)
    );
}

#[test]
fn allows_an_output_to_need_less_stack() {
    let module = r#"(module (func $run (export "run") (param i32) (call $run (local.get 0))))"#;
    assert_eq!(
        verdict(
            &mut Oracle::default(),
            module,
            "(call $run (local.get 0))",
            ""
        ),
        None
    );
}
