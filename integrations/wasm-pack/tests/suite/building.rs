//! `wasm-pack-inline build`

use crate::browser::answer_of_page;
use crate::project::{NO_INSTALL, Project, assert_says, has_names};

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn each_target_runs_and_gets_smaller() {
    let project = Project::new(
        "targets",
        "[package.metadata.inline]\nalways = ['NAME::helper']",
    );
    for target in ["nodejs", "bundler", "web"] {
        project.run(
            &format!("wasm-pack build {NO_INSTALL} --no-opt -t {target} -d plain"),
            0,
        );
        let said = project.build(&format!("--target {target} --out-dir {target}"));
        assert!(!said.contains("matches no function"), "{said}");
        assert!(project.module(target).len() < project.module("plain").len());
    }
    assert_eq!(project.execute("nodejs"), "42");
    assert_eq!(project.execute("bundler"), "42");
    let page = "<script type=module>
        import init, { run } from './targets.js';
        init().then(() => run(20)).catch(String).then(answer => fetch('/answer/' + answer));
        </script>";
    project.write("web/index.html", page);
    assert_eq!(answer_of_page(&project.path("web")), "42");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn wasm_packs_profiles_select_tables_and_profiling_keeps_names() {
    let project = Project::new(
        "profiles",
        "[package.metadata.inline.profile]
        dev.never = ['from-dev']
        release = { never = ['from-release'], names = 'strip' }
        profiling.never = ['from-profiling']
        bench.never = ['from-bench']",
    );
    for (flags, tables, keeps_names) in [
        ("", &["release"][..], false),
        ("--release", &["release"], false),
        ("--dev", &["dev"], true),
        ("--profiling", &["release", "profiling"], true),
        ("--profile bench", &["release", "bench"], false),
    ] {
        let said = project.build(&format!("-t nodejs {flags}"));
        let mut seen = vec!["dev", "release", "profiling", "bench"];
        seen.retain(|table| said.contains(&format!("`from-{table}` matches no function")));
        assert_eq!(seen, tables, "{flags}");
        assert!(!said.contains("never used"), "{said}");
        assert_eq!(has_names(&project.module("pkg")), keeps_names, "{flags}");
        assert_eq!(project.execute("pkg"), "42");
    }
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn the_crates_folder_and_cargos_arguments_get_through() {
    let project = Project::new("arguments", "[features]\nneeded = []");
    let guard = b"#[cfg(not(feature = \"needed\"))] compile_error!(\"no feature\");";
    project.write(
        "src/lib.rs",
        [&project.read("src/lib.rs"), &guard[..]].concat(),
    );
    for flags in [
        "--features needed",
        "-- --features needed",
        ".. --preset size --features needed",
        ".. -d pkg -- -F needed",
    ] {
        let line = format!("wasm-pack-inline build {NO_INSTALL} -t nodejs {flags}");
        let said =
            crate::project::finish(project.command(&line).current_dir(project.path("src")), 0);
        assert_says(&said, "pkg/arguments_bg.wasm: ");
    }
    assert_eq!(project.execute("pkg"), "42");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_profile_that_strips_hides_no_name_from_the_globs() {
    let tables = "[profile.release.package.NAME]\nstrip = true
        [package.metadata.inline]\nalways = ['NAME::helper']";
    let project = Project::new("stripped", tables);
    let said = project.build("-t nodejs");
    assert!(!said.contains("matches no function"), "{said}");
    assert!(!has_names(&project.module("pkg")));
    assert_eq!(project.execute("pkg"), "42");
    project.run(
        "cargo inline-opt -r --bindgen-target nodejs --out-dir cargo",
        0,
    );
    assert!(project.module("cargo") == project.module("pkg"));
    assert_says(&project.run("wasm-pack-inline", 0), "up to date");

    project.run(
        &format!("wasm-pack build {NO_INSTALL} --no-opt -t nodejs"),
        0,
    );
    assert_says(
        &project.run("wasm-pack-inline", 0),
        r#"set `strip = "debuginfo"`"#,
    );
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn panics_trap_and_a_limit_fails_the_build() {
    let project = Project::new("trapping", "[profile.release]\nstrip = true");
    project.build("-t nodejs -d plain");
    let build = format!("wasm-pack-inline build {NO_INSTALL} -t nodejs");
    let said = project.run(&format!("{build} --set panics=trap --set max-gzip=100"), 1);
    assert_says(&said, "panics: trap at once");
    assert_says(&said, "over `max-gzip` (100)");
    assert!(project.module("pkg").len() < project.module("plain").len());
    assert_eq!(project.execute("pkg"), "42");
}
