//! Functions that are alike are written next to each other.

use wasmparser::{Parser, Payload};

use crate::{check, optimize};

const FAMILIES: u64 = 4;

/// The functions of a family share their constants, and differ in length. The input interleaves them.
fn module(steps: u64) -> String {
    let function = |id: u64| {
        let step = |index: u64| {
            let constant = (id % FAMILIES * 1000 + index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            format!(
                "i64.const {} i64.{} ",
                constant | 1,
                ["mul", "xor"][index as usize % 2]
            )
        };
        let body: String = (0..steps + id).map(step).collect();
        format!(r#"(func (export "f{id}") (param i64) (result i64) local.get 0 {body})"#)
    };
    format!(
        "(module {})",
        (0..3 * FAMILIES).map(function).collect::<String>()
    )
}

/// The id of the function at each index of the output.
fn order(module: &str) -> Vec<u64> {
    check(&format!(
        ";;! call f0 3\n;;! call f6 3\n;;! call f11 3\n{module}"
    ));
    let wasm = optimize(&wat::parse_str(module).unwrap(), "size").wasm;
    let mut ids = vec![0; 3 * FAMILIES as usize];
    for payload in Parser::new(0).parse_all(&wasm) {
        if let Payload::ExportSection(exports) = payload.unwrap() {
            for export in exports.into_iter().map(Result::unwrap) {
                ids[export.index as usize] = export.name[1..].parse().unwrap();
            }
        }
    }
    ids
}

#[test]
fn each_family_stands_together() {
    let order = order(&module(60));
    let families = order.chunk_by(|a, b| a % FAMILIES == b % FAMILIES);
    assert_eq!(families.count() as u64, FAMILIES, "{order:?}");
}

#[test]
fn a_small_module_keeps_its_order() {
    assert!(order(&module(4)).is_sorted());
}
