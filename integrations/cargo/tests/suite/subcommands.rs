//! `explain` and `tune` build first, and use the package's settings.

use crate::project::{OPTIMIZED, Project, assert_says};

const FORBIDS: &str = "[profile.release]\nstrip = true
    [package.metadata.inline.profile.release]\nnever = ['app::helper']";

#[test]
#[ignore = "needs a wasm target"]
fn explain_sees_the_profiles_table_and_names_that_cargo_would_strip() {
    let project = Project::app(FORBIDS);
    let mut explain = project.cargo("inline-opt explain -r --callee app::helper");
    let output = explain.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let answer = String::from_utf8(output.stdout).unwrap();
    assert_says(&answer, "run -> app::helper");
    assert_says(&answer, "forbids it");
    assert!(!project.path(OPTIMIZED).exists());
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn tune_writes_a_file_that_replays_with_the_packages_settings() {
    let project = Project::app(FORBIDS);
    project.run("tune -r -o tuned.toml --budget 5", 0);
    let tuned = String::from_utf8(project.read("tuned.toml")).unwrap();
    assert_says(&tuned, r#"preset = "size""#);
    assert_says(&tuned, "app::helper");
    project.run("-r --preset size", 0);
    let untuned = project.read(OPTIMIZED).len();
    project.run("-r --config tuned.toml", 0);
    assert!(project.read(OPTIMIZED).len() <= untuned);
    assert_eq!(project.execute(OPTIMIZED), "42");
}

#[test]
#[ignore = "needs a wasm target"]
fn they_take_one_module() {
    let project = Project::app("");
    project.write("src/bin/tool.rs", "fn main() {}");
    for command in ["explain", "tune -o tuned.toml"] {
        let stderr = project.run(&format!("{command} -r"), 2);
        assert_says(&stderr, "cargo built 2");
        assert_says(&stderr, "`--lib`");
    }
}

#[test]
fn a_wrong_call_is_refused_before_the_build() {
    let project = Project::app("");
    assert_says(&project.run("explain --callee [", 2), "invalid glob");
    assert_says(&project.run("tune -o Cargo.toml", 2), "did not write it");
    assert!(!project.path("target").exists());
}
