//! `wasm-pack-inline` on a folder that wasm-pack wrote.

use crate::project::{NO_INSTALL, Project, assert_says, has_names};

const STEERED: &str = "[package.metadata.inline]\nalways = ['NAME::helper']\nnames = 'strip'";

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn it_works_in_place_and_a_second_run_starts_from_the_original() {
    let project = Project::new("again", STEERED);
    project.run(
        &format!("wasm-pack build {NO_INSTALL} --no-opt -t nodejs"),
        0,
    );
    let (files, original) = (project.files_in("pkg"), project.module("pkg"));
    project.run("wasm-pack-inline", 0);
    let first = project.module("pkg");
    assert!(first.len() < original.len() && !has_names(&first));

    let said = project.run("wasm-pack-inline ./pkg", 0);
    assert_says(&said, "up to date");
    assert!(!said.contains("warning"), "{said}");
    assert!(project.module("pkg") == first);

    project.run("wasm-pack-inline --set names=keep", 0);
    assert!(has_names(&project.module("pkg")));
    assert_eq!(project.files_in("pkg"), files);
    assert_eq!(project.execute("pkg"), "42");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn names_that_wasm_opt_dropped_are_explained() {
    let project = Project::new("nameless", STEERED);
    project.run("inline-opt wasm-opt --install bin", 0);
    project.run(&format!("wasm-pack build {NO_INSTALL} -t nodejs"), 0);
    let said = project.run("wasm-pack-inline", 0);
    assert_says(&said, "has lost the names");
    assert_says(&said, "--no-opt");
    assert_eq!(project.execute("pkg"), "42");
}
