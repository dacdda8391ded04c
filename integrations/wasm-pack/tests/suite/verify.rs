//! Verifying a package that uses wasm-bindgen.

use crate::project::{NO_INSTALL, Project, assert_says};

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn generated_calls_check_a_package() {
    let project = Project::new("checked", "");
    let build = format!("wasm-pack-inline build {NO_INSTALL} -t nodejs --verify --min-reach 100");
    assert_says(&project.run(&build, 3), "100% must be");
    assert_eq!(project.execute("pkg"), "42");
    assert_says(
        &project.run("wasm-pack-inline --verify", 0),
        "no difference found",
    );
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_command_is_followed_through_the_glue() {
    let project = Project::new("followed", "");
    let script = "console.log((await import(`${process.argv[2]}/followed.js`)).run(20))";
    project.write("test.mjs", script);
    for (glue, folder) in [("nodejs", "{dir}"), ("bundler", "./bundler")] {
        let flags = format!("--release --bindgen-target {glue} --out-dir {glue}");
        let said = project.run(
            &format!("cargo inline-opt verify {flags} -- node test.mjs {folder}"),
            0,
        );
        assert_says(&said, "no difference found");
        assert!(
            !said.contains("inconclusive") && !said.contains("fails"),
            "{said}"
        );
        assert_eq!(project.execute(glue), "42");
    }
}
