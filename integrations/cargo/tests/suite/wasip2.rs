//! A real component runs on Wasmtime, with the same output before and after.

use std::process::Command;

use crate::project::{Project, finish};

const PROGRAM: &str = r#"
use std::collections::HashMap;

fn main() {
    let mut counts = HashMap::new();
    for word in std::env::args().skip(1) {
        *counts.entry(word.to_uppercase()).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort();
    println!("{counts:?} {:.3}", (counts.len() as f64).sqrt());
}
"#;

/// Wasmtime's Python package has WASI built in, which takes minutes to compile from source.
const RUNNER: &str = r#"
import sys
from wasmtime import Store, WasiConfig, component

store, wasi = Store(), WasiConfig()
wasi.argv = sys.argv[1:]
wasi.inherit_stdout()
store.set_wasi(wasi)
linker = component.Linker(store.engine)
linker.add_wasip2()
program = component.Component.from_file(store.engine, sys.argv[1])
instance = linker.instantiate(store, program)
[name] = program.type.exports(store.engine)
run = instance.get_export_index(store, "run", instance.get_export_index(store, name))
instance.get_func(store, run)(store)
"#;

fn output_of(project: &Project, component: &str) -> String {
    let mut python = Command::new("python3");
    python.args(["-c", RUNNER]).arg(project.path(component));
    let output = python.args(["b", "é", "B"]).output();
    let output = output.expect("this test needs `python3`, with the `wasmtime` package");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs a wasm target and Python"]
fn a_component_gives_the_same_output() {
    const BUILT: &str = "target/wasm32-wasip2/release/app.wasm";
    const OPTIMIZED: &str = "target/inline-opt/wasm32-wasip2/release/app.wasm";
    const EXPECTED: &str = "[(\"B\", 2), (\"É\", 1)] 1.414\n";
    for profile in ["", "[profile.release]\nstrip = true"] {
        let project = Project::empty();
        project.add_package("", "app", &format!("[workspace]\n{profile}"));
        project.write("src/main.rs", PROGRAM);
        finish(
            &mut project.cargo("build --release --target wasm32-wasip2"),
            0,
        );
        let said = project.run("--release --target wasm32-wasip2", 0);
        assert!(!said.contains("warning"), "{said}");

        assert_eq!(output_of(&project, BUILT), EXPECTED);
        assert_eq!(output_of(&project, OPTIMIZED), EXPECTED);
        assert!(wasmparser::Parser::is_component(&project.read(OPTIMIZED)));
        assert!(project.read(OPTIMIZED).len() < project.read(BUILT).len() * 19 / 20);
    }
}
