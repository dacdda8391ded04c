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
        ("--set debug=keep", "not supported yet"),
        (
            "--pgo typical.profile",
            "--pgo typical.profile: `pgo` is not supported yet",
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
