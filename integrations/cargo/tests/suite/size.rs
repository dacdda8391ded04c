//! `panics = "trap"` and the size limits, on what rustc really emits.

use crate::project::{OPTIMIZED, Project, assert_says, finish};

const STRIP: &str = "[profile.release]\nstrip = true\nopt-level = 'z'";

/// `run(20)` is 42. Each argument below 4 panics in another way.
const PANICKING: &str = r#"
use std::hint::black_box;
#[unsafe(no_mangle)]
pub extern "C" fn run(x: u32) -> u32 {
    match black_box(x) {
        0 => panic!("{x} and {:?}", black_box(1.5)),
        1 => black_box("z").parse().unwrap(),
        2 => black_box("é")[black_box(1)..].len() as u32,
        3 => black_box(&[1, 2][..])[x as usize],
        _ => { assert_eq!(x, black_box(20)); x + 22 }
    }
}
"#;

#[test]
fn every_panic_traps_and_its_formatting_goes() {
    let project = Project::app(STRIP);
    project.write("src/lib.rs", PANICKING);
    let said = project.run("--release --out-dir plain", 0);
    assert_says(&said, "`--set panics=trap`");
    let script = "const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        const run = (x) => { try { return new WebAssembly.Instance(module).exports.run(x) }
                             catch (error) { return error.message } };
        process.stdout.write([0, 1, 2, 3, 4, 20].map(run).join())";
    let expected = "unreachable,".repeat(5) + "42";
    assert_eq!(project.node(script, "plain/app.wasm"), expected);
    for flags in ["", "-Csymbol-mangling-version=v0"] {
        let mut build = project.cargo("inline-opt --release --set panics=trap");
        assert_says(
            &finish(build.env("RUSTFLAGS", flags), 0),
            "panics: trap at once",
        );
        assert_eq!(project.node(script, OPTIMIZED), expected);
        assert!(project.read(OPTIMIZED).len() < project.read("plain/app.wasm").len() / 2);
    }
}

#[test]
fn a_limit_fails_a_cached_build_too_and_names_the_crates() {
    let project = Project::app(STRIP);
    for words in ["inlined", "up to date"] {
        let said = project.run("--release --set max-brotli=20", 1);
        assert_says(&said, words);
        assert_says(&said, "over `max-brotli` (20)");
        assert_says(&said, "code: ");
        assert_eq!(project.execute(OPTIMIZED), "42");
    }
    project.run("--release --set max-brotli=1MB", 0);
}
