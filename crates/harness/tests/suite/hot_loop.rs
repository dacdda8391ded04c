//! Under `speed`, a call in a loop gets the same verdict whoever else calls the callee.

use std::collections::{BTreeMap, BTreeSet};

use inline_opt_core::{Optimized, Reason, Stage};
use wasmparser::{ValType, Validator, WasmFeatures};

use crate::subject::{Subject, arithmetic, decisions};

/// With no other caller, `$mode` is a constant and `$hash` has one caller.
fn hash_map(steps: usize, others: &str) -> Subject {
    let half = arithmetic(steps / 2);
    let wat = format!(
        r#"(module
          (memory (export "memory") 1)
          (func $hash (param i32) (result i32) local.get 0 {half})
          (func $put (param $key i32) (param $mode i32)
            (if (local.get $mode) (then (i32.store (i32.const 512) (local.get $key) {half})))
            (i32.store8 (local.get $key) (call $hash (local.get $key)) {half}))
          (func $fill (export "fill") (param $n i32)
            (loop $again
              (call $put (local.get $n) (i32.const 0))
              (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))
          {others})"#
    );
    Subject::new(&wat, &["fill 9"])
}

const TWO_CALLERS: &str = r#"
    (func (export "a") (param i32) (call $put (local.get 0) (i32.const 0)))
    (func (export "b") (param i32) (call $put (i32.load (local.get 0)) (i32.const 0)))"#;
const OTHERS: [&str; 5] = [
    TWO_CALLERS,
    r#"(func (export "a") (param i32) (call $put (local.get 0) (i32.const 1)))"#,
    r#"(func (export "a") (param i32) (result i32) (i32.clz (call $hash (local.get 0))))"#,
    r#"(func (export "a") (param i32)
         (loop (call $put (local.get 0) (local.get 0)) (br_if 0 (i32.load (i32.const 0)))))"#,
    r#"(export "put" (func $put))"#,
];

#[test]
fn for_callees_of_any_size() {
    let mut outcomes = BTreeSet::new();
    for steps in [2, 8, 24, 40, 56, 80, 120, 300, 1500] {
        let verdicts = |others| {
            let output = hash_map(steps, others).optimize("speed");
            let both = ["put", "hash"].map(|callee| decisions(&output, "fill", callee));
            assert!(!both[0].is_empty());
            both.map(|all| all.iter().any(|it| it.inlined))
        };
        let alone = verdicts("");
        for others in OTHERS {
            assert_eq!(verdicts(others), alone, "{steps} steps, with {others}");
        }
        outcomes.insert(alone[0]);
    }
    assert_eq!(
        outcomes.len(),
        2,
        "the sizes lie on both sides of the limit"
    );
}

#[test]
fn other_presets_mark_a_verdict_that_rests_on_being_the_last_call() {
    for preset in ["size", "balanced"] {
        let alone = hash_map(300, "").decide(preset, "fill", "put");
        assert_eq!((alone.inlined, alone.reason), (true, Reason::LastCall));
        assert!(alone.freed > 0.0);

        let shared = hash_map(300, TWO_CALLERS).optimize(preset);
        let shared = decisions(&shared, "fill", "put");
        assert!(!shared.is_empty() && shared.iter().all(|it| !it.inlined && it.freed == 0.0));
    }
}

#[test]
fn for_generated_modules() {
    let mut outcomes = [0, 0];
    for seed in 0..30 {
        let mut subject = Subject::generated(seed);
        let alone = loop_verdicts(&subject.optimize("speed"));
        if alone.is_empty() {
            continue;
        }
        let crowded = loop_verdicts(&with_more_callers(&subject, seed).optimize("speed"));
        // More callers keep more functions alive, so `crowded` has further entries.
        for (place, verdicts) in &alone {
            assert_eq!(crowded.get(place), Some(verdicts), "seed {seed}, {place:?}");
            (verdicts.iter()).for_each(|&(.., inlined)| outcomes[usize::from(inlined)] += 1);
        }
    }
    assert!(outcomes.iter().all(|&count| count >= 10), "{outcomes:?}");
}

/// By caller and round: each call's callee and site, and whether it is inlined.
type Verdicts = BTreeMap<(String, u32), BTreeSet<(String, u32, bool)>>;

fn loop_verdicts(output: &Optimized) -> Verdicts {
    let mut verdicts = Verdicts::new();
    for it in output.report.decisions.iter().filter(|it| it.in_loop) {
        assert_eq!(it.freed, 0.0, "{it:?}");
        if it.pass == Stage::Independent || it.inlined {
            let own = verdicts.entry((it.caller.clone(), it.round)).or_default();
            own.insert((it.callee.clone(), it.site, it.inlined));
        }
    }
    verdicts
}

/// Gives most functions one more caller, which passes constants and unknown values.
fn with_more_callers(subject: &Subject, seed: u64) -> Subject {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let types = validator.validate_all(&subject.wasm).unwrap();
    let text = wasmprinter::print_bytes(&subject.wasm).unwrap();
    let mut callers = String::new();
    for header in text.lines().filter(|line| line.starts_with("  (func $f")) {
        let between = |open, close| {
            let (_, rest) = header.split_once(open).unwrap();
            rest.split_once(close).unwrap().0.parse::<u32>().unwrap()
        };
        let (index, ty) = (between("(;", ";)"), between("(type ", ")"));
        let signature = types[types.as_ref().core_function_at(index)].unwrap_func();
        let argument = |(position, ty): (usize, &ValType)| match ty {
            ValType::I32 | ValType::I64 if rng.bool() => format!(" {ty}.const {}", rng.u8(..4)),
            _ => format!(" local.get {position}"),
        };
        let arguments: String = (signature.params().iter().enumerate())
            .map(argument)
            .collect();
        if rng.u8(..4) > 0 {
            callers += &format!(
                r#"(func (export "other{index}") (type {ty}) {arguments} call {index}
                     (call $poke (i32.const {index})))"#
            );
        }
    }
    let open = text.trim_end().strip_suffix(')').unwrap();
    Subject::with_calls(&format!("{open} {callers})"), subject.calls.clone())
}
