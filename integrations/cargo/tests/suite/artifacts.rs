//! Which modules are optimized, and where they go.

use crate::project::{BUILT, CDYLIB, LIBRARY, OPTIMIZED, Project, assert_says};

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_module_gets_smaller_and_behaves_the_same() {
    let project = Project::app("");
    assert_says(&project.run("--release", 0), "with gzip");
    assert_eq!(project.execute(BUILT), "42");
    assert_eq!(project.execute(OPTIMIZED), "42");
    assert!(project.read(OPTIMIZED).len() < project.read(BUILT).len());
}

#[test]
#[ignore = "needs a wasm target"]
fn cargos_own_file_is_untouched_and_a_second_run_gives_the_same_bytes() {
    let project = Project::app("");
    project.build_release();
    let built = project.read(BUILT);
    let stderr = project.run("--release", 0);
    assert!(!stderr.contains("Compiling"), "{stderr}");
    let first = project.read(OPTIMIZED);
    assert_eq!(project.run("--release --quiet", 0), "");
    assert_eq!(project.read(OPTIMIZED), first);

    let stderr = project.run(
        "--release --out-dir target/wasm32-unknown-unknown/release",
        2,
    );
    assert_says(&stderr, "cargo's own file");
    assert_eq!(project.read(BUILT), built);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_dev_profile_is_the_default_and_cargos_flags_get_through() {
    let project = Project::empty();
    let tables = format!("{CDYLIB}[workspace]\n[features]\nexport = []");
    project.add_package("app", "app", &tables);
    project.write(
        "app/src/lib.rs",
        &format!("#![cfg(feature = \"export\")]{LIBRARY}"),
    );
    project.run(
        "--manifest-path app/Cargo.toml --target-dir out -F export --offline -j 1",
        0,
    );
    let optimized = "out/inline-opt/wasm32-unknown-unknown/debug/app.wasm";
    assert_eq!(project.execute(optimized), "42");
}

#[test]
#[ignore = "needs a wasm target"]
fn binaries_and_examples_are_optimized_as_selected() {
    let project = Project::app("");
    project.write("src/bin/tool.rs", "fn main() {}");
    project.write("examples/tool.rs", "fn main() {}");
    project.run("-r --out-dir all", 0);
    assert_eq!(project.files_in("all"), ["app.wasm", "tool.wasm"]);
    project.run("-r --out-dir some --bins --example tool", 0);
    assert_eq!(project.files_in("some"), ["tool.wasm"]);
    assert_eq!(project.files_in("some/examples"), ["tool.wasm"]);
}

#[test]
#[ignore = "needs a wasm target"]
fn only_the_selected_members_are_optimized() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['one', 'two', 'plain']\ndefault-members = ['one']",
    );
    let needs_two = format!("{CDYLIB}[dependencies]\ntwo.path = '../two'");
    project.add_package("one", "one", &needs_two);
    project.add_package("two", "two", CDYLIB);
    project.add_package("plain", "plain", "");
    let cases: [(&str, &[&str]); 5] = [
        ("", &["one.wasm"]),
        ("--workspace", &["one.wasm", "two.wasm"]),
        ("--workspace --exclude two", &["one.wasm"]),
        ("-p t*", &["two.wasm"]),
        ("-p two@0.1", &["two.wasm"]),
    ];
    for (index, (flags, expected)) in cases.into_iter().enumerate() {
        project.run(&format!("-r {flags} --out-dir out{index}"), 0);
        assert_eq!(
            project.files_in(&format!("out{index}")),
            expected,
            "{flags}"
        );
    }
    let stderr = project.run("-r -p two -p plain", 0);
    assert_says(&stderr, "warning: cargo built no .wasm file for `plain`");
    assert_says(&project.run("-p three", 2), "`three` is not a member");
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_wasi_program_runs_as_before() {
    let project = Project::app("");
    let main = r#"fn main() { println!("{}", app::run(std::env::args().count() as u32 + 19)) }"#;
    project.write("src/bin/tool.rs", main);
    project.run("-r --bin tool --target wasm32-wasip1", 0);
    let script = "const host = new wasi.WASI({ version: 'preview1', args: ['tool'] });
        const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        host.start(new WebAssembly.Instance(module, host.getImportObject()))";
    let paths =
        ["target", "target/inline-opt"].map(|it| format!("{it}/wasm32-wasip1/release/tool.wasm"));
    for path in &paths {
        assert_eq!(project.node(script, path), "42\n");
    }
    assert!(project.read(&paths[1]).len() < project.read(&paths[0]).len());
}
