//! With no settings, we strip what wasm-pack strips, and ship less.

use std::env;
use std::path::Path;

use crate::project::{NO_INSTALL, Project, finish, has_names, has_section};

#[test]
#[ignore = "needs wasm-pack, wasm-opt and Node"]
fn a_release_build_is_smaller_than_wasm_packs_with_binaryen() {
    let project = Project::new("lean", "");
    // Not on PATH, where it would reach every other build.
    let binaryen = env::var_os("BINARYEN_ROOT").expect("this test needs BINARYEN_ROOT");
    let inherited = env::var_os("PATH").unwrap();
    let path = [Path::new(&binaryen).join("bin")]
        .into_iter()
        .chain(env::split_paths(&inherited));
    let mut wasm_pack =
        project.command(&format!("wasm-pack build {NO_INSTALL} -t nodejs -d theirs"));
    finish(wasm_pack.env("PATH", env::join_paths(path).unwrap()), 0);
    project.build("-t nodejs -d built");
    project.run(
        &format!("wasm-pack build {NO_INSTALL} -t nodejs --no-opt -d after"),
        0,
    );
    project.run("wasm-pack-inline after", 0);
    for way in ["built", "after"] {
        let (ours, theirs) = (project.module(way), project.module("theirs"));
        assert!(
            ours.len() < theirs.len(),
            "{} and {}",
            ours.len(),
            theirs.len()
        );
        assert!(!has_names(&ours) && !has_names(&theirs));
        assert_eq!(project.execute(way), "42");
    }
}

#[test]
#[ignore = "needs wasm-pack"]
fn what_wasm_pack_would_keep_stays() {
    let project = Project::new(
        "kept",
        "[package.metadata.wasm-pack.profile.release]\nwasm-opt = ['-O', '-g']",
    );
    for flags in ["--release", "--dev"] {
        project.build(flags);
        assert!(has_names(&project.module("pkg")), "{flags}");
        assert!(
            !has_section(&project.module("pkg"), ".debug_info"),
            "{flags}"
        );
    }
}
