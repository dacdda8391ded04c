//! An instrumented module behaves as its original does, and its counts are exact.

use inline_opt_core::{Profile, instrument};
use inline_opt_harness::fuzz::Generator;
use inline_opt_harness::oracle::{Budget, Oracle, Outcome};
use inline_opt_harness::profile::record;
use wasmparser::{Operator, Parser, Payload};
use wasmtime::Val;

pub const PROGRAM: &str = include_str!("../profiles/program.wat");

/// Calls `run` with each argument.
pub fn recorded(wasm: &[u8], arguments: &[i32]) -> Profile {
    let arguments: Vec<_> = arguments.iter().map(|&it| [Val::I32(it)]).collect();
    let calls: Vec<_> = arguments.iter().map(|it| ("run", &it[..])).collect();
    Profile::from_bytes(&record(wasm, &calls, 10_000_000).unwrap()).unwrap()
}

/// What the profile says of the last function's `nop`s, branches and indirect calls.
pub fn last_function(profile: &Profile, wasm: &[u8]) -> String {
    let counts = profile.counts(wasm).unwrap().0.pop().unwrap().unwrap();
    let body = |payload| match payload {
        Ok(Payload::CodeSectionEntry(body)) => Some(body),
        _ => None,
    };
    let body = Parser::new(0).parse_all(wasm).filter_map(body).last();
    let operators = body.unwrap().get_operators_reader().unwrap();
    let mut words = vec![format!("entries {}", counts.entries())];
    for operator in operators.into_iter_with_offsets() {
        let (operator, offset) = operator.unwrap();
        let loc = offset as u32;
        words.push(match operator {
            Operator::Nop => format!("nop {}", counts.runs(loc)),
            Operator::If { .. } | Operator::BrIf { .. } => {
                format!("branch {:?}", counts.branch(loc).unwrap())
            }
            Operator::BrTable { .. } => format!("table {:?}", counts.cases(loc)),
            Operator::CallIndirect { .. } | Operator::ReturnCallIndirect { .. } => {
                let targets = counts.targets(loc).iter();
                let targets = targets
                    .map(|it| format!(" #{}@{}x{}", it.func.0, it.element.unwrap(), it.count));
                format!("calls {}{}", counts.runs(loc), targets.collect::<String>())
            }
            _ => continue,
        });
    }
    words.join("; ")
}

#[track_caller]
fn check(wat: &str, arguments: &[i32], expected: &str) {
    let wasm = wat::parse_str(wat).unwrap();
    assert_eq!(last_function(&recorded(&wasm, arguments), &wasm), expected);
}

pub const PROGRAM_AT_10: &str =
    "entries 1; branch (3, 7); calls 10 #1@2x7 #0@1x3; table [4, 6, 4, 6]; nop 4; branch (9, 1)";

#[test]
fn branches_tables_and_targets_are_counted() {
    check(PROGRAM, &[10], PROGRAM_AT_10);
}

#[test]
fn joins_add_up_and_tables_may_carry_values() {
    check(
        r#"(module (func (export "run") (param i32) (result i32)
          (block $out (result i32)
            (block $in (result i32)
              (drop (br_if $out (i32.const 5) (i32.eqz (local.get 0))))
              (br_table $in $in $out 2 (i32.const 6) (local.get 0)))
            nop)
          nop
          (if (local.get 0) (then nop))
          nop))"#,
        &[0, 1, 1, 2, 2, 2, 3],
        "entries 7; branch (1, 6); table [2, 2, 3, 1]; nop 2; nop 6; branch (5, 1); nop 5; nop 6",
    );
}

#[test]
fn calls_that_throw_or_trap_leave_the_counts_exact() {
    check(
        r#"(module
          (tag $oops)
          (func $risk (param i32)
            (if (i32.eq (local.get 0) (i32.const 1)) (then (throw $oops)))
            (if (i32.eq (local.get 0) (i32.const 2)) (then unreachable)))
          (func (export "run") (param i32)
            (block $caught
              (try_table (catch $oops $caught) (call $risk (local.get 0)) nop)
              (br_if 1 (local.get 0)))
            nop))"#,
        &[0, 1, 1, 2, 2, 2, 3],
        "entries 7; nop 2; branch (1, 1); nop 3",
    );
}

#[test]
fn a_target_that_comes_late_still_dominates() {
    let wat = format!(
        r#"(module (table i64 6 funcref) (elem (i64.const 0) 0 1 2 3 4 5) {}
          (func (export "run") (param i32) (return_call_indirect (i64.extend_i32_u (local.get 0)))))"#,
        "(func)".repeat(6)
    );
    let arguments = [&[0, 0, 1, 1, 2, 2, 3, 4][..], &[5; 20]].concat();
    let expected = "entries 28; calls 28 #5@5x20 #0@0x2 #1@1x2 #2@2x2";
    check(&wat, &arguments, expected);
}

#[test]
fn generated_programs_behave_as_before() {
    let mut oracle = Oracle::default();
    for seed in 0..40 {
        let generator = [Generator::Program, Generator::Smith][seed as usize % 2];
        let (wat, calls) = generator.module(seed);
        let wasm = wat::parse_str(wat).unwrap();
        let counting = instrument(&wasm).unwrap();
        let before = oracle.baseline(&wasm, &calls, Budget::Tight).unwrap().trace;
        let calls = &calls[..calls.len().min(before.steps.len() - 1)];
        let after = oracle.baseline(&counting, calls, Budget::Ample).unwrap();
        for (before, after) in before.steps.iter().zip(&after.trace.steps) {
            if matches!(before.outcome, Outcome::Exhausted(_)) {
                break;
            }
            assert_eq!(before.outcome, after.outcome, "seed {seed}");
            let mut events = after.events.clone();
            events.retain(|event| !event.contains(Profile::EXPORT));
            assert_eq!(before.events, events, "seed {seed}");
        }
    }
}
