//! A crate outside the workspace links each library, from its `build.rs`.

use std::fs;
use std::path::Path;

use crate::project::{Project, finish, has_names, workspace};

const BUILD_SCRIPT: &str = r#"
fn main() {
    let guest = ["--release", "--manifest-path", "../Cargo.toml"];
    let nodejs = ["--bindgen-target", "nodejs", "--out-dir", "../cargo"];
    let built = cargo_inline_opt::build([&guest[..], &nodejs].concat()).unwrap();
    assert!(built.modules[0].size_after < built.modules[0].size_before);
    assert!(built.warnings[0].contains("`nothing` matches no function"));
    println!("cargo::rustc-env=GUEST={}", built.modules[0].path.display());

    let packed = wasm_pack_inline::build(["..", "--mode", "no-install", "-t", "nodejs"]).unwrap();
    assert_eq!(packed.warnings.len(), 1);
    assert!(wasm_pack_inline::optimize(["../pkg"]).unwrap().modules[0].reused);
    inline_opt::wasm_opt(["-Oz", "../pkg/linked_bg.wasm", "-o", "../small.wasm"]).unwrap();

    assert_eq!(cargo_inline_opt::build(["--help"]).unwrap_err().status(), 2);
    let failure = wasm_pack_inline::optimize(["../pkg", "--verify"]).unwrap_err();
    assert!(failure.to_string().contains("without its `verify` feature"));
    assert_eq!(wasm_pack_inline::optimize(["nowhere"]).unwrap_err().status(), 1);
    assert_eq!(inline_opt::wasm_opt(["--asyncify"]).unwrap_err().status(), 2);
    let failure = cargo_inline_opt::build([&guest[..], &["--features", "absent"]].concat());
    assert!(failure.unwrap_err().to_string().contains("absent"));
    println!("cargo::rustc-env=PRINTED={}/..", std::env::var("OUT_DIR").unwrap());
}"#;

/// Cargo keeps what a build script prints beside its `OUT_DIR`.
const MAIN: &str = r#"
fn main() {
    let stdout = include_str!(concat!(env!("PRINTED"), "/output"));
    assert!(stdout.lines().all(|line| line.starts_with("cargo::rustc-env")), "{stdout}");
    assert_eq!(include_str!(concat!(env!("PRINTED"), "/stderr")), "");
    print!("{}", include_bytes!(env!("GUEST")).len());
}"#;

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn the_libraries_optimize_and_neither_print_nor_exit() {
    let project = Project::new("linked", "[package.metadata.inline]\nnever = ['nothing']");
    let root = workspace();
    let manifest = format!(
        "[package]\nname = 'host'\nedition = '2024'
        [workspace]
        [profile.dev]\nincremental = false\ndebug = false
        [build-dependencies]
        inline-opt = {{ path = {:?}, default-features = false }}
        cargo-inline-opt = {{ path = {:?}, default-features = false }}
        wasm-pack-inline = {{ path = {:?}, default-features = false }}",
        root.join("crates/cli"),
        root.join("integrations/cargo"),
        root.join("integrations/wasm-pack"),
    );
    project.write("host/Cargo.toml", manifest);
    project.write("host/build.rs", BUILD_SCRIPT);
    project.write("host/src/main.rs", MAIN);
    fs::copy(root.join("Cargo.lock"), project.path("host/Cargo.lock")).unwrap();

    // The inner builds share the other tests' folder, and the outer one must not lock that.
    let own_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("linked");
    let mut cargo = project.command("cargo run --quiet --manifest-path host/Cargo.toml --config");
    cargo.arg(format!("build.build-dir={own_folder:?}"));
    assert_eq!(
        finish(&mut cargo, 0),
        project.module("cargo").len().to_string()
    );
    assert_eq!(project.execute("cargo"), "42");
    assert_eq!(project.execute("pkg"), "42");
    assert!(!has_names(&project.read("small.wasm")));
}
