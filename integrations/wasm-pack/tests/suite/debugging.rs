//! DWARF and source maps get through wasm-bindgen and both adapters.

use std::fs::File;

use crate::project::{NO_INSTALL, Project, assert_says, finish, has_section};

const LIBRARY: &str = "use wasm_bindgen::prelude::*;
#[inline(never)] fn fetch(at: u32) -> u32 {
    unsafe { *((at - 4) as *const u32) }
}
#[wasm_bindgen] pub fn run(at: u32) -> u32 {
    fetch(at) + 1
}";

#[test]
#[ignore = "needs wasm-pack and Node"]
fn a_crash_of_the_shipped_module_is_traced_to_its_line() {
    let project = Project::new("crashing", "[profile.release]\ndebug = true");
    project.write("src/lib.rs", LIBRARY);
    for build in [
        "cargo inline-opt -r --bindgen-target nodejs --out-dir pkg".to_owned(),
        format!("wasm-pack-inline build {NO_INSTALL} -t nodejs"),
    ] {
        project.run(&format!("{build} --set debug=keep"), 0);
        assert!(has_section(&project.module("pkg"), ".debug_info"));
        project.run(&format!("{build} --set debug=strip --set names=strip"), 0);
        let stripped = project.module("pkg");
        project.run(
            &format!("{build} --debug-out pkg/debug.wasm --deny-warnings"),
            0,
        );
        assert!(project.module("pkg").starts_with(&stripped));
        assert!(!has_section(&project.module("pkg"), ".debug_info"));

        project.write(
            "trace.txt",
            project.run("node -e require('./pkg/crashing.js').run(0)", 1),
        );
        let mut symbolize =
            project.command("inline-opt symbolize pkg/debug.wasm --module pkg/crashing_bg.wasm");
        let text = finish(
            symbolize.stdin(File::open(project.path("trace.txt")).unwrap()),
            0,
        );
        for words in [
            "at crashing::fetch (",
            "src/lib.rs:3:16) [inlined]",
            "src/lib.rs:6:5)",
        ] {
            assert_says(&text, words);
        }
    }
    // The debug file in the folder is no module to optimize.
    let said = project.run("wasm-pack-inline --debug-out pkg/debug.wasm", 0);
    assert_says(&said, "debug file: pkg/debug.wasm, with names and DWARF");
    project.run("wasm-pack-inline", 0);
    assert!(!has_section(&project.module("pkg"), ".debug_info"));
    assert_says(
        &project.build("-t nodejs"),
        "the DWARF of cargo's `debug` is stripped",
    );
}

#[test]
fn a_map_in_the_folder_is_always_rewritten_from_the_original() {
    // `f` is `nop`, `unreachable`, and the map has a line for the second.
    const MODULE: &[u8] = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x02\x01\0\x07\x05\x01\x01f\0\0\
        \x0a\x06\x01\x04\0\x01\0\x0b\0\x1c\x10sourceMappingURL\x0am.wasm.map";
    let project = Project::new("mapped", "");
    project.write("pkg/m.wasm", MODULE);
    project.write(
        "pkg/m.wasm.map",
        r#"{"version":3,"sources":["a.rs"],"mappings":"+BAIA"}"#,
    );
    let map_after = |flags: &str| {
        project.run(&format!("wasm-pack-inline --deny-warnings {flags}"), 0);
        String::from_utf8(project.read("pkg/m.wasm.map")).unwrap()
    };
    let first = map_after("");
    assert_says(&first, "8BAIA");
    for flags in ["", "--set debug=strip", "--set rounds=1"] {
        assert_eq!(map_after(flags), first, "{flags}");
    }
    assert!(has_section(&project.read("pkg/m.wasm"), "sourceMappingURL"));
}
