//! `cargo inline-opt` and the wasm-opt stand-in on a wasm-bindgen crate.

use crate::browser::answer_of_page;
use crate::project::{NO_INSTALL, Project, assert_says, has_names};

const SETTINGS: &str = "[workspace.metadata.inline]\nnever = ['core::panicking::*']
    [package.metadata.inline]\nnever = ['NAME::helper']
    [package.metadata.inline.profile.release]\npreset = 'speed'\nnames = 'strip'";

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn one_settings_text_gives_the_same_bytes_by_every_way() {
    let project = Project::new("same", SETTINGS);
    let wasm_pack = format!("wasm-pack build {NO_INSTALL} -t nodejs");
    project.run(&format!("{wasm_pack} --no-opt -d cli"), 0);
    project.run(
        "inline-opt cli/same_bg.wasm -o defaults.wasm --set names=strip",
        0,
    );
    let said = project.run(
        "inline-opt cli/same_bg.wasm -o cli/same_bg.wasm --config Cargo.toml --profile release",
        0,
    );
    assert!(!said.contains("warning"), "{said}");
    assert!(project.module("cli") != project.read("defaults.wasm"));

    project.run(
        "cargo inline-opt -r --bindgen-target nodejs --out-dir cargo",
        0,
    );
    project.build("-t nodejs -d built");
    project.run(&format!("{wasm_pack} --no-opt -d after"), 0);
    project.run("wasm-pack-inline after", 0);
    project.run("inline-opt wasm-opt --install bin", 0);
    project.run(&format!("{wasm_pack} -d stand-in"), 0);
    for way in ["cli", "cargo", "built", "after", "stand-in"] {
        assert!(project.module(way) == project.module("cli"), "{way}");
        assert_eq!(project.execute(way), "42", "{way}");
    }
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn cargo_runs_wasm_bindgen_first() {
    let project = Project::new("bound", SETTINGS);
    let snippet = br#"#[wasm_bindgen(inline_js = "export const two = () => 2")] extern "C" { fn two() -> u32; }
        #[wasm_bindgen(start)] fn start() { assert_eq!(two(), 2) }"#;
    project.write(
        "src/lib.rs",
        [&project.read("src/lib.rs"), &snippet[..]].concat(),
    );
    let build = "cargo inline-opt -r --out-dir out";
    project.run(build, 0);
    assert_eq!(project.execute("out"), "42");
    assert_says(&project.run(build, 0), "up to date");

    let earlier = project.module("out");
    let said = project.run(&format!("{build} --bindgen-target nowhere"), 1);
    assert_says(&said, "wasm-bindgen failed");
    assert!(project.module("out") == earlier);

    let said = project.run("cargo inline-opt explain -r --callee bound::helper", 0);
    assert_says(&said, "forbids it");
}

/// Fetches the module under the hash that Trunk put in the page, which fails if they differ.
const PAGE: &str = r#"<!doctype html><html><head>
<link data-trunk rel="rust" data-wasm-opt="z">
<script>
addEventListener("TrunkApplicationStarted", async () => {
  const { href, integrity } = document.querySelector("link[href$='.wasm'][integrity^=sha]");
  const hash = await fetch(href, { integrity }).then(() => "intact", () => "broken");
  fetch(`/answer/${wasmBindings.run(20)}-${hash}`);
});
</script></head><body></body></html>"#;

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn trunks_page_loads_with_its_hash_intact() {
    let project = Project::new(
        "page",
        "[package.metadata.inline]\nnames = 'keep'\nnever = ['NAME::helper']",
    );
    project.write("index.html", PAGE);
    project.run("inline-opt wasm-opt --install bin", 0);
    let said = project.run("trunk build --release --offline --skip-version-check", 0);
    assert_says(&said, "settings: Cargo.toml");
    assert!(!said.contains("matches no function"), "{said}");
    assert_eq!(answer_of_page(&project.path("dist")), "42-intact");

    let name = project
        .files_in("dist")
        .into_iter()
        .find(|it| it.ends_with(".wasm"));
    let module = format!("dist/{}", name.unwrap());
    let optimized = project.read(&module);
    assert!(has_names(&optimized));
    assert!(optimized.len() < project.module("target/wasm-bindgen/release").len());

    // The page can tell: this is what a hook after the build would do.
    project.run(
        &format!("inline-opt {module} -o {module} --set names=strip"),
        0,
    );
    assert_eq!(answer_of_page(&project.path("dist")), "42-broken");
}

#[test]
#[ignore = "needs wasm-pack and its tools"]
fn cargo_removes_the_data_of_panics_before_wasm_bindgen_runs() {
    let project = Project::new("pruned", "");
    let has_messages = |flags: &str| {
        project.run(&format!("cargo inline-opt -r --out-dir out {flags}"), 0);
        assert_eq!(project.execute("out"), "42");
        String::from_utf8_lossy(&project.module("out")).contains("capacity overflow")
    };
    assert!(has_messages(""));
    assert!(!has_messages("--set panics=trap"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs wasm-bindgen and Node"]
fn another_release_of_wasm_bindgen_will_do_if_it_has_the_schema() {
    let project = Project::new("schema", "");
    // The real program, from further on in PATH, under another version.
    let script = r#"#!/bin/sh
        [ "$1" = --version ] && echo wasm-bindgen 0.2.1 && exit
        PATH=${PATH#*"${0%/*}":}
        exec wasm-bindgen "$@""#;
    // By a child, since a script can't be run while another thread's fork holds it open.
    project.write("script", script);
    project.run("mkdir bin", 0);
    project.run("install script bin/wasm-bindgen", 0);
    assert_says(&project.run("wasm-bindgen --version", 0), "0.2.1\n");
    project.run("cargo inline-opt -r --out-dir out --deny-warnings", 0);
    assert_eq!(project.execute("out"), "42");
}
