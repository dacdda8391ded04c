//! `cold-opt-level`: a trained profile steers rustc, and goes on doing so as the code changes.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use wasmparser::{KnownCustom, Name, Parser, Payload};

use crate::project::{BUILT, CDYLIB, OPTIMIZED, Project, assert_says, finish};
use crate::train::BENCH;

/// Opt-level 3 unrolls both loops, and opt-level z neither. Training runs only the first.
const LIBRARY: &str = r#"
#[inline(never)]
fn hot(mut x: u32) -> u32 {
    for i in 0..24 { x = x.rotate_left(5).wrapping_mul(31) ^ i; }
    /* edit */
    x
}
#[inline(never)]
fn cold(mut x: u32) -> u32 {
    for i in 0..24 { x = x.rotate_left(7).wrapping_mul(37) ^ i; }
    x
}
#[unsafe(no_mangle)]
pub extern "C" fn run(x: u32) -> u32 {
    if x >= 20 { cold(x) ^ hot(x) } else { (0..100 * x).fold(x, |x, _| hot(x)) }
}
"#;

const TRAIN: &str = "train --release -- node bench.mjs {wasm} 0";
const PROFILE: &str = "pgo/release/app.profile";
const STEERED: &str = "target/inline-opt/steered/wasm32-unknown-unknown/release/app.wasm";
/// Makes LLVM say [`NO_COUNTS`] of each function that it finds no counts for.
const WARN_OF_MISSING: &str = "-Cllvm-args=-pgo-warn-missing-function";
const NO_COUNTS: &str = "no profile data available for function";

fn app(tables: &str) -> Project {
    let project = Project::app(&format!("[profile.release]\nopt-level = 'z'\n{tables}"));
    project.write("src/lib.rs", LIBRARY);
    project.write("bench.mjs", BENCH);
    project
}

fn trained(tables: &str) -> Project {
    let project = app(tables);
    project.run(TRAIN, 0);
    project
}

fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = String::from_utf8(project.read(file)).unwrap();
    assert_says(&text, from);
    project.write(file, &text.replace(from, to));
}

/// Which of `hot` and `cold` rustc unrolled in the module at `path`.
fn unrolled(project: &Project, path: &str) -> [bool; 2] {
    let (wasm, mut sizes, mut names) = (project.read(path), Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(&wasm) {
        match payload.unwrap() {
            Payload::CodeSectionEntry(body) => sizes.push(body.range().len()),
            Payload::CustomSection(section)
                if let KnownCustom::Name(section) = section.as_known() =>
            {
                for subsection in section {
                    if let Name::Function(map) = subsection.unwrap() {
                        names.extend(map.into_iter().map(Result::unwrap));
                    }
                }
            }
            _ => {}
        }
    }
    ["3hot", "4cold"].map(|name| {
        let function = names.iter().find(|it| it.name.contains(name)).unwrap();
        sizes[function.index as usize] > 150
    })
}

#[track_caller]
fn assert_steered(project: &Project, said: &str) {
    assert!(!said.contains("building without"), "{said}");
    assert_eq!(unrolled(project, STEERED), [true, false], "{said}");
    project.build_release();
    assert_eq!(project.execute(OPTIMIZED), project.execute(BUILT));
}

fn watching_llvm(project: &Project, args: &str) -> Command {
    let mut command = project.cargo(&format!("inline-opt {args}"));
    command.env("RUSTFLAGS", WARN_OF_MISSING);
    command
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn training_compiles_hot_code_for_speed_and_the_rest_for_size() {
    let project = app("");
    project.build_release();
    let (manifest, plain) = (project.read("Cargo.toml"), project.read(BUILT));
    assert_eq!(unrolled(&project, BUILT), [false, false]);

    let said = project.run(TRAIN, 0);
    assert!(!said.contains("warning"), "{said}");
    assert_says(&said, "100.0% of its counts");
    for (build, path) in [("plain build", BUILT), ("inline-opt ", OPTIMIZED)] {
        let line = said
            .lines()
            .find(|it| it.starts_with(&format!("  {build}")))
            .unwrap();
        let words = Vec::from_iter(line.split_whitespace().rev());
        assert_eq!(
            words[1].replace(',', ""),
            project.read(path).len().to_string()
        );
        assert!(words[3].parse::<f64>().unwrap() > 0.0, "{line}");
    }
    let rebuilt = finish(
        &mut project.cargo("build -r --target wasm32-unknown-unknown"),
        0,
    );
    assert!(!rebuilt.contains("Compiling"), "{rebuilt}");
    assert!(project.read("Cargo.toml") == manifest && project.read(BUILT) == plain);
    assert_steered(&project, &said);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_committed_profile_gives_the_same_module_in_another_checkout() {
    let (first, second) = (trained(""), app(""));
    fs::create_dir_all(second.path(PROFILE).parent().unwrap()).unwrap();
    fs::copy(first.path(PROFILE), second.path(PROFILE)).unwrap();
    assert_says(&second.run("--release", 0), "100.0% of its counts");
    assert!(second.read(OPTIMIZED) == first.read(OPTIMIZED));
    assert!(!second.run("--release", 0).contains("Compiling"));

    // The development build is another module, and has no profile.
    for args in ["", "--release --set pgo=false"] {
        assert!(!second.run(args, 0).contains("the profile matches"));
    }
    // The profile fits the plain build too.
    let said = second.run("--release --set cold-opt-level=false", 0);
    assert_says(&said, "100.0% of its counts");
    assert!(second.read(OPTIMIZED) != first.read(OPTIMIZED));
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_users_setting_decides() {
    let project = trained("[package.metadata.inline]\ncold-opt-level = false");
    assert!(!project.path(STEERED).exists());
    let said = project.run("--release --set cold-opt-level=z", 0);
    assert_says(&said, "has no counts for the compiler");

    // A later build keeps to the level of the training.
    edit(&project, "Cargo.toml", "cold-opt-level = false", "");
    let said = project.run(
        &TRAIN.replace("--release", "--release --set cold-opt-level=s"),
        0,
    );
    assert_steered(&project, &said);
    assert!(!project.run("--release", 0).contains("Compiling"));
    assert_says(
        &project.run("--release --set cold-opt-level=z", 0),
        "Compiling",
    );
    assert_says(
        &project.run("--release --set max-growth=20", 0),
        "until you train again",
    );
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_users_flags_stay_in_force_wherever_they_are() {
    let project = trained("");
    let guard =
        "#[cfg(any(not(mine), hidden))] compile_error!(\"wrong flags\");\n#[inline(never)]\nfn hot";
    edit(&project, "src/lib.rs", "#[inline(never)]\nfn hot", guard);
    let hidden = "[build]\nrustflags = ['--cfg=hidden']\n";
    let places = [
        (Some("RUSTFLAGS"), hidden.to_owned()),
        (
            Some("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS"),
            hidden.to_owned(),
        ),
        (Some("CARGO_BUILD_RUSTFLAGS"), String::new()),
        (
            None,
            "[build]\nrustflags = ['--cfg', 'mine']\n[target.'cfg(unix)']\nrustflags = []"
                .to_owned(),
        ),
        (None, "[build]\nrustflags = '--cfg mine'".to_owned()),
        (
            None,
            format!("{hidden}[target.wasm32-unknown-unknown]\nrustflags = '--cfg mine'"),
        ),
        (
            None,
            format!("{hidden}[target.'cfg(target_family = \"wasm\")']\nrustflags = ['--cfg=mine']"),
        ),
    ];
    for (variable, config) in places {
        project.write(".cargo/config.toml", &config);
        let mut build = project.cargo("inline-opt --release --target-dir");
        build
            .arg("a folder")
            .envs(variable.map(|it| (it, "--cfg mine")));
        let said = finish(&mut build, 0);
        assert!(!said.contains("building without"), "{config}\n{said}");
        assert_eq!(
            unrolled(&project, &STEERED.replace("target", "a folder")),
            [true, false]
        );
    }
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn heat_survives_a_new_version_and_an_edit() {
    let project = trained("");
    edit(&project, "Cargo.toml", "0.1.0", "0.2.0");
    let said = finish(&mut watching_llvm(&project, "--release"), 0);
    assert!(!said.contains("warning"), "{said}");
    assert_steered(&project, &said);

    edit(
        &project,
        "src/lib.rs",
        "/* edit */",
        "if x % 1000 == 0 { x = extra(x); }",
    );
    edit(
        &project,
        "src/lib.rs",
        "#[unsafe",
        "#[inline(never)]\nfn extra(x: u32) -> u32 { x / 7 }\n#[unsafe",
    );
    let said = finish(&mut watching_llvm(&project, "--release"), 0);
    assert_says(&said, NO_COUNTS);
    assert_says(&said, "has changed since: `app::hot` (");
    assert_steered(&project, &said);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn when_the_hot_code_is_gone_it_says_to_train_again() {
    let project = trained("");
    edit(&project, "src/lib.rs", "hot(", "other(");
    let said = project.run("--release", 0);
    assert_says(&said, "`app::hot` (50.0%, gone)");
    assert_says(&said, "train again");
    project.build_release();
    assert_eq!(project.execute(OPTIMIZED), project.execute(BUILT));

    project.write(
        "src/lib.rs",
        "#[unsafe(no_mangle)] extern \"C\" fn new() {}",
    );
    let said = project.run("--release", 1);
    assert_says(
        &said,
        "building without `cold-opt-level`, since 100% of the time",
    );
    assert_says(&said, "Train again");
}

#[test]
#[ignore = "needs a wasm target, Node and an earlier release of Rust"]
fn an_earlier_rust_trains_and_its_profile_serves_this_one() {
    let bin = env::var_os("EARLIER_RUST").expect("EARLIER_RUST names a folder with a rustc");
    let project = app("");
    let mut train = watching_llvm(&project, TRAIN);
    let said = finish(train.env("RUSTC", Path::new(&bin).join("rustc")), 0);
    assert!(!said.contains("warning"), "{said}");
    assert_steered(&project, &said);

    let earlier = project.read(STEERED);
    let said = project.run("--release", 0);
    assert!(project.read(STEERED) != earlier);
    assert_steered(&project, &said);
}

#[cfg(unix)]
#[test]
#[ignore = "needs a wasm target and Node"]
fn a_compiler_that_cannot_be_steered_builds_as_usual() {
    use std::os::unix::fs::PermissionsExt;

    let project = app("");
    let script = "#!/bin/sh\ncase \"$*\" in *.args*) echo 'Unknown option' >&2; exit 1; esac\nexec rustc \"$@\"";
    project.write("picky", script);
    fs::set_permissions(project.path("picky"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut train = project.cargo(&format!("inline-opt {TRAIN}"));
    let said = finish(train.env("RUSTC", project.path("picky")), 0);
    assert_says(
        &said,
        "building without `cold-opt-level`, since rustc failed: Unknown option",
    );
    assert_says(&said, "100.0% of its counts");
    project.build_release();
    assert_eq!(project.execute(OPTIMIZED), project.execute(BUILT));
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn each_member_of_a_workspace_has_its_own_profile() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['app', 'other']",
    );
    let dependency = "[dependencies]\nplain.path = '../plain'";
    project.add_package("app", "app", &format!("{CDYLIB}{dependency}"));
    project.add_package("plain", "plain", "");
    // Only the counting build keeps this import.
    let dead = r#"#[link(wasm_import_module = "host")] unsafe extern "C" { safe fn absent(); }
        #[inline(never)] pub fn unused() { absent() }"#;
    project.write("plain/src/lib.rs", dead);
    project.add_package("other", "other", &format!("{CDYLIB}[features]\nextra = []"));
    project.write(
        "app/src/lib.rs",
        &format!("pub use plain::unused;{LIBRARY}"),
    );
    project.write("bench.mjs", BENCH);
    let said = project.run(&TRAIN.replace("--release", "--release -p app"), 0);
    assert!(!said.contains("warning"), "{said}");
    let trained = project.read(OPTIMIZED);
    fs::remove_file(project.path(OPTIMIZED)).unwrap();

    let said = project.run("--release --workspace --features extra --report r.txt", 0);
    assert_eq!(said.matches("the profile matches").count(), 1, "{said}");
    assert!(project.read(OPTIMIZED) == trained);
    assert_eq!(project.execute(&OPTIMIZED.replace("app", "other")), "42");
    let report = |name| String::from_utf8(project.read(name)).unwrap();
    assert_says(&report("r.app.txt"), "Heat beside size");
    assert!(!report("r.other.txt").contains("Heat beside size"));
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_later_run_that_fails_leaves_the_profile_as_it_was() {
    let project = trained("");
    let profile = project.read(PROFILE);
    // The second run fails, and then it passes without loading the module.
    for (exit, status) in [(7, 7), (0, 1)] {
        let early = format!("if (process.env.INLINE_OPT_COUNTING) process.exit({exit});");
        project.write("bench.mjs", &(early + BENCH));
        assert_says(&project.run(TRAIN, status), "cold-opt-level=false");
        assert!(project.read(PROFILE) == profile);
    }
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn tune_writes_only_a_profile_that_the_user_named() {
    let project = trained("");
    for (flags, is_named) in [(String::new(), false), (format!("--pgo {PROFILE}"), true)] {
        project.run(&format!("tune -r -o tuned.toml --budget 1 {flags}"), 0);
        let tuned = String::from_utf8(project.read("tuned.toml")).unwrap();
        assert_eq!(tuned.contains("pgo ="), is_named, "{tuned}");
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn flags_that_cargo_ignores_do_not_hide_the_users_own() {
    let table = "[target.wasm32-unknown-unknown]\nrustflags";
    let project = Project::app(&format!("{table} = ['--cfg=ignored']"));
    edit(
        &project,
        "src/lib.rs",
        "#[inline",
        "#[cfg(not(mine))] compile_error!(\"no flags\");\n#[inline",
    );
    for empty in ["[]", "' '"] {
        let config = format!("build.rustflags = ['--cfg=mine']\n{table} = {empty}");
        project.write(".cargo/config.toml", &config);
        // This setting adds a flag for the linker.
        let mut build = project.cargo("inline-opt -r --set panics=trap");
        finish(
            build.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS", ""),
            0,
        );
    }
}
