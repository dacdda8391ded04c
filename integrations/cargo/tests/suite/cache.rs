//! The optimizer runs again only if its answer could differ.

use std::fs;
use std::process::Command;

use crate::project::{LIBRARY, OPTIMIZED, Project, assert_says, finish};

const REUSED: &str = "up to date";
const OPTIMIZED_AGAIN: &str = "inlined in";

#[test]
#[ignore = "needs a wasm target"]
fn unchanged_work_is_reused_with_its_warnings() {
    let project = Project::app("[package.metadata.inline]\nnever = ['nothing::*']");
    assert_says(&project.run("-r", 0), OPTIMIZED_AGAIN);
    let modified = || {
        fs::metadata(project.path(OPTIMIZED))
            .unwrap()
            .modified()
            .unwrap()
    };
    let (first, time) = (project.read(OPTIMIZED), modified());
    let stderr = project.run("-r --threads 1", 0);
    assert_says(&stderr, REUSED);
    assert_says(&stderr, "`nothing::*` matches no function");
    assert_eq!(modified(), time);

    project.write(OPTIMIZED, "damaged");
    assert_says(&project.run("-r", 0), REUSED);
    assert_eq!(project.read(OPTIMIZED), first);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_change_of_module_settings_or_optimizer_is_seen() {
    let project = Project::app("");
    project.run("-r", 0);
    project.write(
        "src/lib.rs",
        &LIBRARY.replace("wrapping_sub(358)", "wrapping_sub(358).rotate_left(1)"),
    );
    assert_says(&project.run("-r", 0), OPTIMIZED_AGAIN);
    assert_ne!(project.execute(OPTIMIZED), "42");

    assert_says(&project.run("-r --set max-depth=3", 0), OPTIMIZED_AGAIN);
    assert_says(&project.run("-r --set max-depth=3", 0), REUSED);
    assert_says(&project.run("-r", 0), OPTIMIZED_AGAIN);
    assert_says(
        &project.run("-r --report calls.txt", 0),
        "report: calls.txt",
    );

    // A link, since a fresh copy can't be run while another test's child holds it open.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let other_build = folder.path().join("other.exe");
    fs::hard_link(env!("CARGO_BIN_EXE_cargo-inline-opt"), &other_build).unwrap();
    let mut command = Command::new(other_build);
    let cargo = project.cargo("");
    for (name, value) in cargo.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let stderr = finish(command.arg("-r").current_dir(project.path("")), 0);
    assert!(!stderr.contains("Compiling"), "{stderr}");
    assert_says(&stderr, OPTIMIZED_AGAIN);
}

#[test]
#[ignore = "needs a wasm target"]
fn a_damaged_entry_counts_as_none() {
    let project = Project::app("");
    project.run("-r", 0);
    let first = project.read(OPTIMIZED);
    let mut entries = fs::read_dir(project.path("target/inline-opt/cache-1")).unwrap();
    let entry = entries.next().unwrap().unwrap().path();
    for file in ["output", "record.json"] {
        fs::write(entry.join(file), "damaged").unwrap();
        assert_says(&project.run("-r", 0), OPTIMIZED_AGAIN);
        assert_eq!(project.read(OPTIMIZED), first);
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn a_reused_module_still_has_its_debug_file_and_its_denied_warnings() {
    let project = Project::app("[profile.release]\ndebug = true\nstrip = true");
    project.run("build -r", 0);
    let plain = project.read(OPTIMIZED);
    let said = project.run("-r --debug-out first.wasm", 0);
    assert_says(&said, OPTIMIZED_AGAIN);
    assert_says(&said, "with names and DWARF");
    assert!(project.read(OPTIMIZED).starts_with(&plain));
    assert_says(&project.run("-r --debug-out new/second.wasm", 0), REUSED);
    assert_eq!(project.read("first.wasm"), project.read("new/second.wasm"));
    project.run("-r", 0);
    assert_eq!(project.read(OPTIMIZED), plain);

    project.run("-r --set never=['absent']", 0);
    let said = project.run("-r --set never=['absent'] --deny-warnings", 1);
    assert_says(&said, "as `--deny-warnings` asks");
}

#[test]
#[ignore = "needs a wasm target"]
fn a_change_of_an_included_file_is_seen() {
    let project =
        Project::app("[package.metadata.inline.profile.release]\ninclude = 'inline.toml'");
    project.write("inline.toml", "");
    project.run("-r --deny-warnings", 0);
    assert_says(&project.run("-r", 0), REUSED);
    project.write("inline.toml", "names = 'strip'");
    assert_says(&project.run("-r", 0), OPTIMIZED_AGAIN);
    assert!(!project.has_names(OPTIMIZED));
}

#[test]
#[ignore = "needs a wasm target"]
fn a_source_map_is_kept_and_cached() {
    let project = Project::app("[profile.dev]\ndebug = false");
    let url = r#"#[unsafe(link_section = "sourceMappingURL")] static URL: [u8; 17] = *b"\x10../../../app.map";"#;
    project.write("src/lib.rs", &format!("{LIBRARY}{url}"));
    let map = "out/app.wasm.map";
    for (source, said) in [
        ("a.rs", OPTIMIZED_AGAIN),
        ("a.rs", REUSED),
        ("b.rs", OPTIMIZED_AGAIN),
    ] {
        let json = format!(r#"{{"version":3,"sources":["{source}"],"mappings":"AAAA"}}"#);
        project.write("app.map", &json);
        assert_says(&project.run("--out-dir out --deny-warnings", 0), said);
        assert_says(&String::from_utf8(project.read(map)).unwrap(), source);
        fs::remove_file(project.path(map)).unwrap();
    }
}
