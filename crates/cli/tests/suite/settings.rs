//! Settings from flags and files, right and wrong.

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn files_and_flags_steer_alike() {
    let sandbox = Sandbox::new();
    let table = "never = ['*']";
    sandbox.write("inline.toml", table);
    sandbox.write("profiles.toml", format!("[profile.small]\n{table}"));
    sandbox.write("Cargo.toml", format!("[package.metadata.inline]\n{table}"));
    let steered = sandbox.optimized("--set never=['*']");
    assert_ne!(steered, sandbox.optimized(""));
    for flags in [
        "--config inline.toml",
        "--config Cargo.toml",
        "--config profiles.toml --profile small",
        "--config inline.toml --config profiles.toml",
    ] {
        assert_eq!(sandbox.optimized(flags), steered, "{flags}");
    }
    assert_ne!(sandbox.optimized("--config profiles.toml"), steered);
}

#[test]
fn a_wrong_call_exits_with_2_and_leaves_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("out.wasm", "earlier");
    sandbox.write("typo.toml", "rounds = 1\ntreshold = 5");
    sandbox.write("profiles.toml", "[profile.release]");
    sandbox.write("binary.toml", b"\xff\xfe");
    for (flags, words) in [
        (
            "--config typo.toml",
            "typo.toml:2: unknown key `treshold`; did you mean `threshold`?",
        ),
        (
            "--config absent.toml",
            "cannot read settings from absent.toml",
        ),
        ("--config binary.toml", "UTF-8"),
        (
            "--config profiles.toml --profile relase",
            "did you mean `release`?",
        ),
        ("--preset sped", "--preset sped: "),
        ("--set threshold=nan", "finite"),
        (
            "--pgo typical.profile",
            "cannot read the profile typical.profile",
        ),
        ("--threads 0", "1 or more"),
        ("--unheard-of", "--unheard-of"),
    ] {
        let stderr = sandbox.run(&format!("in.wasm -o out.wasm {flags}"), 2);
        assert_says(&stderr, words);
        assert_eq!(sandbox.read("out.wasm"), b"earlier");
    }
    assert_says(&sandbox.run("in.wasm", 2), "--output");
    assert_says(&sandbox.run("", 2), "Usage:");
}

#[test]
fn a_profile_without_a_file_warns() {
    let stderr = Sandbox::new().run("in.wasm -o out.wasm --profile release", 0);
    assert_says(&stderr, "warning: `--profile release` has no effect");
}

#[test]
fn a_mistake_has_its_file_line_and_remedy_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    for (line, words) in [
        ("bisec = 1", "did you mean `bisect`?"),
        ("threshold = nan", "give a finite number"),
        ("call-penalty = [1, nan]", "give a finite number"),
        ("loop-penalty = -1", "give 0 or more"),
        ("max-growth = -0.5", "give 0 or more"),
        ("bisect = -1", "give 0 or more"),
        ("rule = [{ site = -1, inline = 'auto' }]", "give 0 or more"),
    ] {
        let clean = format!("# Settings\n\n{line}\n");
        let [stderr, from_windows] = [clean.clone(), with_bom_and_crlf(&clean)].map(|text| {
            sandbox.write("inline.toml", text);
            sandbox.run("in.wasm -o out.wasm --config inline.toml", 2)
        });
        assert_says(&stderr, "error: inline.toml:3: ");
        assert_says(&stderr, words);
        assert_eq!(from_windows, stderr);
    }
}

#[test]
fn a_bom_and_crlf_give_the_same_bytes_and_thresholds_may_be_negative() {
    let sandbox = Sandbox::new();
    let clean = "threshold = -1000\ntoplevel-threshold = -1\n";
    sandbox.write("clean.toml", clean);
    sandbox.write("windows.toml", with_bom_and_crlf(clean));
    let expected = sandbox.optimized("--config clean.toml");
    assert_ne!(expected, sandbox.optimized(""));
    assert_eq!(sandbox.optimized("--config windows.toml"), expected);
}

#[test]
fn a_rule_that_matches_nothing_warns_with_the_nearest_names() {
    let sandbox = Sandbox::new();
    for (conditions, words) in [
        ("callee = 'incremnt'", "the nearest names are `increment`"),
        ("caller = 'runn'", "the nearest names are `run`"),
        ("callee = 'double'\nin-loop = true", "matches no call"),
    ] {
        let rule = format!("[[rule]]\ninline = 'never'\n{conditions}");
        sandbox.write("inline.toml", rule);
        let stderr = sandbox.run("in.wasm -o out.wasm --config inline.toml", 0);
        assert_says(&stderr, "warning: in.wasm: rule 1");
        assert_says(&stderr, words);
    }
}

fn with_bom_and_crlf(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
