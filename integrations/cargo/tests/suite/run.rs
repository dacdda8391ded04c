//! `cargo inline-opt run` and `test`. wasm-pack-inline's tests have wasm-bindgen's runner.

use crate::project::{Project, assert_says};

/// Runs a WASI program, which learns whether its module has names.
const RUNNER: &str = r#"
const [wasm, ...args] = process.argv.slice(2);
const code = new WebAssembly.Module(require("fs").readFileSync(wasm));
const env = { NAMES: String(WebAssembly.Module.customSections(code, "name").length) };
const wasi = new (require("wasi").WASI)({ version: "preview1", args: [wasm, ...args], env });
process.exitCode = wasi.start(new WebAssembly.Instance(code, wasi.getImportObject()));
"#;

const MAIN: &str = r#"fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    println!("names: {}, {args:?}", std::env::var("NAMES").unwrap());
    std::process::exit(args.len() as i32);
}"#;

const TESTS: &str = r#"
/// ```
/// assert_eq!(std::env::var("NAMES").unwrap(), "0");
/// ```
pub fn documented() {}
#[test] fn is_stripped() { assert_eq!(std::env::var("NAMES").unwrap(), "0") }
#[test] #[ignore] fn fails() { panic!() }
"#;

fn project(settings: &str, runner: &str) -> Project {
    let project = Project::empty();
    let settings = format!(
        "[package.metadata.inline]\nnames = 'strip'\ndebug = 'strip'\nrounds = 0\n{settings}"
    );
    project.add_package("", "app", &format!("[workspace]\n{settings}"));
    project.write("run it.cjs", RUNNER);
    project.write(
        ".cargo/config.toml",
        &format!("build.target = 'wasm32-wasip1'\n{runner}"),
    );
    project
}

/// Checks the exit status, and returns stdout and stderr.
#[track_caller]
fn output(command: &mut std::process::Command, status: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn run_gives_the_runner_the_module_that_build_writes() {
    let project = project(
        "",
        r#"target.'cfg(target_os = "wasi")'.runner = ['node', 'run it.cjs']"#,
    );
    project.write("src/main.rs", MAIN);
    assert_says(&output(&mut project.cargo("run -r"), 0), "names: 1, []");
    let said = output(&mut project.cargo("inline-opt run -r -- a --release -q"), 3);
    assert_says(&said, r#"names: 0, ["a", "--release", "-q"]"#);
    assert_says(&project.run("build -r", 0), "up to date");

    let mut command = project.cargo("inline-opt run -r");
    command.env(
        "CARGO_TARGET_WASM32_WASIP1_RUNNER",
        "node -p process.argv[1]",
    );
    assert_says(
        &output(&mut command, 0),
        "target/inline-opt/wasm32-wasip1/release/app.wasm\n",
    );
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn test_optimizes_each_module_without_the_limits_of_the_shipped_one() {
    let project = project(
        "max-size = 10\nkeep-exports = ['run']",
        "target.wasm32-wasip1.runner = ['node', 'run it.cjs']",
    );
    project.write("src/lib.rs", TESTS);
    let said = output(&mut project.cargo("inline-opt test -r"), 0);
    assert_eq!(
        said.matches("test result: ok. 1 passed").count(),
        2,
        "{said}"
    );
    let said = output(
        &mut project.cargo("inline-opt test -r --lib fails -- --ignored"),
        1,
    );
    assert_says(&said, "up to date");
    assert_says(&said, "test fails ...");
}

#[test]
fn run_without_a_runner_says_where_to_set_one() {
    let said = project("", "").run("run", 2);
    assert_says(&said, "set `runner` under `[target.wasm32-wasip1]`");
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn run_and_test_leave_the_trained_module_as_it_is() {
    const TRAINED: &str = "target/inline-opt/wasm32-wasip1/release/app.wasm";
    let project = project("", "target.wasm32-wasip1.runner = ['node', 'run it.cjs']");
    project.write("src/main.rs", "fn main() { println!(\"ran\") }");
    output(&mut project.cargo("inline-opt train -r -q -- {wasm}"), 0);
    let trained = project.read(TRAINED);
    let said = output(&mut project.cargo("inline-opt run -r"), 0);
    assert_says(&said, "100.0% of its counts");
    assert_says(&said, "ran\n");
    assert!(project.read(TRAINED) == trained);
    output(&mut project.cargo("inline-opt test -r --bins"), 0);
    assert!(project.read(TRAINED) == trained);
}
