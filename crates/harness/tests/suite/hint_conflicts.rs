//! What `hint-conflict` does with equal functions whose hints differ, and what the report says.

use inline_opt_core::Optimized;
use inline_opt_harness::hints::Branches;

use crate::subject::Subject;

/// Two functions with two branches each. They agree on the second, and `$first` calls the first likely.
fn merge(second_is_likely: bool, configuration: &str) -> Optimized {
    let body = |likely: bool| {
        format!(
            r#"(param i32 i32)
               local.get 0 (@metadata.code.branch_hint "\0{}") if (call $log (i32.const 1)) end
               local.get 1 (@metadata.code.branch_hint "\00") if (call $log (i32.const 2)) end
               (call $log (i32.const 3))"#,
            u8::from(likely)
        )
    };
    let wat = format!(
        r#"(module
          (import "host" "log" (func $log (param i32)))
          (func $first {})
          (func $second {})
          (func (export "run") (param i32 i32)
            (call $first (local.get 0) (local.get 1))
            (call $second (local.get 1) (local.get 0))))"#,
        body(true),
        body(second_is_likely)
    );
    let mut subject = Subject::new(&wat, &["run 1 0", "run 0 1"]);
    subject.optimize(&format!("{configuration}; never = ['*']"))
}

fn hints(output: &Optimized) -> Vec<Option<bool>> {
    Branches::read(&output.wasm).unwrap().hints
}

#[track_caller]
fn check_conflict(output: &Optimized, merged: bool, dropped: bool) {
    let [it] = &output.report.hint_conflicts[..] else {
        panic!("not one conflict: {:?}", output.report.hint_conflicts);
    };
    assert_eq!(
        (&*it.first, &*it.second, it.branches),
        ("first", "second", 1)
    );
    assert_eq!((it.merged, it.dropped), (merged, dropped));
}

#[test]
fn keep_first_is_the_default_and_what_size_makes_of_separate() {
    for configuration in [
        "speed",
        "balanced; hint-conflict = 'keep-first'",
        "size; hint-conflict = 'separate'",
    ] {
        let output = merge(false, configuration);
        assert_eq!(hints(&output), [Some(true), Some(false)], "{configuration}");
        check_conflict(&output, true, false);
    }
}

#[test]
fn drop_loses_only_the_hint_in_dispute() {
    for preset in ["size", "balanced", "speed"] {
        let output = merge(false, &format!("{preset}; hint-conflict = 'drop'"));
        assert_eq!(hints(&output), [None, Some(false)], "{preset}");
        check_conflict(&output, true, true);
    }
}

#[test]
fn separate_keeps_both_functions() {
    for preset in ["balanced", "speed"] {
        let output = merge(false, &format!("{preset}; hint-conflict = 'separate'"));
        let mut hints = hints(&output);
        hints.sort();
        assert_eq!(hints, [false, false, false, true].map(Some), "{preset}");
        check_conflict(&output, false, false);
    }
}

#[test]
fn equal_hints_are_no_conflict() {
    for mode in ["keep-first", "drop", "separate"] {
        let output = merge(true, &format!("speed; hint-conflict = '{mode}'"));
        assert_eq!(hints(&output), [Some(true), Some(false)], "{mode}");
        assert_eq!(output.report.hint_conflicts, []);
    }
}
