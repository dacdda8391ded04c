//! Which layer wins.

use inline_opt_config::{Config, Names, Preset, Settings};

fn config(text: &str) -> Config {
    let mut config = Config::default();
    config.add_file("Cargo.toml", text).unwrap();
    config
}

/// The tables stand in the opposite order to their strength.
const EVERY_LAYER: &str = r#"
[package.metadata.inline.profile.release]
never = ["package release"]
max-depth = 4
[workspace.metadata.inline.profile.release]
never = ["workspace release"]
max-depth = 3
max-unroll = 3
[package.metadata.inline]
never = ["package"]
max-depth = 2
max-unroll = 2
max-locals = 2
[workspace.metadata.inline]
never = ["workspace"]
max-depth = 1
max-unroll = 1
max-locals = 1
rounds = 1
"#;

#[test]
fn later_layers_win_and_globs_accumulate() {
    let mut config = config(EVERY_LAYER);
    let s = config.settings(Some("release"));
    assert_eq!(
        (s.rounds, s.max_locals, s.max_unroll, s.max_depth),
        (1, 2, 3, 4)
    );
    assert_eq!(config.settings(Some("dev")).never, ["workspace", "package"]);

    config.set("max-depth=5").unwrap();
    config.set("never=['argument']").unwrap();
    let s = config.settings(Some("release"));
    assert_eq!(s.max_depth, 5);
    assert_eq!(
        s.never,
        [
            "workspace",
            "package",
            "workspace release",
            "package release",
            "argument"
        ]
    );
}

#[test]
fn each_table_of_a_manifest_can_be_read_alone() {
    let (mut workspace, mut package) = (Config::default(), Config::default());
    workspace.add_workspace("Cargo.toml", EVERY_LAYER).unwrap();
    package.add_package("Cargo.toml", EVERY_LAYER).unwrap();
    assert_eq!(workspace.settings(None).never, ["workspace"]);
    assert_eq!(package.settings(None).never, ["package"]);
}

#[test]
fn a_preset_lies_under_every_key_whoever_chooses_it() {
    let mut config = config("preset = 'speed'\nrounds = 77");
    config.set("preset=size").unwrap();
    let mut expected = Settings::preset(Preset::Size);
    expected.rounds = 77;
    assert_eq!(config.settings(None), expected);
}

#[test]
fn rules_accumulate_in_order() {
    let mut config = config("[[rule]]\ncallee = 'first'\ninline = 'always'");
    config
        .set("rule=[{callee='second', inline='never'}]")
        .unwrap();
    let rules = config.settings(None).rules;
    let callees: Vec<_> = rules.iter().flat_map(|rule| &rule.callee).collect();
    assert_eq!(callees, ["first", "second"]);
}

#[test]
fn a_profile_takes_the_tables_that_it_inherits() {
    let config = config(
        r#"
        [profile]
        small.inherits = "release"
        tiny.inherits = "small"
        [package.metadata.inline.profile]
        tiny = { never = ["tiny"], names = "keep" }
        release = { never = ["release"], names = "strip" }
        dev.never = ["dev"]
        "#,
    );
    assert_eq!(config.settings(Some("tiny")).never, ["release", "tiny"]);
    assert_eq!(config.settings(Some("tiny")).names, Names::Keep);
    assert_eq!(config.settings(Some("small")).names, Names::Strip);
    assert_eq!(config.settings(Some("bench")).never, ["release"]);
    assert_eq!(config.check_profile("small"), Ok(()));
    assert_eq!(config.unreachable_tables(), []);
}

#[test]
fn profiles_that_inherit_from_each_other_do_not_hang() {
    let config = config("[workspace]\n[profile]\na.inherits = 'b'\nb.inherits = 'a'");
    assert_eq!(config.profiles.lineage("a"), ["b", "a"]);
}

#[test]
fn a_profile_with_no_table_is_refused_if_others_have_one() {
    let error = config("[profile.release]").check_profile("relase");
    let message = error.unwrap_err().message;
    assert!(message.contains("did you mean `release`?"), "{message}");
    assert_eq!(config("rounds = 1").check_profile("release"), Ok(()));
}
