//! The oracle allows the liberties of the shadow stack and no others, and the `frames` generator
//! keeps the assumptions.

use inline_opt_config::UnusedImports;
use inline_opt_harness::fuzz::{Generator, with_disturbed_frames};
use inline_opt_harness::oracle::shadow_stack::Stack;
use inline_opt_harness::oracle::{Budget, Call, Liberties, Oracle};
use inline_opt_harness::{Failure, FailureKind, assemble};

pub const ASSUMED: Liberties = Liberties {
    imports: UnusedImports::Keep,
    assumes_stack: true,
};
const EXACT: Liberties = Liberties {
    assumes_stack: false,
    ..ASSUMED
};

pub fn compare(
    oracle: &mut Oracle,
    input: &str,
    output: &str,
    calls: &[Call],
    liberties: Liberties,
) -> Result<(), Failure> {
    let (input, output) = (assemble(input)?, assemble(output)?);
    let baseline = oracle.baseline(&input, calls, Budget::Ample)?;
    oracle.compare(&baseline, &output, liberties).map(drop)
}

/// Its frame's address goes to the host, a global, the heap and the caller.
const ESCAPES: &str = r#"(module
  (import "host" "read" (func $read (param i32 i32)))
  (import "host" "read_through" (func $read_through (param i32 i32)))
  (import "host" "write" (func $write (param i32 i32)))
  (import "host" "call_back" (func $call_back (param i32) (result i32)))
  (memory (export "memory") 1) (data (i32.const 3000) "x")
  (global $__stack_pointer (export "sp") (mut i32) (i32.const 4096))
  (global $kept (export "kept") (mut i32) (i32.const 0))
  (func (export "callback") (param i32) (result i32) (i32.load offset=16 (local.get 0)))
  (func (export "run") (param $n i32) (result i32) (local $fp i32)
    (global.set $__stack_pointer (local.tee $fp (i32.sub (global.get $__stack_pointer) (i32.const 32))))
    (i32.store offset=28 (local.get $fp) (i32.const 11))
    (i32.store (local.get $fp) (i32.const 12)) (call $read (local.get $fp) (i32.const 4))
    (i32.store (local.get $fp) (i32.const 13)) (i32.store (i32.const 8) (local.get $fp))
    (call $read_through (i32.const 8) (i32.const 4))
    (i32.store offset=16 (local.get $fp) (i32.const 14))
    (i32.store (i32.const 2996) (call $call_back (local.get $fp)))
    (call $write (local.get $fp) (i32.const 4))
    (i32.store (i32.const 4096) (i32.load (local.get $fp)))
    (global.set $kept (i32.add (local.get $fp) (i32.const 4)))
    (if (i32.eqz (local.get $n)) (then unreachable))
    (global.set $__stack_pointer (i32.add (local.get $fp) (i32.const 32)))
    (local.get $fp))
  (;more;))"#;

const LIBERTIES: [(&str, &str); 3] = [
    ("(i32.const 11)", "(i32.const 0)"),
    ("(i32.const 32)", "(i32.const 64)"),
    (
        "(then unreachable)",
        "(then (global.set $__stack_pointer (i32.const 4096)) unreachable)",
    ),
];

const MISTAKES: [(&str, &str); 10] = [
    ("(i32.const 12)", "(i32.const 0)"),
    ("(i32.const 13)", "(i32.const 12)"),
    ("(i32.const 14)", "(i32.const 0)"),
    ("(i32.load (local.get $fp))", "(i32.const 13)"),
    // Just below the stack, and just above it.
    ("(i32.const 2996)", "(i32.const 3004)"),
    ("offset=28", "offset=36"),
    // Another alignment, and no stack address at all.
    (
        "(local.get $fp) (i32.const 4)))",
        "(local.get $fp) (i32.const 8)))",
    ),
    ("(local.get $fp))\n  (", "(i32.const 16))\n  ("),
    (
        "(local.get $fp) (i32.const 32)",
        "(local.get $fp) (i32.const 16)",
    ),
    ("(then unreachable)", "(then)"),
];

#[track_caller]
fn check_edits(module: &str) {
    let calls = ["run 1", "run 0", "run 1"].map(Call::parse);
    let mut oracle = Oracle::default();
    let mut verdict = |(right, wrong), liberties| {
        assert!(module.contains(right), "{right}");
        let output = module.replace(right, wrong);
        compare(&mut oracle, module, &output, &calls, liberties).map_err(|it| it.kind)
    };
    for edit in LIBERTIES {
        assert_eq!(verdict(edit, ASSUMED), Ok(()), "{edit:?}");
        assert_eq!(
            verdict(edit, EXACT),
            Err(FailureKind::Behaviour),
            "{edit:?}"
        );
    }
    for edit in MISTAKES {
        assert_eq!(
            verdict(edit, ASSUMED),
            Err(FailureKind::Behaviour),
            "{edit:?}"
        );
    }
}

#[test]
fn only_the_liberties_are_allowed_on_wasmtime() {
    check_edits(ESCAPES);
    check_edits(&format!(";;! nameless\n{ESCAPES}"));
}

#[test]
#[ignore = "needs Node"]
fn only_the_liberties_are_allowed_on_node() {
    check_edits(&ESCAPES.replace("(;more;)", "(func try catch_all end)"));
}

#[test]
fn a_module_with_no_shadow_stack_gets_no_liberties() {
    let module = ESCAPES.replace("(i32.const 32)", "(i32.const 40)");
    let module = module.replace("__stack_pointer", "cursor");
    let output = module.replace(LIBERTIES[0].0, LIBERTIES[0].1);
    let result = compare(
        &mut Oracle::default(),
        &module,
        &output,
        &[Call::parse("run 1")],
        ASSUMED,
    );
    assert_eq!(result.unwrap_err().kind, FailureKind::Behaviour);
    for seed in 0..40 {
        let wasm = assemble(&Generator::Program.module(seed).0).unwrap();
        assert_eq!(Stack::find(&wasm).unwrap(), None, "seed {seed}");
    }
}

#[test]
#[ignore = "needs Node"]
fn generated_programs_do_not_depend_on_where_frames_are_or_what_was_there() {
    let mut oracle = Oracle::default();
    for seed in 0..60 {
        let (plain, calls) = Generator::Frames.module(seed);
        let disturbed = with_disturbed_frames(seed);
        // The disturbed frames are larger, and stack use is judged after behaviour.
        if let Err(failure) = compare(&mut oracle, &plain, &disturbed, &calls, ASSUMED) {
            assert_eq!(
                failure.kind,
                FailureKind::StackUse,
                "seed {seed}: {failure}"
            );
        }
    }
}

/// Each edit is a mistake that a pass over frames could make.
#[test]
#[ignore = "needs Node"]
fn generated_programs_show_mistakes_in_frames() {
    const SEEDS: u64 = 20;
    let mut oracle = Oracle::default();
    for (right, wrong, least_caught) in [
        // A callee's frame lies over its caller's.
        (
            "(global.set $__stack_pointer (local.tee $fp",
            "(drop (local.tee $fp",
            10,
        ),
        (
            "(i64.store offset=8 (local.get $fp)",
            "(i64.store32 offset=8 (local.get $fp)",
            2,
        ),
        ("i32.load8_s", "i32.load8_u", 2),
        ("(call $keep", "(drop", 1),
    ] {
        let is_caught = |&seed: &u64| {
            let (input, calls) = Generator::Frames.module(seed);
            let result = compare(
                &mut oracle,
                &input,
                &input.replace(right, wrong),
                &calls,
                ASSUMED,
            );
            result.is_err_and(|failure| failure.kind == FailureKind::Behaviour)
        };
        let caught = (0..SEEDS).filter(is_caught).count();
        assert!(caught >= least_caught, "{right}: {caught} of {SEEDS}");
    }
}
