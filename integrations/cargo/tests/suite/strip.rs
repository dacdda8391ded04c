//! `strip = true` hides no name from the globs, and still strips.

use crate::project::{BUILT, OPTIMIZED, Project, assert_says, finish};

const STRIP: &str = "[profile.release]\nstrip = true\n";

/// The build that keeps names has a folder of its own.
const BUILT_WITH_NAMES: &str = "target/inline-opt/build/wasm32-unknown-unknown/release/app.wasm";

#[test]
#[ignore = "needs a wasm target and Node"]
fn globs_see_names_and_the_output_is_stripped_as_cargo_strips() {
    let project = Project::app(STRIP);
    project.build_release();
    let built = project.read(BUILT);

    let stderr = project.run("--release --set never=['app::helper']", 0);
    assert_says(&stderr, " 0 calls inlined");
    let summary = project.run("--release --set always=['app::helper']", 0);
    assert_says(&summary, " 2 calls inlined");

    assert_eq!(
        project.custom_sections(OPTIMIZED),
        project.custom_sections(BUILT)
    );
    assert_eq!(project.execute(OPTIMIZED), "42");
    assert_eq!(project.read(BUILT), built);
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_names_key_has_the_last_word() {
    let project = Project::app(&format!("{STRIP}[package.metadata.inline]\nnames = 'keep'"));
    project.run("--release", 0);
    assert_eq!(project.custom_sections(OPTIMIZED), ["name"]);
    assert_eq!(project.execute(OPTIMIZED), "42");
}

#[test]
#[ignore = "needs a wasm target"]
fn strip_is_found_wherever_cargo_finds_it() {
    for (manifest, config, variable, strips) in [
        ("[profile.release]\nstrip = 'symbols'", "", None, true),
        ("[profile.release]\nstrip = 'debuginfo'", "", None, false),
        (
            "[profile.release.package.'app@0.1.0']\nstrip = true",
            "",
            None,
            true,
        ),
        (
            "[profile.release.package.'*']\nstrip = true",
            "",
            None,
            false,
        ),
        ("", STRIP, None, true),
        (STRIP, "profile.release.strip = false", None, false),
        ("", "", Some("true"), true),
        ("", STRIP, Some("none"), false),
    ] {
        let case = format!("{manifest:?} {config:?} {variable:?}");
        let project = Project::app(manifest);
        project.write(".cargo/config.toml", config);
        let variables = variable.map(|level| ("CARGO_PROFILE_RELEASE_STRIP", level));
        finish(project.cargo("inline-opt --release").envs(variables), 0);
        let input = if strips { BUILT_WITH_NAMES } else { BUILT };
        assert!(project.has_names(input), "{case}");

        let mut build = project.cargo("build --release --target wasm32-unknown-unknown");
        finish(build.envs(variables), 0);
        assert_eq!(project.has_names(BUILT), !strips, "{case}");
    }
}

#[test]
#[ignore = "needs a wasm target"]
fn a_custom_profile_inherits_strip() {
    let project = Project::app(&format!("{STRIP}[profile.small]\ninherits = 'release'"));
    project.run("--profile small --out-dir out --set names=keep", 0);
    assert!(project.has_names("out/app.wasm"));
}

/// A frame whose address is indexed, so that the compiler keeps it.
const FRAMED: &str = r#"#[unsafe(no_mangle)]
pub extern "C" fn pick(index: usize) -> u8 { std::hint::black_box([1, 2, 3, 4])[index % 4] }"#;

#[test]
#[ignore = "needs a wasm target"]
fn our_own_build_is_evidence_for_the_stack_assumptions_though_it_is_stripped() {
    let strip_flags = "build.rustflags = ['-Cstrip=symbols']";
    let links = r#"fn main() { println!("cargo::rustc-link-search=native=."); }"#;
    for (manifest, config, script, said) in [
        (
            STRIP,
            "",
            "fn main() {}",
            "assumptions used, since `producers`",
        ),
        (
            "",
            strip_flags,
            "fn main() {}",
            "assumptions used, since the module was just built",
        ),
        (
            "",
            strip_flags,
            links,
            "no assumptions, for lack of evidence",
        ),
    ] {
        let project = Project::app(manifest);
        project.write("src/lib.rs", FRAMED);
        project.write("build.rs", script);
        project.write(".cargo/config.toml", config);
        assert_says(&project.run("--release", 0), said);
        let again = project.run("--release", 0);
        assert_says(&again, "up to date");
        assert_eq!(again.contains(said), said.starts_with("assumptions used"));
    }
}
