//! `inline-opt tune`

use inline_opt_config::{Preset, Settings};
use inline_opt_driver::Goal;

use crate::modules::{MEDIUM, function};
use crate::sandbox::{Sandbox, assert_says};

/// The search ends by itself long before this.
const TUNE: &str = "tune in.wasm -o tuned.toml --budget 600";

/// Inlining `name` lets its caller cancel it against the same steps, which no trial of the call
/// alone can see. The same call in a second caller gains nothing.
fn hidden_gain(id: u32, name: &str) -> String {
    // The id's bits pick the operations, so that no two functions can share a body.
    let step = |index: u32| {
        let operation = ["clz", "popcnt"][(id >> index) as usize & 1];
        let factor = 1_000_000_007 + 2 * index;
        format!("i32.{operation} i32.const {factor} i32.mul ")
    };
    let body = format!("local.get 0 {}", (0..MEDIUM).map(step).collect::<String>());
    format!(
        r#"(func $f{id} {name} (param i32) (result i32) {body})
        (global (export "keep{id}") funcref (ref.func $f{id}))
        (func $gains{id} (export "gains{id}") (param i32) (result i32)
          (call $f{id} (local.get 0)) {body} i32.sub)
        (func $loses{id} (export "loses{id}") (param i32) (result i32)
          (i32.div_u (call $f{id} (local.get 0)) (local.get 0)))"#
    )
}

/// With a [`hidden_gain`] for each name.
fn program(names: &[&str]) -> String {
    let named = |(id, name): (u32, &&str)| hidden_gain(id, &format!(r#"(@name "{name}")"#));
    format!(
        r#"(module {}
          (func (export "run") (param i32) (result i32)
            (i32.add (call $gains0 (local.get 0)) (call $loses0 (local.get 0)))))"#,
        (0..).zip(names).map(named).collect::<String>()
    )
}

fn text(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read("tuned.toml")).unwrap()
}

fn settings(sandbox: &Sandbox) -> Settings {
    Settings::from_toml(&text(sandbox)).unwrap()
}

/// The number before `words`.
fn figure(text: &str, words: &str) -> usize {
    let before = text.split(words).next().unwrap();
    let number = before.split_whitespace().last().unwrap();
    number.replace(',', "").parse().unwrap()
}

#[test]
fn the_goal_is_the_settings_unless_the_flag_names_another() {
    let sandbox = Sandbox::with(&program(&["app::mix"]));
    let said = sandbox.run(&format!("{TUNE} --set goal=gzip"), 0);
    assert_says(&said, "bytes with gzip");
    assert!(settings(&sandbox).goal.is_compressed());
    let said = sandbox.run(&format!("{TUNE} --set goal=gzip --goal size"), 0);
    assert!(!said.contains("with gzip"), "{said}");
}

#[test]
fn each_goal_beats_the_preset_and_replays_to_the_figure_in_the_file() {
    let sandbox = Sandbox::with(&program(&["app::mix"]));
    let plain = sandbox.optimized("--preset size");
    for (flag, goal) in [
        ("size", Goal::Size),
        ("gzip", Goal::Gzip),
        ("brotli", Goal::Brotli),
    ] {
        assert_says(
            &sandbox.run(&format!("{TUNE} --goal {flag}"), 0),
            "nothing is left to try",
        );
        assert_eq!(settings(&sandbox).preset, Preset::Size);
        let replayed = sandbox.optimized("--config tuned.toml --threads 1");
        assert_eq!(figure(&text(&sandbox), " ->"), goal.measure(&plain));
        assert_eq!(figure(&text(&sandbox), " bytes"), goal.measure(&replayed));
        assert!(goal.measure(&replayed) < goal.measure(&plain), "{flag}");
        assert_eq!(
            sandbox.run("in.wasm -o out.wasm -q --config tuned.toml", 0),
            ""
        );
        assert_eq!(sandbox.read("out.wasm"), replayed);
        assert_eq!(sandbox.execute("out.wasm"), sandbox.execute("in.wasm"));
    }
}

#[test]
fn one_run_judges_many_decisions() {
    let names: Vec<String> = (0..30).map(|id| format!("mix{id}")).collect();
    let sandbox = Sandbox::with(&program(
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
    ));
    let stderr = sandbox.run(TUNE, 0);
    assert!(
        figure(&stderr, " trials in") > 3 * figure(&stderr, " runs"),
        "{stderr}"
    );
    let rules = settings(&sandbox).rules;
    let callers: Vec<_> = rules.iter().filter_map(|it| it.caller.as_deref()).collect();
    assert!(
        callers.iter().all(|it| !it.starts_with("loses")),
        "{callers:?}"
    );
    assert_eq!(
        callers.iter().filter(|it| it.starts_with("gains")).count(),
        names.len()
    );
}

#[test]
fn rules_give_readable_names_that_match_one_function() {
    let sandbox = Sandbox::with(&program(&[
        "_ZN3app3mix17h0123456789abcdefE",
        "_ZN3app7generic17h1111111111111111E",
        "_ZN3app7generic17h2222222222222222E",
        "<[T]>::f::{{closure}}*",
        r"\1b[2J",
    ]));
    sandbox.run(TUNE, 0);
    for callee in [
        r#""app::mix""#,
        r#""app::generic::h1111111111111111""#,
        r#""app::generic::h2222222222222222""#,
        r"'<\[T\]>::f::\{\{closure\}\}\*'",
        r##""#12""##,
    ] {
        assert_says(&text(&sandbox), &format!("callee = {callee}"));
    }
}

#[test]
fn a_changed_program_gets_one_warning_and_the_rules_that_still_match() {
    let sandbox = Sandbox::with(&program(&["kept", "a", "b", "c"]));
    sandbox.run(TUNE, 0);
    let changed = program(&["kept", "renamed"]);
    sandbox.write("in.wasm", wat::parse_str(changed).unwrap());
    let stderr = sandbox.run("in.wasm -o out.wasm -q --config tuned.toml", 0);
    assert_eq!(stderr.lines().count(), 1, "{stderr}");
    assert_says(&stderr, "no call matches 3 of the");
    assert!(sandbox.read("out.wasm").len() < sandbox.optimized("--preset size").len());

    sandbox.run(&format!("{TUNE} --config tuned.toml"), 0);
    assert_says(&text(&sandbox), "renamed");
    assert_eq!(
        sandbox.run("in.wasm -o out.wasm -q --config tuned.toml", 0),
        ""
    );
}

#[test]
fn the_users_steering_is_kept_and_beats_tuned_rules() {
    let sandbox = Sandbox::with(&program(&["mix"]));
    let never = r#"--set never=["mix"]"#;
    let plain = sandbox.optimized(&format!("--preset size {never}"));
    sandbox.run(TUNE, 0);
    assert_eq!(
        sandbox.optimized(&format!("--config tuned.toml {never}")),
        plain
    );

    sandbox.run(&format!("{TUNE} {never} --set names=strip"), 0);
    assert_says(&text(&sandbox), "never = [\"mix\"]\nnames = \"strip\"");
    assert!(!text(&sandbox).contains("callee = \"mix\""));
}

#[test]
fn the_numbers_are_searched_from_the_preset_that_is_given() {
    let sandbox = Sandbox::with(&program(&["mix"]));
    sandbox.run(&format!("{TUNE} --preset speed --set threshold=500"), 0);
    let tuned = settings(&sandbox);
    assert_eq!(tuned.preset, Preset::Speed);
    assert!(tuned.threshold.at(0) < 500.0);
    assert!(
        sandbox.optimized("--config tuned.toml").len() < sandbox.optimized("--preset speed").len()
    );
}

#[test]
fn a_budget_too_small_for_a_trial_gives_the_preset() {
    let sandbox = Sandbox::with(&program(&["mix"]));
    let stderr = sandbox.run("tune in.wasm -o tuned.toml --budget 0.000001", 0);
    assert_says(&stderr, "0 trials in 1 run");
    assert_eq!(settings(&sandbox), Settings::preset(Preset::Size));
}

#[test]
fn wrong_calls_are_refused_and_no_file_is_lost() {
    let sandbox = Sandbox::new();
    for budget in ["0", "-1", "nan", "inf", "soon"] {
        let stderr = sandbox.run(&format!("tune in.wasm -o tuned.toml --budget={budget}"), 2);
        assert_says(&stderr, "give a number of seconds");
    }
    assert_says(
        &sandbox.run(&format!("{TUNE} --goal zstd"), 2),
        "size, gzip, brotli",
    );
    sandbox.write("Cargo.toml", "[package]");
    for (name, words) in [
        ("Cargo.toml", "`tune` did not write it"),
        ("in.wasm", "would replace the input module"),
    ] {
        let earlier = sandbox.read(name);
        assert_says(&sandbox.run(&format!("tune in.wasm -o {name}"), 2), words);
        assert_eq!(sandbox.read(name), earlier);
    }
    sandbox.write("in.wasm", "\0asm");
    sandbox.run(TUNE, 1);
    assert_eq!(sandbox.file_names(), ["Cargo.toml", "in.wasm"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_writes_the_best_so_far() {
    use std::io::{BufRead, BufReader, Read};
    use std::process::{Command, Stdio};

    // These calls share their caller, so each takes a run of its own.
    let ids = || 0..500;
    let helper = |id| {
        function(&format!(r#"$f{id} (export "f{id}")"#), MEDIUM)
            .replace("local.get 0", &format!("local.get 0 i32.load offset={id}"))
    };
    let sandbox = Sandbox::with(&format!(
        r#"(module (memory (export "memory") 1) {}
          (func (export "run") (param i32) (result i32) local.get 0 {}))"#,
        ids().map(helper).collect::<String>(),
        ids().map(|id| format!("call $f{id} ")).collect::<String>(),
    ));
    let mut child = sandbox
        .command(TUNE)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut said).unwrap();
    assert_says(&said, "tuning, ");
    let interrupt = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &interrupt])
            .status()
            .unwrap()
            .success()
    );
    stderr.read_to_string(&mut said).unwrap();
    assert!(child.wait().unwrap().success(), "{said}");
    assert_says(&said, "interrupted");
    assert_eq!(
        figure(&text(&sandbox), " bytes"),
        sandbox.optimized("--config tuned.toml").len()
    );
}
