//! What `verify` allows of the stack in linear memory, each with a twin that it does not allow.

use crate::verify::{check, verify};

/// `run` has a frame of 32 bytes, and its address in `$frame`. The stack pointer has no name.
fn with_frame(body: &str) -> String {
    format!(
        r#"(module
          (import "host" "show" (func $show (param i32)))
          (memory (export "memory") 2)
          (global (mut i32) (i32.const 65536))
          (func (export "run") (param $x i32) (result i32) (local $frame i32)
            (global.set 0 (local.tee $frame (i32.sub (global.get 0) (i32.const 32))))
            {body}
            (global.set 0 (i32.add (local.get $frame) (i32.const 32)))))"#
    )
}

const LARGER_FRAME: (&str, &str) = ("(i32.const 32)", "(i32.const 96)");
const SPILL: &str = "(i32.store offset=8 (local.get $frame) (local.get $x))";
const SAME: &str = "no difference";

#[test]
fn dead_contents() {
    let keep = "(i32.store (i32.const 70000) (local.get $x))";
    let low = "(i32.store (i32.const 16) (local.get $x))";
    let module = with_frame(&format!("{SPILL} {keep} {low} (local.get $x)"));
    check(&module, &[(SPILL, "")], 0, SAME);
    check(&module, &[LARGER_FRAME], 0, SAME);
    check(&module, &[(keep, "")], 1, "memory[0x11170] differs");
    check(&module, &[(low, "")], 1, "memory[0x10] differs");
    assert_eq!(verify(&module, &[(SPILL, "")], "--exact-stack").0, 1);
}

#[test]
fn padding_that_is_copied_to_the_heap() {
    let litter = "(i32.store offset=12 (local.get $frame) (i32.const 0x1234))";
    let copy = "(i64.store (i32.const 70000) (i64.load offset=8 (local.get $frame)))";
    let module = with_frame(&format!("{SPILL} {copy} {litter} (local.get $x)"));
    check(&module, &[(litter, "")], 0, SAME);
    check(&module, &[(SPILL, "")], 1, "memory[0x11170] differs");
}

#[test]
fn an_address_for_an_import_counts_by_what_it_points_to() {
    let module = with_frame(&format!(
        "{SPILL} (call $show (local.get $frame)) (local.get $x)"
    ));
    check(&module, &[LARGER_FRAME], 0, SAME);
    check(
        &module,
        &[LARGER_FRAME, (SPILL, "")],
        1,
        "of what argument 1 points to differs",
    );
    let not_a_slot = ("$show (local.get $frame)", "$show (i32.const 70000)");
    check(&module, &[not_a_slot], 1, "import call 1 differs");
}

#[test]
fn an_address_that_is_returned_or_stored() {
    let module = with_frame("(i32.store (i32.const 70000) (local.get $frame)) (local.get $frame)");
    check(&module, &[LARGER_FRAME], 0, SAME);
}

#[test]
fn a_number_that_only_looks_like_an_address() {
    let module = with_frame("(i32.store (i32.const 70000) (i32.const 65504)) (i32.const 65520)");
    check(&module, &[("65504", "65488")], 1, "memory[0x11170] differs");
    check(&module, &[("65520", "65504")], 1, "the outcome differs");
}

#[test]
fn the_pointer_after_a_trap() {
    let exported = |body| with_frame(body).replace("(global (mut", "(global (export \"sp\") (mut");
    check(&exported("unreachable"), &[LARGER_FRAME], 0, SAME);
    let leak = (
        "(local.get $frame) (i32.const 32)",
        "(local.get $frame) (i32.const 16)",
    );
    check(&exported("(local.get $x)"), &[leak], 1, "sp differs");
}

/// The fill reaches the frame's slot through an address that does not come from the frame.
#[test]
fn a_wild_write_into_a_frame() {
    let fill = "(if (i32.and (local.get $x) (i32.const 1))
      (then (memory.fill (i32.const 8) (i32.const 7) (i32.const 65528))))";
    let reload = "(i32.load offset=8 (local.get $frame))";
    let module = with_frame(&format!("{SPILL} {fill} {reload}"));
    let promoted = [(SPILL, ""), (reload, "(local.get $x)")];
    check(
        &module,
        &promoted,
        0,
        "their outcome depends on the stack's layout",
    );
    check(
        &module,
        &[(reload, "(i32.const 0)")],
        1,
        "the outcome differs",
    );
}

/// As a hash map does that is seeded with an address.
#[test]
fn a_path_that_depends_on_an_address() {
    let module = with_frame(
        "(if (i32.and (local.get $frame) (i32.const 16))
           (then (i32.store (i32.const 70000) (i32.const 1))))
         (i32.add (local.get $x) (i32.const 5))",
    );
    let moved = ("(i32.const 32)", "(i32.const 48)");
    check(&module, &[moved], 0, "compared by outcome alone");
    check(
        &module,
        &[moved, ("const 5", "const 6")],
        1,
        "the outcome differs",
    );
}

/// No branch shows this one, and no variant need hit the byte that the other module does.
#[test]
fn a_store_whose_place_depends_on_an_address() {
    let scatter =
        "(i32.store8 offset=70000 (i32.rem_u (local.get $frame) (i32.const 1009)) (i32.const 1))";
    let module = with_frame(&format!("{scatter} (local.get $x)"));
    check(&module, &[LARGER_FRAME], 0, "compared by outcome alone");
}

#[test]
fn a_pointer_that_only_grows_is_no_stack() {
    let store = "(i32.store (i32.sub (global.get 0) (i32.const 4)) (i32.const 1))";
    let module = format!(
        r#"(module (memory (export "memory") 1) (global (mut i32) (i32.const 1024))
          (func (export "run") (global.set 0 (i32.add (global.get 0) (i32.const 16))) {store}))"#
    );
    check(&module, &[(store, "")], 1, "memory[0x408] differs");
}
