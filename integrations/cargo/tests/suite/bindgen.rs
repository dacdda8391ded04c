//! A package that needs a wasm-bindgen which isn't there. wasm-pack-inline's tests run the real one.

use crate::project::{LIBRARY, Project, assert_says, finish};

/// `app` looks as if it used a release of wasm-bindgen that no machine has.
fn project() -> Project {
    let project = Project::app("[dependencies]\nwasm-bindgen.path = 'fake'");
    project.write(
        "fake/Cargo.toml",
        "[package]\nname = 'wasm-bindgen'\nversion = '0.2.999'\nedition = '2024'",
    );
    project.write("fake/src/lib.rs", "");
    let marker =
        r#"#[unsafe(link_section = "__wasm_bindgen_unstable")] pub static M: [u8; 1] = [0];"#;
    project.write("src/lib.rs", &format!("{LIBRARY}{marker}"));
    project
}

const REMEDY: &str = "`cargo install wasm-bindgen-cli --version 0.2.999`";

#[test]
#[ignore = "needs a wasm target and wasm-bindgen"]
fn another_version_is_refused_and_holds_up_no_other_module() {
    let project = project();
    project.write("src/bin/tool.rs", "fn main() {}");
    let stderr = project.run("--release --out-dir out", 1);
    assert_says(
        &stderr,
        "`app` uses wasm-bindgen 0.2.999, and the `wasm-bindgen` on PATH is 0.2.",
    );
    assert_says(&stderr, REMEDY);
    assert_eq!(project.files_in("out"), ["tool.wasm"]);
}

#[test]
fn a_missing_program_says_what_to_install() {
    let project = project();
    let mut command = project.cargo("inline-opt --release");
    // Cargo and rustc may share a folder with wasm-bindgen, so name them in full.
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_cargo-inline-opt")).parent();
    command
        .env("PATH", ours.unwrap())
        .env("RUSTC", toolchain.join("rustc"));
    let stderr = finish(&mut command, 1);
    assert_says(&stderr, "there is no `wasm-bindgen` on PATH");
    assert_says(&stderr, REMEDY);
}
