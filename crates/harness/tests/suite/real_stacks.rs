//! Programs from real compilers that depend on what becomes of their frames.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use inline_opt_core::{Optimized, instrument};
use inline_opt_harness::oracle::{Budget, Call, Liberties, Oracle};
use inline_opt_harness::{Configuration, optimize, profile};
use serde::Deserialize;

use crate::tools::{programs, run};

/// Each configuration, and whether it uses the assumptions for a Rust build.
const CONFIGURATIONS: [(&str, bool); 5] = [
    ("balanced", true),
    ("speed", true),
    ("balanced profiled", true),
    ("speed profiled", true),
    ("size", false),
];
const RUST_PROGRAMS: [&str; 3] = ["recursion", "wipes", "catches"];
const OPT_LEVELS: [&str; 2] = ["3", "z"];

/// The folder of each level's modules.
static RUST_BUILDS: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = scratch.join("real-stacks");
    let mut manifest = "[package]\nname = 'real-stacks'\nedition = '2024'\n[workspace]
        [dependencies]\nwasm-bindgen = '0.2'\nzeroize = '=1.8.2'\n"
        .to_owned();
    for name in RUST_PROGRAMS {
        let path = programs().join(name).with_extension("rs");
        let path = path.display();
        manifest +=
            &format!("[[example]]\nname = '{name}'\npath = '{path}'\ncrate-type = ['cdylib']\n");
    }
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    // The wasm-bindgen on PATH has the version in this lockfile.
    let lockfile = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.lock");
    fs::copy(lockfile, folder.join("Cargo.lock")).unwrap();

    OPT_LEVELS.map(|level| {
        run(Command::new(env!("CARGO"))
            .args("build --release --examples --target wasm32-unknown-unknown".split(' '))
            .args(["--target-dir", level])
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level)
            // One profile and the folder of wasm-pack-inline's tests, so that wasm-bindgen's macros
            // are compiled once for all.
            .env("CARGO_BUILD_BUILD_DIR", scratch.join("web"))
            .current_dir(&folder));
        (folder.join(level)).join("wasm32-unknown-unknown/release/examples")
    })
});

/// Runs `wasm` before and after each configuration. The calls must give their results in both.
#[track_caller]
fn check(wasm: &[u8], is_rust: bool, calls: &[(&str, &str)]) {
    let (calls, results): (Vec<_>, Vec<_>) = (calls.iter())
        .map(|&(call, result)| (Call::parse(call), result))
        .unzip();
    let mut oracle = Oracle::default();
    let baseline = oracle.baseline(wasm, &calls, Budget::Ample).unwrap();
    let steps = baseline.trace.steps[1..=calls.len()].iter();
    let outcomes: Vec<_> = steps.map(|step| step.outcome.to_string()).collect();
    assert_eq!(outcomes, results);

    for (line, assumes) in CONFIGURATIONS {
        let configuration = Configuration::parse(line).unwrap();
        let settings = configuration
            .settings_for(&mut oracle, wasm, &calls)
            .unwrap();
        let output = optimize(wasm, &settings, 1).unwrap();
        let liberties = Liberties::of(&settings, &output.report);
        if let Err(failure) = oracle.compare(&baseline, &output.wasm, liberties) {
            panic!("under `{line}`: {failure}");
        }
        assert_assumes(&output, is_rust && assumes, line);
    }
}

#[track_caller]
fn assert_assumes(output: &Optimized, expected: bool, line: &str) {
    let verdict = &output.report.shadow_stack;
    assert_eq!(
        verdict.is_assumed(),
        expected,
        "under `{line}`: {verdict:?}"
    );
}

#[test]
#[ignore = "needs clang"]
fn a_collector_in_c_finds_its_roots() {
    for level in ["-O1", "-O2", "-Oz"] {
        let module = tempfile::NamedTempFile::new().unwrap();
        let flags = "--target=wasm32 -nostdlib --no-wasm-opt -Wl,--no-entry collector.c -o";
        run(Command::new("clang")
            .arg(level)
            .args(flags.split(' '))
            .arg(module.path())
            .current_dir(programs()));
        let calls = [("run 20", "210"), ("run 9", "45"), ("has_collected", "1")];
        check(&fs::read(module).unwrap(), false, &calls);
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn rust_recurses_as_deep_as_it_did() {
    for folder in &*RUST_BUILDS {
        let wasm = fs::read(folder.join("recursion.wasm")).unwrap();
        check(&wasm, true, &[("run 100", "5050"), ("run 2000", "2001000")]);
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn zeroize_leaves_no_key() {
    for folder in &*RUST_BUILDS {
        let wasm = fs::read(folder.join("wipes.wasm")).unwrap();
        let calls = [
            ("sign 1589830117", "nothing"),
            ("seal 1262485027", "nothing"),
        ];
        check(&wasm, true, &calls);
    }
}

/// What `catches.mts` prints.
#[derive(Deserialize)]
struct Attempts {
    caught: u32,
    reached: u32,
    drift: u32,
    profile: Option<Vec<String>>,
}

#[test]
#[ignore = "needs a wasm target, wasm-bindgen and Node"]
fn a_catch_import_of_wasm_bindgen_leaks_no_stack() {
    // Enough to use up Rust's stack, if each one leaks.
    const CALLS: u32 = 2000;
    for folder in &*RUST_BUILDS {
        let out = tempfile::tempdir().unwrap();
        run(Command::new("wasm-bindgen")
            .arg(folder.join("catches.wasm"))
            .args(["--target", "web", "--out-dir"])
            .arg(out.path()));
        let (glue, module) = (
            out.path().join("glue.mjs"),
            out.path().join("catches_bg.wasm"),
        );
        fs::rename(out.path().join("catches.js"), &glue).unwrap();
        let attempt = |wasm: &[u8], about: &str| {
            fs::write(&module, wasm).unwrap();
            let printed = run(Command::new("node")
                .args([&programs().join("catches.mts"), &glue, &module])
                .arg(CALLS.to_string()));
            let seen: Attempts = serde_json::from_slice(&printed).unwrap();
            let counts = (seen.caught, seen.reached, seen.drift);
            assert_eq!(counts, (CALLS, CALLS, 0), "{about}");
            seen.profile
        };

        let wasm = fs::read(&module).unwrap();
        attempt(&wasm, "unoptimized");
        let words = attempt(&instrument(&wasm).unwrap(), "instrumented").unwrap();
        for (line, assumes) in CONFIGURATIONS {
            let configuration = Configuration::parse(line).unwrap();
            let record = || Ok(Some(profile::from_words(&words)?));
            let settings = configuration.settings_with(&wasm, record).unwrap();
            let output = optimize(&wasm, &settings, 1).unwrap();
            attempt(&output.wasm, line);
            assert_assumes(&output, assumes, line);
        }
    }
}
