//! `include`, with real files.

use std::fs;

use crate::modules::{MEDIUM, exported_helper};
use crate::sandbox::{Sandbox, assert_says};

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("a/b")).unwrap();
    files
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox
}

#[test]
fn paths_count_from_the_including_file_whose_own_keys_win() {
    let sandbox = with_files(&[
        (
            "a/Cargo.toml",
            "[package]\nname = 'a'\ninclude = ['src']\n[package.metadata.inline]\nrounds = 3\ninclude = ['b/one.toml']",
        ),
        (
            "a/b/one.toml",
            "\u{feff}include = '../two.toml'\r\nrounds = 0\r\nnames = 'strip'\r\n",
        ),
        ("a/two.toml", "names = 'keep'\nnever = ['double']"),
    ]);
    let expected = sandbox.optimized("--set names=strip --set never=['double']");
    assert_ne!(
        expected,
        sandbox.optimized("--set names=strip --set rounds=0")
    );
    assert_eq!(sandbox.optimized("--config a/Cargo.toml"), expected);
    assert_eq!(
        sandbox.optimized("--set rounds=3 --set include=a/b/one.toml"),
        expected
    );
}

#[test]
fn a_profiles_table_includes_for_that_profile_alone() {
    let sandbox = with_files(&[
        (
            "in.toml",
            "profile.release.include = 'a/r.toml'\nprofile.dev.rounds = 3",
        ),
        (
            "a/r.toml",
            "names = 'strip'\n[profile]\nbench.never = ['double']\ndev.rounds = 0",
        ),
    ]);
    for (profile, same) in [
        ("dev", ""),
        ("release", "--set names=strip"),
        ("bench", "--set names=strip --set never=['double']"),
    ] {
        let included = sandbox.optimized(&format!("--config in.toml --profile {profile}"));
        assert_eq!(included, sandbox.optimized(same), "{profile}");
    }
}

#[test]
fn each_mistake_has_its_file_and_line() {
    let doubling = (0..8).map(|n| {
        (
            format!("{n}.toml"),
            format!("include = ['{0}.toml', '{0}.toml']", n + 1),
        )
    });
    let sandbox = with_files(&[
        ("8.toml", ""),
        ("a/typo.toml", "\n\nrouns = 1"),
        ("a/back.toml", "\ninclude = ['b/../../in.toml']"),
    ]);
    doubling.for_each(|(name, text)| sandbox.write(&name, text));
    sandbox.write("latin.toml", b"# \xe9");
    for (value, words) in [
        (
            "[\n'absent.toml']",
            "in.toml:3: cannot include absent.toml: ",
        ),
        ("'a'", "in.toml:2: cannot include a: it is not a file"),
        (
            "'latin.toml'",
            "in.toml:2: cannot include latin.toml: stream did not contain valid UTF-8",
        ),
        ("'a/typo.toml'", "typo.toml:3: unknown key `rouns`"),
        (
            "'in.toml'",
            "in.toml:2: cannot include in.toml: it would include itself",
        ),
        ("'a/back.toml'", "it would include itself"),
        ("'0.toml'", "past the limit of 100 included files"),
        ("[1]", "in.toml:2: `include` takes strings in its list"),
    ] {
        sandbox.write("in.toml", format!("\ninclude = {value}"));
        assert_says(
            &sandbox.run("in.wasm -o out.wasm --config in.toml", 2),
            words,
        );
    }
}

#[test]
fn no_output_replaces_an_included_file() {
    let sandbox = with_files(&[
        ("in.toml", "profile.dev.include = 'more.txt'"),
        ("more.txt", "rounds = 1"),
    ]);
    for flags in [
        "-o more.txt",
        "-o out.wasm --report more.txt",
        "-o out.wasm --debug-out more.txt",
    ] {
        let said = sandbox.run(&format!("in.wasm {flags} --config in.toml"), 2);
        assert_says(&said, "would replace the settings file more.txt");
    }
}

#[test]
fn an_included_tuned_file_replays_and_can_be_tuned_again() {
    let sandbox = Sandbox::with(&exported_helper(MEDIUM));
    let own =
        "include = 'tuned.toml'\nnever = ['run']\n[[rule]]\ncallee = 'helper'\ninline = 'never'";
    sandbox.write("inline.toml", own);
    sandbox.write("tuned.toml", "");
    for _ in 0..2 {
        sandbox.run("tune in.wasm -o tuned.toml --config inline.toml", 0);
    }
    let tuned = String::from_utf8(sandbox.read("tuned.toml")).unwrap();
    assert_eq!(
        ["\"run\"", "\"helper\""].map(|it| tuned.matches(it).count()),
        [1, 1],
        "{tuned}"
    );
    assert_eq!(
        sandbox.optimized("--config inline.toml"),
        sandbox.optimized("--config tuned.toml")
    );
}
