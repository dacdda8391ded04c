//! The linker's relocations, across wasm-bindgen.

use crate::project::{NO_INSTALL, Project, assert_says};

/// `run(20)` is `"42"`, by way of what wasm-bindgen reads or rewrites: a start function, closures of
/// both kinds, a caught exception and references.
const LIBRARY: &str = r#"
use std::hint::black_box;
use wasm_bindgen::prelude::*;
#[wasm_bindgen(inline_js = "export const call = (f) => f(1); export function fail() { throw 'no' }")]
extern "C" {
    #[wasm_bindgen(js_name = call)]
    fn borrowing(f: &dyn Fn(u32) -> u32) -> u32;
    #[wasm_bindgen(js_name = call)]
    fn owning(f: &Closure<dyn FnMut(u32) -> u32>) -> u32;
    #[wasm_bindgen(catch)]
    fn fail() -> Result<(), JsValue>;
}
static mut TEN: &str = "";
#[wasm_bindgen(start)]
fn start() { unsafe { TEN = black_box("10") } }
#[wasm_bindgen]
pub fn run(x: u32) -> String {
    assert!(x != 0, "only for a panic: {:?}", black_box(1.5));
    let ten: u32 = unsafe { TEN }.parse().unwrap();
    let text = black_box("nine long").to_owned();
    let closure = Closure::new(move |y: u32| y + text.len() as u32);
    let caught = fail().is_err() as u32;
    format!("{}", borrowing(&|y| y + x) + owning(&closure) + ten + caught)
}
#[wasm_bindgen]
pub fn test_text(x: u32) -> String { format!("only for a test: {x:x}") }
"#;

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn the_data_of_panics_and_of_removed_exports_goes() {
    let settings =
        "[package.metadata.inline]\npanics = 'trap'\nremove-exports = ['test_*']\nnames = 'strip'";
    let project = Project::new("pruned", settings);
    project.write("src/lib.rs", LIBRARY);
    for (line, folder) in [
        (
            &*format!("wasm-pack-inline build {NO_INSTALL} -t nodejs"),
            "pkg",
        ),
        // It starts again from the module that the build kept.
        ("wasm-pack-inline pkg --preset size", "pkg"),
        (
            "cargo inline-opt --release --bindgen-target nodejs --out-dir out",
            "out",
        ),
    ] {
        assert_says(
            &project.run(line, 0),
            "the data that only they reach is removed",
        );
        assert_eq!(project.execute(folder), "42");
        let wasm = project.module(folder);
        let text = String::from_utf8_lossy(&wasm);
        for words in ["only for a", "src/lib.rs", "linking", "inline-opt.linked"] {
            assert!(!text.contains(words), "{line}: {words}");
        }
    }
}
