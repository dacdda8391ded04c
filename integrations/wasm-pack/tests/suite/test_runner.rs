//! `cargo inline-opt test` under the real `wasm-bindgen-test-runner`.

use crate::project::{Project, assert_says};

/// The one test passes only in a module without names, which shows that ours was run. The rest is
/// what the runner needs of the crate wasm-bindgen-test, which takes a minute to compile.
const TESTS: &str = r#"
use wasm_bindgen::prelude::*;
#[wasm_bindgen(inline_js = "exports.stack = () => new Error().stack; exports.call = it => it[0]() == 1")]
extern "C" { fn stack() -> String; fn call(tests: JsValue) -> bool; }

#[unsafe(export_name = "__wbgt__app::is_optimized")]
extern "C" fn test() -> bool { !stack().contains("is_optimized") }

#[wasm_bindgen] pub struct WasmBindgenTestContext;
#[wasm_bindgen] impl WasmBindgenTestContext {
    #[wasm_bindgen(constructor)] pub fn new() -> Self { Self }
    pub fn include_ignored(&self) {}
    pub fn filtered_count(&self) {}
    pub fn run(&self, tests: JsValue) -> bool { call(tests) }
}
#[wasm_bindgen] pub fn __wbgtest_cov_dump() {}
"#;

#[test]
#[ignore = "needs wasm-bindgen and Node"]
fn the_tests_run_on_the_optimized_module() {
    let project = Project::new("tested", "");
    project.write("src/lib.rs", TESTS);
    let test = "cargo inline-opt test -r --lib --set rounds=0";
    assert_says(
        &project.run(&format!("{test} --set names=strip"), 0),
        "calls inlined",
    );
    assert_says(&project.run(test, 1), "wasm-bindgen-test-runner ended with");
    assert_says(
        &project.run(&format!("{test} -- --list"), 0),
        "is_optimized: test",
    );
}
