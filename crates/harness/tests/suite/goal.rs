//! `goal = "gzip"` and `"brotli"`. Every fixture, and a third of the fuzzer's cases, runs under one too.

use std::io::Read;

use crate::check;
use crate::subject::{Subject, arithmetic};

fn gzip(wasm: &[u8]) -> usize {
    let mut encoder = flate2::read::GzEncoder::new(wasm, flate2::Compression::best());
    encoder.read_to_end(&mut Vec::new()).unwrap()
}

fn brotli(mut wasm: &[u8]) -> usize {
    brotli::BrotliCompress(&mut wasm, &mut std::io::sink(), &Default::default()).unwrap()
}

const HOST: &str = r#"(import "host" "next" (func $next (result i32)))
    (import "host" "put" (func $put (param i32 i32)))"#;

/// Functions that end alike. Each starts with other uses of the same six values, so numbering their
/// locals by frequency would spell each ending differently.
fn near_copies() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut uses = |count| -> String {
        let put = |_| {
            format!(
                "(call $put (local.get {}) (local.get {}))",
                rng.u8(..6),
                rng.u8(..6)
            )
        };
        (0..count).map(put).collect()
    };
    let ending = uses(40);
    let sets: String = (0..6)
        .map(|it| format!("(local.set {it} (call $next))"))
        .collect();
    let function = |id| {
        let start = uses(12);
        format!(
            r#"(func (export "f{id}") (local i32 i32 i32 i32 i32 i32) {sets} {start} {ending})"#
        )
    };
    format!(
        "(module {HOST} {})",
        (0..10).map(function).collect::<String>()
    )
}

#[test]
fn the_same_code_gets_the_same_locals() {
    let mut subject = Subject::new(&near_copies(), &["f0", "f4", "f9"]);
    let plain = subject.optimize("size").wasm;
    for (goal, measure) in [("gzip", gzip as fn(&[u8]) -> usize), ("brotli", brotli)] {
        let aimed = subject.optimize(&format!("size; goal = '{goal}'")).wasm;
        let (before, after) = (measure(&plain), measure(&aimed));
        assert!(after * 10 < before * 8, "{goal}: {before} -> {after}");
    }
}

/// `count` locals of two types, all live at once.
fn crowded(count: u32) -> String {
    let each = |line: fn(u32, u32) -> String| -> String {
        (0..count / 2).map(|it| line(2 * it, 2 * it + 1)).collect()
    };
    format!(
        r#"(module {HOST} (func (export "run") (local {}) {} {} {}))"#,
        each(|_, _| " i32 f32".to_owned()),
        each(|a, b| format!(
            "(local.set {a} (call $next)) (local.set {b} (f32.convert_i32_s (call $next)))"
        )),
        each(|a, b| format!("(call $put (local.get {a}) (i32.reinterpret_f32 (local.get {b})))")),
        each(|a, b| format!("(call $put (i32.reinterpret_f32 (local.get {b})) (local.get {a}))")),
    )
}

#[test]
fn locals_with_long_indices_stay_apart() {
    Subject::new(&crowded(300), &["run"]).optimize("size; goal = 'brotli'");
}

#[test]
fn a_module_that_is_searched_in_parts_is_the_same_on_any_threads() {
    // Long constants make many bytes of few instructions.
    let function = |id: u64| {
        let step = |it: u64| {
            format!(
                "i64.const {} i64.xor i64.clz ",
                i64::MIN + (id * 1000 + it) as i64
            )
        };
        format!(
            r#"(func (export "f{id}") (param i32) (result i32)
              local.get 0 i64.extend_i32_u {} i32.wrap_i64 {})"#,
            (0..260).map(step).collect::<String>(),
            arithmetic(4),
        )
    };
    let module = format!("(module {})", (0..40).map(function).collect::<String>());
    let mut subject = Subject::new(&module, &["f0 1", "f39 2"]);
    let output = subject.optimize("size; goal = 'gzip'");
    assert!(output.report.code_after > 128 << 10);
    let settings = inline_opt_core::Settings::from_toml("preset = 'size'\ngoal = 'gzip'").unwrap();
    let threaded = inline_opt_harness::optimize(&subject.wasm, &settings, 3).unwrap();
    assert!(threaded.wasm == output.wasm);
}

#[test]
fn zeroes_are_stored_unless_they_are_many_or_the_host_has_no_room() {
    let module = |segments: u32, gap: u32| -> String {
        let segment = |it| format!(r#"(data (i32.const {}) "x")"#, it * gap);
        let data: String = (0..segments).map(segment).collect();
        format!(r#"(module (memory (export "m") 2) {data})"#)
    };
    for (segments, gap, keys, left) in [
        (200, 400, "", 1),
        (20, 4000, "", 20),
        (200, 400, "; host = 'wasm4'", 200),
    ] {
        let expectation = format!(";;! under size; goal = 'brotli'{keys}\n;;! count {left} (data");
        check(&format!("{expectation}\n{}", module(segments, gap)));
    }
}

#[test]
fn the_search_keeps_to_the_limits_on_locals() {
    let module = near_copies();
    for limit in ["max-locals = 6", "max-total-locals = 60"] {
        let under = format!(";;! under size; goal = 'gzip'; {limit}");
        check(&format!(
            ";;! call f3\n{under}\n;;! at-most 6 locals\n;;! quiet\n{module}"
        ));
    }
}
