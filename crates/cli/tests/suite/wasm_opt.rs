//! The stand-in for wasm-opt. wasm-pack-inline's tests run it under the real build tools.

use std::fs;

use crate::modules::{self, LARGE, MEDIUM};
use crate::sandbox::{Sandbox, assert_says};

fn stand_in(sandbox: &Sandbox, flags: &str) -> Vec<u8> {
    sandbox.run(&format!("wasm-opt in.wasm -o out.wasm {flags}"), 0);
    sandbox.read("out.wasm")
}

fn has(wasm: &[u8], text: &str) -> bool {
    wasm.windows(text.len()).any(|part| part == text.as_bytes())
}

/// Each preset inlines a different number of the calls in its loop.
fn telling_presets_apart() -> Sandbox {
    let functions = [("$small", 2), ("$medium", MEDIUM), ("$padding", 200)];
    let functions = functions
        .map(|(name, steps)| modules::function(&format!(r#"{name} (export "{name}")"#), steps));
    Sandbox::with(&format!(
        r#"(module {} {} (func (export "run") (param i32) (result i32)
            (loop (br_if 0 (local.tee 0 (call $small (call $medium (call $medium (local.get 0)))))))
            (local.get 0)))"#,
        functions.concat(),
        // It goes, which leaves every level room to grow.
        modules::function("$unused", 200),
    ))
}

#[test]
fn every_build_tools_command_line_is_taken() {
    let sandbox = Sandbox::new();
    let (original, expected) = (
        sandbox.read("in.wasm"),
        sandbox.optimized("--preset size --set names=strip"),
    );
    for (args, output) in [
        (
            "in.wasm -o in.wasm-opt.wasm -O --enable-bulk-memory",
            "in.wasm-opt.wasm",
        ),
        (
            "--output=trunk.wasm -Oz in.wasm --enable-reference-types",
            "trunk.wasm",
        ),
        (
            "in.wasm -Oz -o tmp --enable-reference-types --enable-bulk-memory --enable-mutable-globals
            --enable-nontrapping-float-to-int --enable-threads --memory-packing --strip-debug",
            "tmp",
        ),
        (
            "in.wasm -o worker.wasm -O --enable-mutable-globals --enable-sign-ext --enable-bulk-memory
            --enable-nontrapping-float-to-int --enable-multivalue --enable-reference-types
            --enable-exception-handling --debuginfo --set names=strip",
            "worker.wasm",
        ),
        ("-Os in.wasm -o cosm.wasm", "cosm.wasm"),
        ("in.wasm -Oz -o in.wasm", "in.wasm"),
        (
            "-Oz --zero-filled-memory --strip-producers in.wasm -o cart.wasm",
            "cart.wasm",
        ),
        (
            "-Oz --enable-nontrapping-float-to-int in.wasm -o in.wasm",
            "in.wasm",
        ),
    ] {
        sandbox.write("in.wasm", &original);
        sandbox.write("tmp", "");
        sandbox.run(&format!("wasm-opt {args}"), 0);
        assert_eq!(sandbox.read(output), expected, "{args}");
        assert_eq!(sandbox.execute(output), "42");
    }
    assert!(
        sandbox
            .stdout("wasm-opt --version")
            .starts_with("wasm-opt version 132 (inline-opt ")
    );
    assert_says(&sandbox.stdout("wasm-opt --help"), "--install");
}

#[test]
fn levels_mean_presets_and_a_projects_preset_wins() {
    let sandbox = telling_presets_apart();
    let [size, balanced, speed] =
        ["size", "balanced", "speed"].map(|it| sandbox.optimized(&format!("--preset {it}")));
    assert!(size != balanced && balanced != speed && speed != size);
    for (expected, levels) in [
        (&size, ["-O", "-Os", "-O3 -Oz"]),
        (&balanced, ["-O1", "-O2", "-Oz -s 0"]),
        (&speed, ["-O3", "-O4", "--flatten --rereloop -O3"]),
    ] {
        for level in levels {
            assert_eq!(
                &stand_in(&sandbox, &format!("{level} -g")),
                expected,
                "{level}"
            );
        }
    }
    sandbox.write(
        "inline.toml",
        "[profile]\nrelease.preset = 'speed'\nother.preset = 'balanced'",
    );
    assert_eq!(stand_in(&sandbox, "-Oz -g"), speed);
    assert_eq!(stand_in(&sandbox, "-Oz -g --profile other"), balanced);
    assert_eq!(stand_in(&sandbox, "-O3 -g --preset=size"), size);
    sandbox.run("wasm-opt in.wasm -o out.wasm -O --profile typo", 2);
}

#[test]
fn settings_that_are_not_read_are_reported() {
    let sandbox = Sandbox::new();
    let said = |flags: &str, status| {
        sandbox.run(&format!("wasm-opt in.wasm -o out.wasm -Oz {flags}"), status)
    };
    sandbox.write("inline.toml", "profile.relase.rounds = 1");
    assert_says(&said("", 0), "did you mean `release`?");

    sandbox.write("inline.toml", "rounds = 1");
    sandbox.write("Cargo.toml", "[workspace.metadata.inline.profile.relase]");
    assert_says(&said("", 0), "did you mean `release`?");
    assert_says(&said("", 0), "inline.toml is not read");
    assert!(!said("--config inline.toml", 0).contains("is not read"));

    sandbox.write("Cargo.toml", "[workspace]");
    assert_says(&said("", 0), "inline.toml is not read");

    sandbox.write("Cargo.toml", "[workspace.metadata.inlin]\nrounds = 1");
    assert_says(&said("", 2), "Cargo.toml:1: unknown table");
}

#[test]
fn inlining_flags_become_settings() {
    let sandbox = telling_presets_apart();
    for (level, flags, settings) in [
        ("-Oz", "-aimfs 40", "--preset size --set threshold=100"),
        (
            "-O3",
            "--flexible-inline-max-function-size=0",
            "--preset speed --set call-penalty=0",
        ),
        (
            "-O3",
            "-imcbs 10",
            "--preset speed --set max-function-size=10",
        ),
        (
            "-O3",
            "--no-inline=med*",
            "--preset speed --set never=['med*']",
        ),
        (
            "-O3",
            "--no-inline -pa no-inline@small",
            "--preset speed --set never=['small']",
        ),
        (
            "-O3",
            "--skip-pass=inlining-optimizing",
            "--preset speed --set never=['*']",
        ),
    ] {
        let wasm = stand_in(&sandbox, &format!("{level} -g {flags}"));
        assert_eq!(wasm, sandbox.optimized(settings), "{flags}");
        assert_ne!(wasm, stand_in(&sandbox, &format!("{level} -g")), "{flags}");
    }
    let stderr = sandbox.run(
        "wasm-opt in.wasm -o out.wasm -O3 -ifwl -c -ocimfs -1 -pii 4",
        0,
    );
    assert_says(&stderr, "`-ocimfs` has no effect");
    assert_says(&stderr, "`-pii` has no effect");
}

#[test]
fn names_and_sections_go_as_in_wasm_opt() {
    let module = modules::with_run(&format!(
        r#"{} (@custom ".debug_str" "") (@producers (language "Rust" ""))"#,
        modules::function(r#"$helper (@name "long_name") (export "h")"#, LARGE)
    ));
    let sandbox = Sandbox::with(&module);
    for level in ["-O", "-O0", ""] {
        for (flags, expected) in [
            ("", [false, true]),
            ("--debuginfo --strip-dwarf", [true, true]),
            ("--strip-debug -g", [false, true]),
            ("--strip-producers", [false, false]),
        ] {
            let wasm = stand_in(&sandbox, &format!("{level} {flags}"));
            assert_eq!(
                ["long_name", "producers"].map(|it| has(&wasm, it)),
                expected,
                "{level} {flags}"
            );
            assert!(!has(&wasm, ".debug_str"));
            assert_eq!(sandbox.execute("out.wasm"), sandbox.execute("in.wasm"));
        }
    }
    assert_eq!(stand_in(&sandbox, "-O0 -g"), sandbox.read("in.wasm"));
    sandbox.write("inline.toml", "names = 'keep'");
    assert!(has(&stand_in(&sandbox, "-O"), "long_name"));
    sandbox.write("inline.toml", "names = 'strip'");
    assert!(has(&stand_in(&sandbox, "-O -g --strip-dwarf"), "long_name"));
}

#[test]
fn the_member_that_builds_the_module_gives_the_settings() {
    let sandbox = telling_presets_apart();
    sandbox.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['my-app', 'server']\nmetadata.inline.preset = 'balanced'",
    );
    for (name, preset) in [("my-app", "speed"), ("server", "size")] {
        fs::create_dir_all(sandbox.path(name).join("src")).unwrap();
        sandbox.write(&format!("{name}/src/lib.rs"), "");
        let manifest = format!("[package]\nname = '{name}'\nmetadata.inline.preset = '{preset}'");
        sandbox.write(&format!("{name}/Cargo.toml"), manifest);
    }
    for (module, preset) in [
        ("server/my_app_bg.wasm", "speed"),
        ("my-app-0123abcd_bg.wasm", "speed"),
        ("my-app/index.wasm", "speed"),
        ("index.wasm", "balanced"),
    ] {
        sandbox.write(module, sandbox.read("in.wasm"));
        sandbox.run(&format!("wasm-opt -Oz -g {module} -o out.wasm"), 0);
        assert_eq!(
            sandbox.read("out.wasm"),
            sandbox.optimized(&format!("--preset {preset}")),
            "{module}"
        );
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.wasm", b"\0asm\x01\0\0\0\x01");
    for (args, status, words) in [
        ("in.wasm -O --asyncify", 2, "cannot do `--asyncify`"),
        ("in.wasm --enable-smid -Oz", 2, "names no feature"),
        ("in.wasm -O -osm out.map", 2, "`--input-source-map`"),
        (
            "in.wasm -O --a-future-pass=1",
            2,
            "cannot do `--a-future-pass`",
        ),
        ("in.wasm -O -aimfs many", 2, "whole number"),
        ("in.wasm -O -aimfs", 2, "needs a value"),
        ("in.wasm -O --set treshold=1", 2, "did you mean"),
        ("in.wasm bad.wasm -O", 2, "two inputs"),
        ("-O", 2, "give a module"),
        ("bad.wasm -O", 1, "bad.wasm"),
        ("bad.wasm", 1, "invalid"),
    ] {
        assert_says(
            &sandbox.run(&format!("wasm-opt -o out.wasm {args}"), status),
            words,
        );
        assert_eq!(sandbox.file_names(), ["bad.wasm", "in.wasm"]);
    }
}

#[test]
fn install_gives_the_name_and_replaces_no_other_program() {
    let sandbox = Sandbox::new();
    let name = format!("bin/wasm-opt{}", std::env::consts::EXE_SUFFIX);
    for _ in 0..2 {
        assert_says(
            &sandbox.run("wasm-opt --install bin", 0),
            "now runs inline-opt",
        );
    }
    let mut command = std::process::Command::new(sandbox.path(&name));
    command
        .current_dir(sandbox.path(""))
        .args(["in.wasm", "-O", "-q", "-o", "out.wasm"]);
    assert!(command.status().unwrap().success());
    assert_eq!(sandbox.execute("out.wasm"), "42");

    fs::remove_file(sandbox.path(&name)).unwrap();
    sandbox.write(&name, "Binaryen");
    assert_says(&sandbox.run("wasm-opt --install bin", 1), "another program");
    assert_eq!(sandbox.read(&name), b"Binaryen");
}
