//! The names of locals follow their values.

use wasmparser::{KnownCustom, Name};

use super::custom_sections;
use crate::optimize;

fn local_names(wasm: &[u8]) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    for section in custom_sections(wasm) {
        let KnownCustom::Name(subsections) = section.as_known() else {
            continue;
        };
        for subsection in subsections {
            if let Name::Local(functions) = subsection.unwrap() {
                let names = functions.into_iter().flat_map(|it| it.unwrap().names);
                found.extend(
                    names
                        .map(Result::unwrap)
                        .map(|it| (it.index, it.name.to_owned())),
                );
            }
        }
    }
    found
}

#[test]
fn through_renumbering_inlining_and_reuse() {
    let wasm = wat::parse_str(
        r#"(module
          (import "host" "int" (func $int (result i32))) (import "host" "float" (func $float (result f64)))
          (import "host" "log" (func $log (param i32 i32 f64 f64)))
          (func $step (param $by i32) (local $inner f64)
            (local.set $inner (call $float))
            (call $log (local.get $by) (local.get $by) (local.get $inner) (local.get $inner)))
          (func (export "run") (param $kept i32) (local $unused i64) (local $first i32) (local $second i32)
            (local.set $first (call $int))
            (call $step (local.get $first))
            (local.set $second (call $int))
            (call $log (local.get $second) (local.get $second) (f64.const 0) (f64.const 0))
            (call $log (local.get $kept) (local.get $kept) (f64.const 0) (f64.const 0))))"#,
    )
    .unwrap();
    let expected = [(0, "kept"), (1, "first/second"), (2, "inner")];
    let expected = expected.map(|(local, name)| (local, name.to_owned()));
    assert_eq!(local_names(&optimize(&wasm, "size forced").wasm), expected);
    let stripped = optimize(&wasm, "size forced; names = \"strip\"");
    assert_eq!(local_names(&stripped.wasm), []);
}
