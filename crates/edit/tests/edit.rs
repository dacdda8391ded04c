//! Each edit gives the bytes that the assembler gives for the expected text.

use inline_opt_edit::{Editor, Error, remove_custom_sections, sections};
use wasm_encoder::{CustomSection, ExportKind, Function, SectionId, StartSection, ValType};
use wasmparser::Operator;

fn assemble(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

#[track_caller]
fn check(before: &str, edit: impl FnOnce(&mut Editor<'_>), after: &str) {
    let wasm = assemble(&format!("(module {before})"));
    let mut editor = Editor::new(&wasm).unwrap();
    edit(&mut editor);
    assert_eq!(editor.finish(), assemble(&format!("(module {after})")));
}

#[test]
fn new_sections_go_in_order_between_the_leading_and_trailing_custom_ones() {
    let customs = r#"(@custom "dylink.0" (before first) "") (@custom "last" "")"#;
    let edit = |editor: &mut Editor<'_>| {
        editor.set(&StartSection { function_index: 0 });
        editor.add_export("g", ExportKind::Global, 0);
        let mut function = Function::new([]);
        function.instructions().end();
        editor.add_function(0, &function);
        editor.add_global(ValType::I64);
        editor.add_type(&[], &[]);
    };
    let added = r#"(func) (global (export "g") (mut i64) (i64.const 0)) (start 0)"#;
    check(customs, edit, &format!("{customs} {added}"));
}

#[test]
fn entries_follow_those_of_the_input() {
    let globals = |count| "(global (mut i32) (i32.const 0))".repeat(count);
    // The count grows from one byte to two.
    let add_two = |editor: &mut Editor<'_>| (0..2).for_each(|_| editor.add_global(ValType::I32));
    check(&globals(127), add_two, &globals(129));
}

#[test]
fn custom_sections_are_inserted_and_moved() {
    let hints = CustomSection {
        name: "hints".into(),
        data: [].as_slice().into(),
    };
    let inserted = r#"(func) (@custom "hints" (before code) "")"#;
    check("(func)", |it| it.insert_before_code(&hints), inserted);
    let last = r#"(func) (@custom "hints" "")"#;
    check("(func)", |it| it.set(&hints), last);
    check(inserted, |it| it.move_customs_last(), last);
}

#[test]
fn padding_stays_unless_it_is_asked_to_go() {
    let bare = assemble("(module (memory 1))");
    let padded = [&bare[..9], &[0x83, 0x80, 0], &bare[10..]].concat();
    assert_eq!(Editor::new(&padded).unwrap().finish(), padded);
    let mut editor = Editor::new(&padded).unwrap();
    editor.unpad_sizes();
    assert_eq!(editor.finish(), bare);
}

#[test]
fn probes_go_before_their_operators_and_stale_sections_go() {
    let edit = |editor: &mut Editor<'_>| {
        let probed = editor.instrument(|site| match site.ahead(2)[..] {
            _ if site.previous.is_none() => _ = site.before().nop(),
            [Operator::I32Const { value }, Operator::Drop] => {
                site.before().i64_const(value.into());
                site.remove();
            }
            _ => {}
        });
        probed.unwrap();
        assert!(editor.get(SectionId::Code).is_none());
    };
    check(
        r#"(func (local i32) block i32.const 7 drop end) (func) (@custom ".debug_line" "")"#,
        edit,
        "(func (local i32) nop block i64.const 7 drop end) (func nop)",
    );
}

#[test]
fn nested_modules_are_reached_and_the_component_keeps_its_own_sections() {
    let component = |inner: &str| {
        let module = format!("(core module (func) {inner})");
        assemble(&format!(
            r#"(component (@custom "x" "") {module} (component {module}))"#
        ))
    };
    let removed = remove_custom_sections(&component(r#"(@custom "x" "")"#), &|name| name == "x");
    assert_eq!(removed.unwrap(), component(""));
}

#[test]
fn a_walk_ends_with_the_cause() {
    let wasm = assemble("(module (memory 1))");
    let last = |wasm: &[u8]| sections(wasm).last().unwrap().err();
    assert!(last(&wasm).is_none());
    assert!(matches!(last(b"text"), Some(Error::NotWasm)));
    for cut in [3, 7, 9, 11] {
        assert!(
            matches!(last(&wasm[..cut]), Some(Error::Truncated { length, .. }) if length == cut)
        );
    }
    let overlong = [&wasm[..9], &[0xff; 8]].concat();
    assert!(matches!(last(&overlong), Some(Error::Malformed(_))));
    let component = assemble("(component)");
    assert!(matches!(Editor::new(&component), Err(Error::NotWasm)));
}
