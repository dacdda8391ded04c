//! The numbers behind a verdict: what a trial removes, what that is worth, and the penalties.

use inline_opt_core::{Decision, Reason};

use crate::subject::{Subject, arithmetic, decisions};

const COSTS: [&str; 5] = [
    "call-penalty",
    "alloc-cost",
    "prim-cost",
    "branch-cost",
    "indirect-cost",
];

/// `speed` with these keys, and with 0 for each cost and threshold that they leave out.
fn only(keys: &str) -> String {
    let others = [
        "loop-penalty",
        "lifting-benefit",
        "threshold",
        "toplevel-threshold",
    ];
    let is_given = |key: &str| keys.split("; ").any(|it| it.starts_with(key));
    let unset = COSTS.into_iter().chain(others).filter(|key| !is_given(key));
    let zeroes: String = unset.map(|key| format!("; {key} = 0")).collect();
    format!("speed{zeroes}; {keys}")
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found}, not {expected}");
}

/// `run` calls `$callee`, whose body starts with `code`, with 1 as `$known`.
fn callee_with(code: &str) -> Subject {
    let ballast = arithmetic(12);
    let wat = format!(
        r#"(module
          (import "host" "log" (func $log (param i32)))
          (type $box (struct (field i32)))
          (table 2 funcref)
          (elem (i32.const 1) $log)
          (global $kept (export "kept") (mut anyref) (ref.null any))
          (func $callee (export "callee") (param $x i32) (param $known i32) (result i32)
            (local $box (ref null $box))
            {code}
            local.get $x {ballast})
          (func $run (export "run") (param i32) (result i32)
            (i32.clz (call $callee (local.get 0) (i32.const 1)))))"#
    );
    Subject::new(&wat, &["run 3", "callee 2 1"])
}

#[test]
fn each_cost_values_its_own_kind_of_operation() {
    let mut subject = callee_with(
        "(local.set $box (struct.new $box (local.get $x)))
         (if (i32.eqz (local.get $known)) (then (global.set $kept (local.get $box))))
         (if (i32.gt_u (local.get $known) (i32.const 5)) (then (call $log (local.get $x))))
         (call $log (i32.popcnt (i32.clz (local.get $known))))
         (call_indirect (param i32) (local.get $x) (local.get $known))",
    );
    let removed = (subject.decide(&only("threshold = 1000"), "run", "callee")).removed;
    assert_eq!(
        (removed.allocs, removed.branches, removed.indirect),
        (1, 2, 1)
    );
    assert!(removed.calls >= 1 && removed.prims >= 2, "{removed:?}");
    let counts = [
        removed.calls,
        removed.allocs,
        removed.prims,
        removed.branches,
        removed.indirect,
    ];
    for (cost, count) in COSTS.into_iter().zip(counts) {
        let keys = format!("threshold = 1000; {cost} = 7");
        let decision = subject.decide(&only(&keys), "run", "callee");
        assert_eq!(decision.benefit, 7.0 * f64::from(count), "{cost}");
    }
}

#[test]
fn each_cost_alone_can_win_a_call() {
    let code = [
        "",
        "(local.set $box (struct.new $box (local.get $x)))
         (if (i32.eqz (local.get $known)) (then (global.set $kept (local.get $box))))",
        "(call $log (i32.popcnt (local.get $known)))",
        "(if (local.get $known) (then (call $log (local.get $x))))",
        "(call_indirect (param i32) (local.get $x) (local.get $known))",
    ];
    for (cost, code) in COSTS.into_iter().zip(code) {
        for (worth, expected) in [(0, false), (500, true)] {
            let keys = format!("{cost} = {worth}");
            let decision = callee_with(code).decide(&only(&keys), "run", "callee");
            assert_eq!(decision.inlined, expected, "{keys}: {decision:?}");
        }
    }
}

#[test]
fn a_list_gives_each_round_its_value() {
    for key in ["call-penalty", "threshold"] {
        for (list, winning_round) in [("[500, 0]", 1), ("[0, 500]", 2), ("[0, 0, 500]", 3)] {
            let output = callee_with("").optimize(&only(&format!("{key} = {list}; rounds = 3")));
            let last = decisions(&output, "run", "callee").pop().unwrap();
            let found = (last.inlined, last.round, last.pass_round);
            assert_eq!(
                found,
                (true, winning_round, winning_round - 1),
                "{key} = {list}"
            );
        }
    }
}

/// The first verdict on the `CALL` in `code`.
fn site_in(code: &str, keys: &str) -> Decision {
    let code = code.replace("CALL", "(call $log (call $callee (local.get 0)))");
    let ballast = arithmetic(12);
    let wat = format!(
        r#"(module
          (import "host" "log" (func $log (param i32)))
          (import "host" "next" (func $next (result i32)))
          (func $callee (export "callee") (param i32) (result i32) local.get 0 {ballast})
          (func $run (export "run") (param i32) {code}))"#
    );
    Subject::new(&wat, &["run 3", "run 0"]).decide(&only(keys), "run", "callee")
}

const IN_BRANCH: &str = "(if (call $next) (then CALL))";

#[test]
fn each_enclosing_branch_scales_the_benefit() {
    let in_two = "(if (call $next) (then (if (call $next) (then CALL)) (call $log (i32.const 0))))";
    let after = "(if (call $next) (then (call $log (i32.const 0)))) CALL";
    for factor in [0.0_f64, 1.0, 3.0] {
        for (code, branches) in [("CALL", 0), (after, 0), (IN_BRANCH, 1), (in_two, 2)] {
            let keys = format!("threshold = 1000; call-penalty = 80; branch-factor = {factor}");
            let decision = site_in(code, &keys);
            assert_close(decision.frequency, (1.0 + factor).powi(-branches));
            assert_close(decision.benefit, 80.0 * decision.frequency);
        }
    }
    assert!(site_in(IN_BRANCH, "call-penalty = 80; branch-factor = 0").inlined);
    assert!(!site_in(IN_BRANCH, "call-penalty = 80; branch-factor = 9").inlined);
}

#[test]
fn loops_raise_the_benefit() {
    let in_loop = |code: &str| format!("(loop {code} (br_if 0 (i32.eqz (call $next))))");
    let [outside, inside, nested] = ["CALL", &in_loop("CALL"), &in_loop(&in_loop("CALL"))]
        .map(|code| site_in(code, "call-penalty = 15"));
    assert!(outside.frequency < inside.frequency && inside.frequency < nested.frequency);
    assert_eq!((outside.in_loop, outside.inlined), (false, false));
    assert_eq!((inside.in_loop, inside.inlined), (true, true));
}

#[test]
fn a_path_that_ends_in_a_trap_is_worth_next_to_nothing() {
    let doomed = site_in(
        "(if (call $next) (then CALL unreachable))",
        "call-penalty = 200",
    );
    assert!(doomed.frequency < 0.01 && !doomed.inlined, "{doomed:?}");
    assert!(site_in(IN_BRANCH, "call-penalty = 200").inlined);
}

/// The start function and `run` both hold `code`. With a known argument `$wide` is a constant,
/// which takes more bytes than the call.
fn toplevel(code: &str) -> Subject {
    let wat = format!(
        r#"(module
          (import "host" "next" (func $next (result i32)))
          (global $result (export "result") (mut i64) (i64.const 0))
          (func $wide (export "wide") (param i64) (result i64)
            (i64.mul (local.get 0) (i64.const 0x123456789abcdef)))
          (func $init {code})
          (start $init)
          (func $run (export "run") {code} (drop (call $next))))"#
    );
    Subject::new(&wat, &["run"])
}

const CONSTANT: &str = "(global.set $result (call $wide (i64.const 3)))";
const UNKNOWN: &str = "(global.set $result (call $wide (i64.extend_i32_u (call $next))))";

#[test]
fn code_that_runs_once_has_its_own_threshold() {
    for (once, other) in [(100, -5), (-5, 100)] {
        let keys = only(&format!("toplevel-threshold = {once}; threshold = {other}"));
        for (caller, is_toplevel, threshold) in [("init", true, once), ("run", false, other)] {
            let it = toplevel(UNKNOWN).decide(&keys, caller, "wide");
            let expected = (is_toplevel, f64::from(threshold), threshold > 0);
            assert_eq!((it.toplevel, it.threshold, it.inlined), expected);
        }
    }
}

#[test]
fn lifting_pays_for_a_constant_outside_any_branch_in_code_that_runs_once() {
    let in_branch = format!("(if (call $next) (then {CONSTANT}))");
    for (code, caller, worth, benefit) in [
        (CONSTANT, "init", 50, 50.0),
        (CONSTANT, "init", 0, 0.0),
        (CONSTANT, "run", 50, 0.0),
        (UNKNOWN, "init", 50, 0.0),
        (&in_branch, "init", 50, 0.0),
    ] {
        let keys = only(&format!("lifting-benefit = {worth}"));
        let it = toplevel(code).decide(&keys, caller, "wide");
        assert_eq!(
            (it.benefit, it.inlined),
            (benefit, benefit > 0.0),
            "{code} in {caller}"
        );
    }
}

/// `$large` has this body. One caller passes it 0, and the other an unknown value.
fn large_callee(body: &str) -> Subject {
    let wat = format!(
        r#"(module
          (func $large (export "large") (param i32) (result i32) {body})
          (func $unknown (export "unknown") (param i32) (result i32)
            (i32.clz (call $large (local.get 0))))
          (func $known (export "known") (result i32) (i32.clz (call $large (i32.const 0)))))"#
    );
    Subject::new(&wat, &["unknown 3", "known"])
}

#[test]
fn a_large_callee_with_no_known_argument_gets_no_trial() {
    let work = arithmetic(400);
    let body =
        format!("(if (result i32) (local.get 0) (then local.get 0 {work}) (else i32.const 7))");
    let output = large_callee(&body).optimize("speed");
    let unknown = decisions(&output, "unknown", "large");
    assert!(!unknown.is_empty());
    for it in unknown {
        assert_eq!((it.reason, it.tried), (Reason::TooLarge, false));
    }
    let known = &decisions(&output, "known", "large")[0];
    assert!(known.inlined && known.tried, "{known:?}");
}

#[test]
fn a_trial_goes_on_while_the_copy_folds_to_a_constant() {
    for steps in [10, 50, 100, 200, 400] {
        let body = format!("local.get 0 i32.const 5 i32.add {}", arithmetic(steps));
        let it = large_callee(&body).decide("speed", "known", "large");
        assert!(it.inlined, "{steps} steps: {it:?}");
    }
}

#[test]
fn the_penalties_are_independent_and_only_live_code_counts() {
    let spin = "(loop (br_if 0 (i32.gt_u (local.tee $x (i32.shr_u (local.get $x) (i32.const 1)))
                                         (i32.const 9))))";
    let log = "(call $log (local.get $x))";
    let dead = format!("(if (i32.eqz (local.get $known)) (then {spin} {log}))");
    for (code, calls, loops) in [
        (log.to_owned(), 1, 0),
        (spin.to_owned(), 0, 1),
        (format!("{spin} {log} {spin}"), 1, 2),
        (dead.clone(), 0, 0),
        (format!("{dead} {spin}"), 0, 1),
    ] {
        let mut subject = callee_with(&code);
        for (call, lap) in [(0, 0), (7, 0), (0, 100), (7, 100)] {
            let keys = format!("threshold = 1000; call-penalty = {call}; loop-penalty = {lap}");
            let it = subject.decide(&only(&keys), "run", "callee");
            assert_eq!(
                it.penalty,
                f64::from(calls * call + loops * lap),
                "{keys}: {code}"
            );
            assert_eq!(
                it.benefit,
                f64::from(it.removed.calls * call),
                "{keys}: {code}"
            );
        }
        let it = subject.decide(
            &only("threshold = 200; loop-penalty = 500"),
            "run",
            "callee",
        );
        assert_eq!(it.inlined, loops == 0, "{code}");
    }
}
