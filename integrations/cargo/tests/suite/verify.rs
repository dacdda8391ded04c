//! `--verify` and `cargo inline-opt verify`

use crate::project::{BUILT, OPTIMIZED, Project, assert_says};

/// With a second argument, it prints whether the module still has a function of that name. So a
/// right optimizer seems to make a difference, by inlining the only call.
const TEST: &str = r#"
    import { readFileSync } from "node:fs";
    const [path, name] = process.argv.slice(2);
    const { module, instance } = await WebAssembly.instantiate(readFileSync(path));
    console.log(instance.exports.run(20));
    if (name) console.log(Buffer.from(WebAssembly.Module.customSections(module, "name")[0]).includes(name));
"#;

#[test]
#[ignore = "needs a wasm target and Node"]
fn generated_calls_check_even_a_module_that_is_up_to_date() {
    let project = Project::app("");
    let said = project.run("--release --verify --min-reach 90", 0);
    assert_says(&said, "app.wasm and its output: no difference found");
    assert_says(&project.run("--release", 0), "up to date");
    assert_says(&project.run("--release --verify", 0), "code reached");
    assert_eq!(project.execute(OPTIMIZED), "42");
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_command_is_run_on_each_module() {
    let project = Project::app("");
    project.write("test.mjs", TEST);
    for path in [OPTIMIZED, BUILT, "{wasm}", "{dir}/app.wasm"] {
        let said = project.run(&format!("verify --release -- node test.mjs {path}"), 0);
        assert_says(&said, "calls compared: 1,");
        assert!(project.read(OPTIMIZED).len() < project.read(BUILT).len());
    }
    assert_eq!(project.execute(OPTIMIZED), "42");
    let said = project.run(
        "verify --release --out-dir unsure -- node --version {wasm}",
        3,
    );
    assert_says(&said, "never loaded the module");
    assert_eq!(project.read("unsure/app.wasm"), project.read(OPTIMIZED));
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_difference_is_traced_to_an_inlined_call() {
    let project = Project::app("[package.metadata.inline]\nalways = ['app::helper']");
    project.write("test.mjs", TEST);
    let said = project.run("verify --release -- node test.mjs {wasm} helper", 1);
    assert_says(&said, "line 2 of the output differs\n  before: true");
    assert_says(&said, "run -> app::helper");
    assert!(!project.path(OPTIMIZED).exists());
}
