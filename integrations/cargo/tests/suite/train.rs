//! `cargo inline-opt train`

use std::fs::File;

use crate::project::{OPTIMIZED, Project, assert_says, finish};

pub const BENCH: &str = r#"
    import { readFileSync } from "node:fs";
    const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
    for (let i = 0; i < 10; i++) instance.exports.run(i);
    process.exitCode = Number(process.argv[3]);
"#;

#[test]
#[ignore = "needs a wasm target and Node"]
fn one_command_builds_records_and_optimizes() {
    let project = Project::app("[package.metadata.inline]\npgo = 'bench/typical.profile'");
    project.write("bench.mjs", BENCH);
    let train = |status: i32| {
        let command = format!("train --release -- node bench.mjs {{wasm}} {status}");
        project.run(&command, status)
    };
    assert_says(&train(5), "nothing was optimized");
    assert!(!project.path(OPTIMIZED).exists());

    let said = train(0);
    assert_says(&said, "typical.profile: 30 calls");
    assert_says(&said, "100.0% of its counts");
    assert_eq!(project.execute(OPTIMIZED), "42");

    let trained = project.read(OPTIMIZED);
    assert_says(&project.run("--release", 0), "the profile matches");
    assert_eq!(project.read(OPTIMIZED), trained);
    // The cache must not hide a change of the profile.
    project.write("bench/typical.profile", "damaged");
    assert_says(&project.run("--release", 1), "not a profile");
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_command_may_spell_out_the_instrumented_modules_path() {
    let project = Project::app("");
    project.write("bench.mjs", BENCH);
    let train = "train --release -- node bench.mjs target/inline-opt/instrumented/app.wasm 0";
    for _ in 0..2 {
        assert_says(&project.run(train, 0), "app.profile: 30 calls");
    }
    assert_eq!(project.execute(OPTIMIZED), "42");
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn every_run_of_a_wasi_command_gets_the_same_input() {
    let project = Project::app("");
    let main = r#"fn main() { assert_eq!(std::io::stdin().lines().count(), 3) }"#;
    project.write("src/bin/tool.rs", main);
    project.write("input.txt", "a\nb\nc\n");
    let mut train =
        project.cargo("inline-opt train -r --bin tool --target wasm32-wasip1 -- {wasm}");
    let said = finish(
        train.stdin(File::open(project.path("input.txt")).unwrap()),
        0,
    );
    assert_says(&said, "pgo/wasm32-wasip1/release/tool.profile");
    assert_says(&said, "the best of");
    assert!(!said.contains("warning"), "{said}");
}
