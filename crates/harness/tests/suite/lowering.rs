//! Lowered modules are WebAssembly 1.0, and behave as their inputs do.

use wasmparser::{Validator, WasmFeatures};

use crate::{check, optimize};

/// Runs `calls` before and after, under every preset.
#[track_caller]
fn check_lowered(calls: &str, module: &str) {
    let calls: String = (calls.lines().map(str::trim))
        .map(|call| format!(";;! call {call}\n"))
        .collect();
    check(&format!(";;! with features = [\"mvp\"]\n{calls}{module}"));
    let is_mvp = |wasm: &[u8]| {
        let mut validator = Validator::new_with_features(WasmFeatures::MVP);
        validator.validate_all(wasm).is_ok()
    };
    let input = wat::parse_str(module).unwrap();
    assert!(!is_mvp(&input));
    assert!(is_mvp(&optimize(&input, "speed; host = 'mvp'").wasm));
}

#[test]
fn sign_extensions() {
    check_lowered(
        "narrow 0x18080 -> -32768
         narrow 0x7f7f
         shifted 0x80 -> -128
         wide 0x180008080
         wide 0x7fff7f7f",
        r#"(module
          (func (export "narrow") (param i32) (result i32)
            (i32.add (i32.extend16_s (local.get 0)) (i32.extend8_s (local.get 0))))
          (func (export "shifted") (param i32) (result i32)
            (i32.shr_s (i32.shl (local.get 0) (i32.const 24)) (i32.const 24)))
          (func (export "wide") (param i64) (result i64)
            (i64.xor (i64.extend8_s (local.get 0))
              (i64.mul (i64.extend16_s (local.get 0)) (i64.extend32_s (local.get 0))))))"#,
    );
}

#[test]
fn saturating_conversions_at_their_bounds() {
    let (mut functions, mut calls) = (String::new(), Vec::new());
    for (int, bits) in [("i32", 32), ("i64", 64)] {
        for (float, sign) in [("f32", "s"), ("f32", "u"), ("f64", "s"), ("f64", "u")] {
            let name = format!("{int}.trunc_sat_{float}_{sign}");
            functions += &format!(
                r#"(func (export "{name}") (param {float}) (result {int}) ({name} (local.get 0)))"#
            );
            let (half, whole) = (2f64.powi(bits - 1), 2f64.powi(bits));
            for value in [f64::NAN, f64::INFINITY, 0.0, 1.0, 7.9, half, whole] {
                for value in [value, -value] {
                    let bits = match float {
                        "f32" => (value as f32).to_bits().into(),
                        _ => value.to_bits(),
                    };
                    let near = [bits.saturating_sub(1), bits, bits + 1];
                    calls.extend(near.map(|bits| format!("{name} bits:{bits:#x}")));
                }
            }
        }
    }
    check_lowered(&calls.join("\n"), &format!("(module {functions})"));
}

#[test]
fn copies_and_fills_overlap_and_trap_before_they_write() {
    let mut calls = Vec::new();
    for length in [0, 1, 7, 8, 9, 27] {
        for (target, source) in [
            (3, 0),
            (0, 3),
            (20, 11),
            (5, 14),
            (2, 2),
            (65_520, 1),
            (1, 65_520),
        ] {
            calls.push(format!("copy {target} {source} {length}"));
        }
        calls.push(format!("fill 40 0x1{length:02} {length}"));
        calls.push(format!("fill 65528 {length} {length}"));
    }
    let edges = "copy 65536 65536 0 -> nothing
        copy 65537 0 0 -> trap out of bounds
        copy 0 65537 0 -> trap out of bounds
        copy 8 0 -4 -> trap out of bounds
        copy -1 0 1 -> trap out of bounds
        fill 0 1 0 -> nothing
        fill 65536 1 0 -> nothing
        fill 65537 1 0 -> trap out of bounds
        fill 16 1 -8 -> trap out of bounds
        fill 0 9 65537 -> trap out of bounds";
    check_lowered(
        &format!("{}\n{edges}", calls.join("\n")),
        r#"(module (memory (export "memory") 1)
          (data (i32.const 0) "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOP")
          (func (export "copy") (param i32 i32 i32)
            (memory.copy (local.get 0) (local.get 1) (local.get 2)))
          (func (export "fill") (param i32 i32 i32)
            (memory.fill (local.get 0) (local.get 1) (local.get 2))))"#,
    );
}

#[test]
fn several_results_through_recursion_and_a_table() {
    check_lowered(
        "fibonacci 10 -> 144
         pair 0 5 -> -1
         pair 1 5 -> trap
         single 1 5 -> 5
         single 0 5 -> trap",
        r#"(module
          (type $pair (func (param i32) (result i32 i32)))
          (type $single (func (param i32) (result i32)))
          (table funcref (elem $next $same))
          (func $next (type $pair) (local.get 0) (i32.add (local.get 0) (i32.const 1)))
          (func $same (type $single) (local.get 0))
          (func $step (param i32) (result i64 i64 f32) (local i64 i64)
            (if (result i64 i64 f32) (local.get 0)
              (then
                (call $step (i32.sub (local.get 0) (i32.const 1)))
                (drop) (local.set 2) (local.set 1)
                (local.get 2) (i64.add (local.get 1) (local.get 2)) (f32.convert_i32_u (local.get 0)))
              (else (i64.const 0) (i64.const 1) (f32.const 0))))
          (func (export "fibonacci") (param i32) (result i64)
            (call $step (local.get 0)) (drop) (i64.add))
          (func (export "pair") (param i32 i32) (result i32)
            (i32.sub (call_indirect (type $pair) (local.get 1) (local.get 0))))
          (func (export "single") (param i32 i32) (result i32)
            (call_indirect (type $single) (local.get 1) (local.get 0))))"#,
    );
}

#[test]
fn what_cannot_be_lowered_is_named_with_its_function_and_flag() {
    for (item, words) in [
        (
            "(func $f (export \"g\") (param i32) (result i32) (i8x16.bitmask (i8x16.splat (local.get 0))))",
            "function `f` uses `simd`, which the host `mvp` refuses; it likely comes from `-C target-feature=+simd128`",
        ),
        (
            "(func $f (export \"g\") (result i32 i32) (i32.const 1) (i32.const 2))",
            "function `f` uses `multi-value`",
        ),
        (
            "(table (export \"t\") funcref (elem $f)) (func $f (result i32 i32) (i32.const 1) (i32.const 2))",
            "uses `multi-value`",
        ),
        (
            "(import \"m\" \"pair\" (func $pair (result i32 i32)))
             (func $f (param i32) (result i32 i32)
               (if (local.get 0) (then (drop (i32.add (call $f (i32.const 0)))))) (return_call $pair))
             (func (export \"g\") (param i32) (result i32) (i32.add (call $f (local.get 0))))",
            "function `pair` uses `multi-value`",
        ),
        (
            "(type $t (func (result i32 i32))) (table 1 (ref $t) (ref.func $f))
             (func $f (type $t) (i32.const 1) (i32.const 2))
             (func (export \"g\") (param i32) (result i32) (i32.add (call_indirect (type $t) (local.get 0))))",
            "uses `multi-value`",
        ),
        (
            "(global (export \"g\") (mut i32) (i32.const 0))",
            "the module uses `mutable-global`",
        ),
    ] {
        check(&format!(
            ";;! with host = \"mvp\"\n;;! with names = \"strip\"\n;;! refused {words}\n(module {item})"
        ));
    }
}

#[test]
fn target_features_lists_only_what_is_allowed() {
    let module = r#"(module (@custom "target_features" "\02+\08sign-ext+\0amultivalue"))"#;
    let input = wat::parse_str(module).unwrap();
    let output = optimize(&input, "size; features = ['multi-value']").wasm;
    assert!(output.ends_with(b"target_features\x01+\x0amultivalue"));
}
