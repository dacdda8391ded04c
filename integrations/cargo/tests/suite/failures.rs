//! Each failure says what to do next.

use crate::project::{OPTIMIZED, Project, assert_says};

/// Rust ships no standard library for it, so it is missing on every machine.
const MISSING_TARGET: &str = "wasm64-unknown-unknown";

#[test]
fn a_missing_target_says_how_to_add_it() {
    let project = Project::app("");
    let remedy = format!("add it with `rustup target add {MISSING_TARGET}`");
    assert_says(
        &project.run(&format!("--target {MISSING_TARGET}"), 1),
        &remedy,
    );
    project.write(
        ".cargo/config.toml",
        &format!("build.target = '{MISSING_TARGET}'"),
    );
    assert_says(&project.run("", 1), &remedy);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_native_target_is_refused_as_a_flag_and_passed_over_in_cargos_configuration() {
    let project = Project::app("");
    let stderr = project.run("--target x86_64-unknown-linux-gnu", 2);
    assert_says(&stderr, "not a WebAssembly target");
    project.write(
        ".cargo/config.toml",
        "build.target = 'x86_64-unknown-linux-gnu'",
    );
    project.run("--release", 0);
    assert_eq!(project.execute(OPTIMIZED), "42");
}

#[test]
#[ignore = "needs a wasm target"]
fn a_plain_library_is_told_to_be_a_cdylib() {
    let project = Project::empty();
    project.add_package("", "plain", "[workspace]");
    assert_says(
        &project.run("", 1),
        r#"`plain`; add `crate-type = ["cdylib"]`"#,
    );
}

#[test]
#[ignore = "needs a wasm target"]
fn a_failed_build_leaves_the_earlier_output() {
    let project = Project::app("");
    project.run("--release", 0);
    let earlier = project.read(OPTIMIZED);
    project.write("src/lib.rs", "compile_error!(\"on purpose\");");
    let stderr = project.run("--release", 1);
    assert_says(&stderr, "on purpose");
    assert_says(&stderr, "`cargo build` failed");
    assert_eq!(project.read(OPTIMIZED), earlier);
}

#[test]
#[ignore = "needs a wasm target"]
fn two_modules_of_one_name_are_refused() {
    let project = Project::app("");
    project.write("src/main.rs", "fn main() {}");
    assert_says(&project.run("--release", 1), "two modules would be written");
}

#[test]
fn wrong_calls_exit_with_2() {
    assert_says(&Project::empty().run("", 2), "could not find `Cargo.toml`");
    let project = Project::app("");
    assert_says(&project.run("--profile small", 2), "`[profile.small]`");
    assert_says(
        &project.run("--release --profile dev", 2),
        "cannot be used with",
    );
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn no_input_and_no_module_is_written_over() {
    let project = Project::app("");
    project.write("settings.txt", "rounds = 1");
    project.write("bench.mjs", "// A benchmark");
    project.write("old.wasm", "\0asm\x01\0\0\0");
    project.write("dist/app.wasm", "rounds = 1");
    let refuses = |args: &str, victim: &str, words: &str| {
        let earlier = project.read(victim);
        assert_says(&project.run(args, 2), words);
        assert_eq!(project.read(victim), earlier);
    };
    refuses(
        "--config settings.txt --report settings.txt",
        "settings.txt",
        "the report settings.txt would replace the settings file",
    );
    refuses(
        "train --pgo Cargo.toml -- node",
        "Cargo.toml",
        "would replace the settings file",
    );
    refuses(
        "train --pgo bench.mjs -- node bench.mjs",
        "bench.mjs",
        "would replace the command's file",
    );
    refuses(
        "train --pgo old.wasm -- node",
        "old.wasm",
        "which is a WebAssembly module",
    );
    refuses(
        "tune -o old.wasm",
        "old.wasm",
        "which is a WebAssembly module",
    );
    assert!(!project.path("target").exists());

    refuses(
        "-r --config dist/app.wasm --out-dir dist",
        "dist/app.wasm",
        "would replace the settings file",
    );
    let said = project.run("train -r --pgo new/app.wasm --out-dir new -- node", 2);
    assert_says(
        &said,
        "the output module new/app.wasm would replace the input profile",
    );
    assert!(!project.path("new").exists());
}
