//! A custom section is kept if it still holds, and else dropped with a warning. The sections that
//! cause a refusal are fixtures, as are branch hints; `annotations` has the other rewritten ones.

use inline_opt_core::Optimized;
use wasmparser::{Parser, Payload};

use crate::optimize;

const CONFIGURATIONS: [&str; 4] = ["size", "balanced", "speed", "speed forced"];

/// Optimizing moves every function and instruction of this module.
fn module_with(annotations: &str) -> Vec<u8> {
    let text = format!(
        r#"(module {annotations}
          (func $dead (result i32) i32.const 1)
          (func $double (param i32) (result i32) nop (i32.add (local.get 0) (local.get 0)))
          (func (export "run") (param i32) (result i32) nop (call $double (local.get 0))))"#
    );
    wat::parse_str(text).unwrap()
}

/// Each section's name, or `#` and its id, with its contents.
fn sections(wasm: &[u8]) -> Vec<(String, &[u8])> {
    let payloads = Parser::new(0).parse_all(wasm).map(Result::unwrap);
    let section = |payload| match payload {
        Payload::CustomSection(custom) => Some((custom.name().to_owned(), custom.data())),
        other => other
            .as_section()
            .map(|(id, range)| (format!("#{id}"), &wasm[range])),
    };
    payloads.filter_map(section).collect()
}

fn contents<'a>(wasm: &'a [u8], name: &str) -> Vec<&'a [u8]> {
    let named = sections(wasm)
        .into_iter()
        .filter(|(known, _)| known == name);
    named.map(|(_, contents)| contents).collect()
}

fn warns_of(output: &Optimized, words: &[&str]) -> bool {
    (output.report.warnings.iter()).any(|warning| words.iter().any(|word| warning.contains(word)))
}

#[test]
fn other_sections_are_kept_byte_for_byte() {
    let input = module_with(
        r#"(@custom "notes" (before first) "\00\ff one") (@custom "notes" "two") (@custom "" "")
           (@custom "target_features" "\01+\08sign-ext")
           (@custom "producers" "\01\08language\01\04Rust\00")"#,
    );
    for configuration in CONFIGURATIONS
        .into_iter()
        .chain(["size; names = \"strip\""])
    {
        let output = optimize(&input, configuration);
        for name in ["notes", "", "target_features", "producers"] {
            assert_eq!(
                contents(&output.wasm, name),
                contents(&input, name),
                "{name}"
            );
        }
        assert!(!warns_of(
            &output,
            &["notes", "target_features", "producers"]
        ));
    }
}

#[test]
fn dylink_stays_first() {
    let input = module_with(r#"(@custom "dylink.0" (before first) "\01\04\10\02\00\00")"#);
    for configuration in CONFIGURATIONS {
        assert_eq!(
            sections(&optimize(&input, configuration).wasm)[0],
            sections(&input)[0]
        );
    }
}

#[test]
fn a_build_id_does_not_outlive_its_code() {
    let input = module_with(r#"(@custom "build_id" "\04abcd")"#);
    for configuration in CONFIGURATIONS {
        let output = optimize(&input, configuration);
        assert_ne!(
            contents(&output.wasm, "build_id"),
            contents(&input, "build_id")
        );
    }
}

#[test]
fn sections_that_cannot_be_rewritten_are_dropped_with_a_warning() {
    // One entry, for the call at offset 4 of function 2.
    const ANNOTATION: &str = r"\01\02\01\04\01\00";
    for (name, data, common_name) in [
        ("metadata.code.unknown", ANNOTATION, "metadata.code"),
        (
            "binaryen.removable.if.unused",
            r"\01\02\01\04\00",
            "binaryen",
        ),
        (".debug_info", r"\07\00\00\00\04\00\00\00\00\00\04", "DWARF"),
        (".debug_line", r"\00\00\00\00", "DWARF"),
        ("external_debug_info", r"\0aapp.d.wasm", "DWARF"),
        ("sourceMappingURL", r"\07app.map", "source map"),
    ] {
        let input = module_with(&format!(r#"(@custom "{name}" (before code) "{data}")"#));
        for configuration in CONFIGURATIONS {
            let output = optimize(&input, configuration);
            assert!(contents(&output.wasm, name).is_empty(), "{name} is kept");
            assert!(
                warns_of(&output, &[name, common_name]),
                "{name} goes silently"
            );
        }
    }
}
