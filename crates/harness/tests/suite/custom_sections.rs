//! A custom section is kept if it still holds, and else dropped with a warning. The sections that
//! cause a refusal are fixtures.

use inline_opt_core::Optimized;
use inline_opt_harness::oracle::{Budget, Call, Oracle, Outcome};
use wasmparser::{BinaryReader, BranchHintSectionReader, Parser, Payload};

use crate::optimize;

const CONFIGURATIONS: [&str; 4] = ["size", "balanced", "speed", "speed forced"];
const BRANCH_HINTS: &str = "metadata.code.branch_hint";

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
fn sections_that_point_into_code_are_dropped_with_a_warning() {
    // One entry, for the call at offset 4 of function 2.
    const ANNOTATION: &str = r"\01\02\01\04\01\00";
    for (name, data, common_name) in [
        ("metadata.code.instr_freq", ANNOTATION, "metadata.code"),
        (
            "metadata.code.call_targets",
            r"\01\02\01\04\02\01\64",
            "metadata.code",
        ),
        (
            "metadata.code.compilation_priority",
            r"\01\02\01\00\01\01",
            "metadata.code",
        ),
        ("metadata.code.unknown", ANNOTATION, "metadata.code"),
        ("binaryen.inline", ANNOTATION, "binaryen"),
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

/// With the arguments 1 and 0, every hint is true. Each condition invites a flip.
const HINTED: &str = r#"(module
  (import "host" "log" (func $log (param i32)))
  (func $dead (param i32) local.get 0 (@metadata.code.branch_hint "\01") br_if 0)
  (func $report (param i32)
    local.get 0 i32.eqz (@metadata.code.branch_hint "\00") if else (call $log (i32.const 1)) end)
  (func (export "run") (param i32 i32)
    (call $report (local.get 0))
    block
      local.get 1 i32.eqz (@metadata.code.branch_hint "\01") br_if 0
      (call $log (i32.const 2))
    end
    i32.const 0 (@metadata.code.branch_hint "\00") if (call $log (i32.const 3)) end
    (call $report (i32.add (local.get 0) (local.get 1)))))"#;

#[test]
fn branch_hints_are_right_or_dropped_with_a_warning() {
    let input = wat::parse_str(HINTED).unwrap();
    assert!(hints_are_true(&input));
    let flipped = wat::parse_str(HINTED.replace(r"\00", r"\01")).unwrap();
    assert!(!hints_are_true(&flipped));

    for configuration in CONFIGURATIONS {
        let output = optimize(&input, configuration);
        if contents(&output.wasm, BRANCH_HINTS).is_empty() {
            assert!(warns_of(&output, &["hint"]), "hints go silently");
        } else {
            assert!(hints_are_true(&output.wasm), "under {configuration}");
        }
    }
}

/// Runs the module with a check in place of each hint.
fn hints_are_true(wasm: &[u8]) -> bool {
    let sections = sections(wasm);
    let position = |name: &str| {
        sections
            .iter()
            .position(|(known, _)| known == name)
            .unwrap()
    };
    assert!(
        position(BRANCH_HINTS) < position("#10"),
        "hints precede the code"
    );
    let reader = BinaryReader::new(sections[position(BRANCH_HINTS)].1, 0);
    let functions = BranchHintSectionReader::new(reader).unwrap().into_iter();
    let count: u32 = functions
        .map(|function| function.unwrap().hints.count())
        .sum();

    // The printer shows only the hints that are in order and at an instruction.
    let text = wasmprinter::print_bytes(wasm).unwrap();
    assert_eq!(text.matches(BRANCH_HINTS).count(), count as usize);
    let text = text
        .replace(
            &format!(r#"(@{BRANCH_HINTS} "\00")"#),
            "i32.const 0 call $expect",
        )
        .replace(
            &format!(r#"(@{BRANCH_HINTS} "\01")"#),
            "i32.const 1 call $expect",
        );
    let checked = wat::parse_str(format!(
        "{} (func $expect (param $condition i32) (param $hint i32) (result i32)
           (if (i32.eq (i32.eqz (local.get $condition)) (local.get $hint)) (then unreachable))
           (local.get $condition)))",
        text.trim_end().strip_suffix(')').unwrap()
    ))
    .unwrap();
    let calls = [Call::parse("run 1 0")];
    let run = Oracle::default()
        .baseline(&checked, &calls, Budget::Tight)
        .unwrap();
    matches!(run.trace.steps[1].outcome, Outcome::Returned(_))
}
