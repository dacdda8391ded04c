//! `--report`, for one module and for several.

use crate::project::{Project, assert_says};

#[test]
#[ignore = "needs a wasm target"]
fn a_lone_module_gets_the_file_as_named_and_several_add_their_names() {
    let project = Project::app("");
    let stderr = project.run("-r --out-dir one --report one/calls.json", 0);
    assert_says(&stderr, "report: one/calls.json");
    assert_eq!(project.files_in("one"), ["app.wasm", "calls.json"]);
    let report = String::from_utf8(project.read("one/calls.json")).unwrap();
    assert_says(&report, r#""callee": "app::helper""#);

    project.write("examples/demo.rs", "fn main() {}");
    project.run("-r --lib --examples --report several/calls.txt", 0);
    let names = ["calls.app.txt", "calls.examples.demo.txt"];
    assert_eq!(project.files_in("several"), names);
    let report = String::from_utf8(project.read("several/calls.app.txt")).unwrap();
    assert_says(&report, "run -> app::helper");
}

#[test]
fn an_unknown_format_is_refused_before_the_build() {
    let project = Project::app("");
    assert_says(&project.run("--report calls.csv", 2), "no known one");
    assert!(!project.path("target").exists());
}

#[test]
#[ignore = "needs a wasm target"]
fn timings_are_cargos_and_ours() {
    let project = Project::app("");
    assert!(
        project
            .run("--release --timings", 0)
            .contains("remove-unused")
    );
    assert!(project.path("target/cargo-timings").is_dir());
}
