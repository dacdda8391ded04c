//! The sections of the compilation-hints proposal, and `binaryen.inline`.

use inline_opt_core::Reason;
use wasmparser::{BinaryReader, Operator, Parser, Payload, TypeRef};

use crate::subject::{Subject, arithmetic, decisions};

const FREQUENCY: &str = "metadata.code.instr_freq";
const TARGETS: &str = "metadata.code.call_targets";
const PRIORITY: &str = "metadata.code.compilation_priority";
const INLINE: &str = "binaryen.inline";
/// An `instr_freq` payload is this plus the log2 of the runs for each run of the function.
const ONCE: u8 = 32;
/// These two mean the same in `instr_freq` and in `binaryen.inline`.
const NEVER: &[u8] = &[0];
const ALWAYS: &[u8] = &[127];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Function,
    /// By its ordinal among the function's calls.
    Call(usize),
}

/// A function's name, a place in it, and the payload.
type Entry<'a> = (&'a str, Place, &'a [u8]);

/// What it takes to turn places into indices and offsets, and back.
#[derive(Default)]
struct Layout<'a> {
    names: Vec<(u32, &'a str)>,
    /// For each function, its calls' offsets from its locals' declaration.
    calls: Vec<Vec<usize>>,
    sections: Vec<(&'a str, &'a [u8])>,
}

impl<'a> Layout<'a> {
    fn of(wasm: &'a [u8]) -> wasmparser::Result<Self> {
        let mut layout = Self::default();
        let mut is_past_code = false;
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let is_function = matches!(import?.ty, TypeRef::Func(_));
                        layout.calls.extend(is_function.then(Vec::new));
                    }
                }
                Payload::ExportSection(exports) => {
                    for export in exports {
                        let export = export?;
                        layout.names.push((export.index, export.name));
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    let mut calls = Vec::new();
                    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
                        if let (Operator::Call { .. } | Operator::CallIndirect { .. }, at) =
                            operator?
                        {
                            calls.push(at - body.range().start);
                        }
                    }
                    layout.calls.push(calls);
                    is_past_code = true;
                }
                Payload::CustomSection(section) => {
                    assert!(!(is_past_code && section.name().starts_with("metadata.code")));
                    layout.sections.push((section.name(), section.data()));
                }
                _ => {}
            }
        }
        Ok(layout)
    }

    fn index(&self, export: &str) -> u32 {
        self.names.iter().find(|it| it.1 == export).unwrap().0
    }

    fn entries(&self, section: &str) -> wasmparser::Result<Vec<Entry<'a>>> {
        let mut entries = Vec::new();
        for (_, data) in self.sections.iter().filter(|it| it.0 == section) {
            let mut reader = BinaryReader::new(data, 0);
            for _ in 0..reader.read_var_u32()? {
                let index = reader.read_var_u32()?;
                let name = self.names.iter().find(|it| it.0 == index).unwrap().1;
                for _ in 0..reader.read_var_u32()? {
                    let offset = reader.read_var_u32()? as usize;
                    let call = self.calls[index as usize]
                        .iter()
                        .position(|&at| at == offset);
                    assert!(
                        offset == 0 || call.is_some(),
                        "no call at {offset} of {name}"
                    );
                    let size = reader.read_var_u32()? as usize;
                    let place = call.map_or(Place::Function, Place::Call);
                    entries.push((name, place, reader.read_bytes(size)?));
                }
            }
        }
        entries.sort_by_key(|entry| entry.0);
        Ok(entries)
    }
}

/// Optimizing moves every function and call. `entries` has at most one for a function, in order.
fn annotated(section: &str, entries: &[Entry<'_>]) -> Subject {
    let ballast = arithmetic(12);
    let items = format!(
        r#"(import "host" "log" (func $log (param i32)))
           (table 2 funcref)
           (elem (i32.const 0) $tiny $large)
           (func $dead (result i32) i32.const 1)
           (func $tiny (export "tiny") (param i32) (result i32) (i32.clz (local.get 0)))
           (func $large (export "large") (param i32) (result i32) local.get 0 {ballast})
           (func $inner (export "inner") (param i32) nop
             (call $log (call_indirect (param i32) (result i32) (local.get 0) (local.get 0))))
           (func $outer (export "outer") (param i32) nop
             (call $log (local.get 0))
             (call $inner (local.get 0)))
           (func $run (export "run") (param i32) (result i32) nop
             (call $large (call $large (call $tiny (call $tiny (local.get 0))))))"#
    );
    let plain = wat::parse_str(format!("(module {items})")).unwrap();
    let layout = Layout::of(&plain).unwrap();
    // Every number here is below 128, and so takes one byte.
    let mut data = vec![entries.len()];
    for &(name, place, payload) in entries {
        let index = layout.index(name) as usize;
        let offset = match place {
            Place::Function => 0,
            Place::Call(ordinal) => layout.calls[index][ordinal],
        };
        data.extend([index, 1, offset, payload.len()]);
        data.extend(payload.iter().map(|&byte| usize::from(byte)));
    }
    let data: String = data.iter().map(|byte| format!(r"\{byte:02x}")).collect();
    let wat = format!(r#"(module {items} (@custom "{section}" (before code) "{data}"))"#);
    Subject::new(&wat, &["run 5", "outer 0", "outer 1"])
}

#[track_caller]
fn check_entries(wasm: &[u8], section: &str, expected: &[Entry<'_>]) {
    assert_eq!(
        Layout::of(wasm).unwrap().entries(section).unwrap(),
        expected
    );
}

#[test]
fn a_frequency_is_rescaled_in_a_copy() {
    let inner: Entry<'_> = ("inner", Place::Call(1), &[ONCE + 3]);
    let outer: Entry<'_> = ("outer", Place::Call(1), &[ONCE - 1]);
    let mut subject = annotated(FREQUENCY, &[inner, outer]);
    let kept = subject.optimize("speed; never = ['*']");
    check_entries(&kept.wasm, FREQUENCY, &[inner, outer]);
    let copy: Entry<'_> = ("outer", Place::Call(2), &[ONCE + 2]);
    check_entries(
        &subject.optimize("speed forced").wasm,
        FREQUENCY,
        &[inner, copy],
    );
}

#[test]
fn the_special_frequencies_are_not_rescaled() {
    for payload in [NEVER, ALWAYS] {
        let inner: Entry<'_> = ("inner", Place::Call(1), payload);
        let outer: Entry<'_> = ("outer", Place::Call(1), &[ONCE - 2]);
        let output = annotated(FREQUENCY, &[inner, outer]).optimize("speed forced");
        let copy: Entry<'_> = ("outer", Place::Call(2), payload);
        check_entries(&output.wasm, FREQUENCY, &[inner, copy]);
    }
}

#[test]
fn a_frequency_is_the_sites_frequency() {
    for (payload, frequency) in [(ONCE + 6, 64.0), (ONCE - 4, 0.0625)] {
        let mut subject = annotated(FREQUENCY, &[("run", Place::Call(2), &[payload])]);
        let it = subject.decide("speed", "run", "large");
        assert_eq!((it.frequency, it.inlined), (frequency, frequency > 1.0));
    }
}

#[test]
fn call_targets_are_renumbered_and_follow_a_copy() {
    // Pairs of an index and a percentage: `$dead`, `$tiny` and `$large`.
    let targets: Entry<'_> = ("inner", Place::Call(0), &[1, 5, 2, 70, 3, 25]);
    let output = annotated(TARGETS, &[targets]).optimize("speed forced");
    let layout = Layout::of(&output.wasm).unwrap();
    let payload = [
        layout.index("tiny") as u8,
        70,
        layout.index("large") as u8,
        25,
    ];
    let expected = [
        ("inner", Place::Call(0), &payload[..]),
        ("outer", Place::Call(1), &payload[..]),
    ];
    check_entries(&output.wasm, TARGETS, &expected);
}

#[test]
fn a_priority_follows_its_function() {
    let entries: [Entry<'_>; 2] = [
        ("large", Place::Function, &[2, 10]),
        ("run", Place::Function, &[0]),
    ];
    for configuration in ["size", "balanced", "speed forced"] {
        let output = annotated(PRIORITY, &entries).optimize(configuration);
        check_entries(&output.wasm, PRIORITY, &entries);
        assert_eq!(output.report.warnings, [""; 0]);
    }
}

/// How many of the two calls to `$tiny`, and of the two to `$large`, are inlined.
fn inlined_with(entries: &[Entry<'_>], configuration: &str) -> [usize; 2] {
    let output = annotated(INLINE, entries).optimize(configuration);
    check_entries(&output.wasm, INLINE, &[]);
    ["tiny", "large"].map(|callee| {
        let all = decisions(&output, "run", callee);
        all.iter().filter(|it| it.inlined).count()
    })
}

#[test]
fn binaryen_inline_steers_a_function_or_a_call() {
    let functions = [
        ("tiny", Place::Function, NEVER),
        ("large", Place::Function, ALWAYS),
    ];
    for preset in ["size", "balanced", "speed; call-penalty = 0"] {
        assert_eq!(inlined_with(&[], preset), [2, 0]);
        assert_eq!(inlined_with(&functions, preset), [0, 2]);
        assert_eq!(
            inlined_with(&[("run", Place::Call(1), NEVER)], preset),
            [1, 0]
        );
        assert_eq!(
            inlined_with(&[("run", Place::Call(3), ALWAYS)], preset),
            [2, 1]
        );
    }
    let refused = annotated(INLINE, &functions).decide("speed", "run", "tiny");
    assert_eq!(refused.reason, Reason::Forbidden);
}

#[test]
fn a_calls_annotation_beats_its_callees_and_the_settings_beat_both() {
    let entries = [
        ("large", Place::Function, ALWAYS),
        ("run", Place::Call(2), NEVER),
    ];
    assert_eq!(inlined_with(&entries, "size"), [2, 1]);
    assert_eq!(inlined_with(&entries, "size; never = ['large']"), [2, 0]);
    let rule = "size; rule = [{ callee = 'large', inline = 'always' }]";
    assert_eq!(inlined_with(&entries, rule), [2, 2]);
}
