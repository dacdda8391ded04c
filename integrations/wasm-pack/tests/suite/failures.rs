//! Each failure says what to do, and loses nothing.

use std::fs;
use std::path::Path;

use crate::project::{NO_INSTALL, Project, assert_says, finish};

const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

#[test]
fn a_missing_or_empty_folder_says_what_to_run() {
    let project = Project::new("empty", "");
    assert_says(
        &project.run("wasm-pack-inline", 1),
        "run `wasm-pack-inline build`",
    );
    project.write("pkg/package.json", "{}");
    assert_says(
        &project.run("wasm-pack-inline", 1),
        "pkg has no .wasm file; run",
    );
}

#[test]
fn a_bad_module_is_left_alone_and_holds_up_no_other() {
    let project = Project::new("bad", "");
    project.write("pkg/a.wasm", "not a module");
    project.write("pkg/b.wasm", EMPTY_MODULE);
    let said = project.run("wasm-pack-inline", 1);
    assert_says(&said, "a.wasm: the input is not a WebAssembly module");
    assert_says(&said, "b.wasm: 8 -> 8 bytes");
    assert_eq!(project.read("pkg/a.wasm"), b"not a module");
    assert_eq!(project.files_in("pkg"), ["a.wasm", "b.wasm"]);
}

#[test]
fn a_folder_away_from_its_crate_needs_the_manifest() {
    let project = Project::new("away", "");
    project.write("pkg/a.wasm", EMPTY_MODULE);
    fs::create_dir(project.path("crate")).unwrap();
    for name in ["Cargo.toml", "src"] {
        fs::rename(project.path(name), project.path("crate").join(name)).unwrap();
    }
    assert_says(&project.run("wasm-pack-inline", 2), "`--manifest-path`");
    project.run("wasm-pack-inline --manifest-path crate/Cargo.toml", 0);
    let mut from_the_crate = project.command("wasm-pack-inline ../pkg");
    finish(from_the_crate.current_dir(project.path("crate")), 0);
}

#[test]
fn a_missing_wasm_pack_says_how_to_install_it() {
    let project = Project::new("toolless", "");
    let own = Path::new(env!("CARGO_BIN_EXE_wasm-pack-inline"));
    let mut command = project.command("wasm-pack-inline build");
    command
        .env("PATH", own.parent().unwrap())
        .env("CARGO", env!("CARGO"));
    assert_says(&finish(&mut command, 1), "`cargo install wasm-pack`");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn a_failed_build_leaves_the_earlier_package() {
    let project = Project::new("broken", "");
    project.build("-t nodejs");
    let earlier = project.module("pkg");
    project.write("src/lib.rs", "compile_error!(\"on purpose\");");
    let said = project.run(&format!("wasm-pack-inline build {NO_INSTALL} -t nodejs"), 1);
    assert_says(&said, "on purpose");
    assert_says(&said, "`wasm-pack build` failed");
    assert!(project.module("pkg") == earlier);
    assert_eq!(project.execute("pkg"), "42");
}

#[test]
fn mistakes_show_before_the_build() {
    let needs_a_pass =
        "[package.metadata.wasm-pack.profile.release]\nwasm-opt = ['-O', '--asyncify']";
    for (tables, flags, words) in [
        (
            "[package.metadata.inline]\ntreshold = 1",
            "",
            "did you mean `threshold`?",
        ),
        ("", "--profile small", "`[profile.small]`"),
        ("", "--dev --release", "cannot be used with"),
        (needs_a_pass, "", "cannot do `--asyncify`"),
    ] {
        let project = Project::new("mistaken", tables);
        assert_says(
            &project.run(&format!("wasm-pack-inline build {NO_INSTALL} {flags}"), 2),
            words,
        );
        assert!(!project.path("target").exists());
    }
}

#[test]
fn no_input_and_no_module_is_written_over() {
    let project = Project::new("clashing", "");
    project.write("settings.txt", "rounds = 1");
    project.write("module.json", EMPTY_MODULE);
    project.write("pkg/a.wasm", EMPTY_MODULE);
    for command in [
        "wasm-pack-inline",
        &format!("wasm-pack-inline build {NO_INSTALL}"),
    ] {
        for (flags, words) in [
            (
                "--config settings.txt --report ./settings.txt",
                "would replace the settings file",
            ),
            ("--report module.json", "which is a WebAssembly module"),
        ] {
            assert_says(&project.run(&format!("{command} {flags}"), 2), words);
        }
    }
    assert_says(
        &project.run("wasm-pack-inline --pgo pkg/a.wasm", 2),
        "would replace the input profile",
    );
    assert_eq!(project.read("settings.txt"), b"rounds = 1");
    assert_eq!(project.read("module.json"), EMPTY_MODULE);
    assert!(!project.path("target").exists());
}
