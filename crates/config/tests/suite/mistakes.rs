//! Each mistake is refused with its place, its cause and a remedy.

use inline_opt_config::{Config, Settings};

#[track_caller]
fn check(text: &str, line: usize, words: &str) {
    let error = Settings::from_toml(text).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("inline.toml:{line}: ")),
        "{error}"
    );
    assert!(error.contains(words), "{error}");
}

#[track_caller]
fn check_argument(assignment: &str, words: &str) {
    let error = Config::default().set(assignment).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("--set {assignment}: ")),
        "{error}"
    );
    assert!(error.contains(words), "{error}");
}

#[test]
fn unknown_keys() {
    check("\ntreshold = 1", 2, "did you mean `threshold`?");
    check("call_penalty = 1", 1, "did you mean `call-penalty`?");
    check("zebra = 1", 1, "the nearest known key is `");
    check(
        "[profile.unused]\nnams = 'keep'",
        2,
        "did you mean `names`?",
    );
    check("[profiles.release]", 1, "did you mean `profile`?");
    check("[[rules]]", 1, "did you mean `rule`?");
    check("[[rule]]\ninline = 'auto'\ncalee = 'f'", 3, "`callee`?");
    check("zz = 1\naa = 1", 1, "`zz`");
    check(
        "[package.metadata.inline-opt]",
        1,
        "`package.metadata.inline`?",
    );
}

#[test]
fn keys_in_the_wrong_table() {
    check("callee = 'f'", 1, "belongs in a `rule`");
    check("[[rule]]\ninline = 'auto'\nrounds = 1", 3, "move it above");
    check("[profile]\nrounds = 1", 2, "under a profile's name");
    check("[profile.a.profile.b]", 1, "only at the top level");
}

#[test]
fn a_profile_is_a_path() {
    check("pgo = true", 1, "`pgo` takes a path or `false`");
}

#[test]
fn numbers_out_of_range() {
    check("threshold = nan", 1, "finite");
    check("threshold = [\n1,\n-inf]", 3, "finite");
    check("threshold = 1e999", 1, "out of range");
    check("threshold = []", 1, "one number for each round");
    check("rounds = 1.5", 1, "whole number");
    check("max-locals = 5_000_000_000", 1, "at most 4294967295");
    check("[[rule]]\ninline = 'always'\ndepth = 0", 3, "1 or more");
    let unsigned = "call-penalty loop-penalty alloc-cost prim-cost branch-cost indirect-cost \
        branch-factor lifting-benefit rounds max-depth max-unroll max-growth max-function-size max-locals";
    for key in unsigned.split(' ') {
        check(&format!("{key} = -1"), 1, "cannot be negative");
        check(&format!("{key} = nan"), 1, "finite");
    }
}

#[test]
fn wrong_types() {
    check("threshold = '5'", 1, "`threshold = 5`");
    check("threshold = [[1]]", 1, "takes a number, not a list");
    check("converge = 1", 1, "`true` or `false`");
    check("debug = true", 1, "one of `keep`, `strip`");
    check("names = false", 1, "one of `keep`, `strip`");
    check("always = 'f*'", 1, r#"`always = ["f*"]`"#);
    check("always = [3]", 1, "takes strings");
    check("[rule]\ninline = 'auto'", 1, "[[rule]]");
    check("[package.metadata]\ninline = 1", 2, "takes a table");
}

#[test]
fn wrong_words_globs_and_rules() {
    check("preset = 'Size'", 1, "did you mean `size`?");
    check("preset = 'fast'", 1, "`size`, `balanced`, `speed`");
    check("never = [\n'ok',\n'a[']", 3, "invalid glob \"a[\"");
    check("never = ['']", 1, "empty glob");
    check("[[rule]]\ncaller = '{a'", 2, "invalid glob");
    check(
        "[[rule]]\ninline = 'auto'\n[[rule]]\nsite = 1",
        3,
        "no `inline`",
    );
}

#[test]
fn broken_toml() {
    check("rounds = 1\npreset = size", 2, "not valid TOML");
    check("rounds = 1\nrounds = 2", 2, "duplicate key");
}

#[test]
fn wrong_arguments() {
    check_argument("names", "expected KEY=VALUE");
    check_argument("names=", "expected KEY=VALUE");
    check_argument("names=stripp", "did you mean `strip`?");
    check_argument("never=[*]", "single quotes");
    check_argument("rounds=1\nconverge=true", "takes a number");
    check_argument("profile.release.rounds=1", "in a file");
}

const PACKAGE: &str = "[package]\nname = 'app'\n";

#[test]
fn misspelt_and_incomplete_headers() {
    for header in [
        "package.metadata.inlin",
        "package.metadata.Inline",
        "package.metadata.inlnie",
        "package.metadata.inlining",
        "package.metadata.inline_opt",
        "package.metdata.inline",
        "package.meta.inlin",
        "package.inline",
        "pakage.metadata.inline",
        "metadata.inline",
        "lib.metadata.inline",
        "inline",
        "\"package.metadata.inline\"",
    ] {
        let words = format!("unknown table `{header}`; did you mean `package.metadata.inline`?");
        check(&format!("{PACKAGE}[{header}]\npreset = 'size'"), 3, &words);
        check(&format!("[{header}]\npreset = 'size'"), 1, &words);
        check(
            &format!("\u{feff}#\r\n[[{header}.rule]]\r\ninline = 'never'\r\n"),
            2,
            &words,
        );
        check(
            &format!("[{header}.profile.release]\nnames = 'strip'"),
            1,
            &words,
        );
    }
    check("[package.metadata.inlin]\ntreshold = 1", 1, "unknown table");
    check(
        "[workspace.metdata.inline]",
        1,
        "`workspace.metadata.inline`?",
    );
    let under_profile = format!("{PACKAGE}[profile.release.metadata.inline]\nrounds = 1");
    check(
        &under_profile,
        3,
        "`package.metadata.inline.profile.release`?",
    );
}

#[test]
fn settings_outside_their_table() {
    let ours = "[package.metadata.inline]\n";
    let rule = "inline = 'never'";
    check(
        &format!("{ours}[[rule]]\n{rule}"),
        2,
        "`[[package.metadata.inline.rule]]`",
    );
    check(
        &format!("{ours}[[package.metadata.rule]]\n{rule}"),
        2,
        "`[[package.metadata.inline.rule]]`",
    );
    check(
        &format!("{ours}[[profile.a.rule]]\n{rule}"),
        2,
        "`[[package.metadata.inline.profile.a.rule]]`",
    );
    for key in [
        "preset = 'size'",
        "treshold = 1",
        "debug = 'strip'",
        "never = []",
        "features = ['mvp']",
        "zebra = 1",
    ] {
        check(
            &format!("{key}\n{ours}"),
            1,
            "move it below `[package.metadata.inline]`",
        );
    }
    check(
        "rounds = 1\n[workspace]",
        1,
        "`[workspace.metadata.inline]`",
    );
    check(
        &format!("{PACKAGE}preset = 'size'"),
        3,
        "outside the settings",
    );
    check(
        &format!("{ours}[profile.release]\npreset = 'size'"),
        3,
        "`[package.metadata.inline.profile.release]`",
    );
}

#[test]
fn cargos_tables_and_other_tools_are_left_alone() {
    let manifest = r#"
        cargo-features = ["edition2024"]
        resolver = "2"
        [package]
        name = "inline"
        include = ["src"]
        [package.metadata]
        threshold = 80
        preset = "mine"
        online = { url = "x", debug = true }
        engine = { threshold = 3, cylinders = 4 }
        inline-python = { version = "3" }
        docs.rs = { all-features = true, inline = { rounds = 1 } }
        coverage = { threshold = 80 }
        wasm-pack.profile.release.wasm-opt = false
        inline.rounds = 7
        [features]
        inline = []
        [dependencies]
        inline = {}
        inline-opt = { version = "1" }
        [workspace.dependencies.inline-opt]
        [target.'cfg(unix)'.build-dependencies.inline-opt]
        [profile.inline]
        inherits = "release"
        debug = true
        panic = "abort"
        package.inline-opt.opt-level = 0
        [[bin]]
        name = "inline"
    "#;
    assert_eq!(Settings::from_toml(manifest).unwrap().rounds, 7);
}
