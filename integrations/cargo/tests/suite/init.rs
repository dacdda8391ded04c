//! `cargo inline-opt init`

use crate::project::{CDYLIB, OPTIMIZED, Project, assert_says};

fn text(project: &Project, name: &str) -> String {
    String::from_utf8(project.read(name)).unwrap()
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_manifest_keeps_every_byte_and_release_strips_names() {
    let project = Project::app("# A comment.\n[dependencies]   # Another.");
    let clean = text(&project, "Cargo.toml");
    let from_windows = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    for before in [clean, from_windows] {
        project.write("Cargo.toml", &before);
        assert_says(
            &project.run("init", 0),
            "added [package.metadata.inline] to Cargo.toml",
        );
        let after = text(&project, "Cargo.toml");
        let added = after.strip_prefix(&before).unwrap();
        let crlf = added.matches("\r\n").count();
        assert_eq!(
            crlf,
            if before.contains('\r') {
                added.lines().count()
            } else {
                0
            }
        );

        assert_says(&project.run("init", 0), "already has");
        assert_eq!(text(&project, "Cargo.toml"), after);
        assert!(!project.run("-r", 0).contains("warning"));
        assert!(!project.has_names(OPTIMIZED));
        assert_eq!(project.execute(OPTIMIZED), "42");
    }
}

#[test]
fn a_members_table_overrides_nothing_of_its_workspace() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['one', 'two']",
    );
    project.add_package("one", "one", CDYLIB);
    project.add_package("two", "two", CDYLIB);
    project.run("init -p one", 0);
    assert_says(&text(&project, "one/Cargo.toml"), "preset");
    assert_says(&project.run("init", 0), "added [workspace.metadata.inline]");
    project.run("init --manifest-path two/Cargo.toml", 0);
    assert_says(
        &text(&project, "two/Cargo.toml"),
        "[package.metadata.inline]",
    );
    assert!(!text(&project, "two/Cargo.toml").contains("preset"));
    assert_says(&project.run("init -p three", 2), "not a member");
}

#[test]
fn a_manifest_that_cannot_take_the_table_is_left_alone() {
    assert_says(&Project::empty().run("init", 2), "no Cargo.toml");
    for (tables, status, words) in [
        ("metadata = { a = 1 }\n[workspace]", 1, "in braces"),
        (
            "[package.metadata.inline-opt]\n[workspace]",
            2,
            "did you mean",
        ),
    ] {
        let project = Project::empty();
        project.add_package("", "app", tables);
        let before = project.read("Cargo.toml");
        assert_says(&project.run("init", status), words);
        assert_eq!(project.read("Cargo.toml"), before);
    }
}
