//! Each package gets its own settings, for the profile in use.

use crate::project::{CDYLIB, Project, assert_says};

#[test]
#[ignore = "needs a wasm target"]
fn a_package_overrides_its_workspace_and_flags_override_both() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['one', 'two']\nmetadata.inline.names = 'strip'",
    );
    project.add_package("one", "one", CDYLIB);
    let keeps_names = format!("{CDYLIB}[package.metadata.inline]\nnames = 'keep'");
    project.add_package("two", "two", &keeps_names);
    project.write("extra.toml", "names = 'strip'");
    for (flags, expected) in [
        ("", [false, true]),
        ("--config extra.toml", [false, false]),
        ("--config extra.toml --set names=keep", [true, true]),
    ] {
        project.run(&format!("-r --out-dir out {flags}"), 0);
        let has_names = ["out/one.wasm", "out/two.wasm"].map(|name| project.has_names(name));
        assert_eq!(has_names, expected, "{flags}");
    }
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_custom_profile_gets_its_own_table_over_the_inherited_one() {
    let project = Project::app(
        "[profile]
        heir.inherits = 'release'
        named.inherits = 'release'
        [package.metadata.inline.profile]
        release.names = 'strip'
        named.names = 'keep'",
    );
    project.write(".cargo/config.toml", "profile.local.inherits = 'heir'");
    for (profile, has_names) in [("heir", false), ("named", true), ("local", false)] {
        project.run(&format!("--profile {profile}"), 0);
        let path = format!("target/inline-opt/wasm32-unknown-unknown/{profile}/app.wasm");
        assert_eq!(project.has_names(&path), has_names, "{profile}");
        assert_eq!(project.execute(&path), "42");
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn a_table_for_a_profile_that_cargo_lacks_warns() {
    let project = Project::app("[package.metadata.inline.profile.relase]");
    let stderr = project.run("--release", 0);
    assert_says(
        &stderr,
        "warning: Cargo.toml:8: cargo has no profile `relase`",
    );
    assert_says(&stderr, "did you mean `release`?");
}

#[test]
fn wrong_settings_stop_the_run_before_the_build() {
    let project = Project::app("[package.metadata.inline.profile.dev]\ntreshold = 5");
    assert_says(
        &project.run("--release", 2),
        "Cargo.toml:9: unknown key `treshold`; did you mean `threshold`?",
    );
    assert!(!project.path("target").exists());
}
