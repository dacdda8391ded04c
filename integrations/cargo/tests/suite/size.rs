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
#[ignore = "needs a wasm target and Node"]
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
#[ignore = "needs a wasm target and Node"]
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

/// Reaches data in each way that must keep it, next to data that only a panic reaches. `run(20)` is 42.
const DATA: &str = r#"
use std::hint::black_box;
#[cfg(not(flagged))]
compile_error!("the user's flags are lost");
trait Step { fn apply(&self, x: u32) -> u32; }
struct Add(&'static &'static [u32]);
impl Step for Add { fn apply(&self, x: u32) -> u32 { x + self.0[1] } }
static STEPS: [&(dyn Step + Sync); 1] = [&Add(&(&[9u32, 2] as &[u32]))];
#[unsafe(no_mangle)]
pub static EXPORTED: [u8; 12] = *b"for the host";
static mut LAST_WORDS: &str = "";
#[derive(Debug)]
struct OnlyDebugged(u32);
#[inline(never)]
#[track_caller]
fn handed_down(list: &[u32], index: usize) -> u32 { black_box(*list.get(index).expect("out of range")) }
#[unsafe(no_mangle)]
pub extern "C" fn run(x: u32) -> u32 {
    if x == 0 {
        unsafe { (&raw mut LAST_WORDS).write_volatile("stored first") };
        panic!("only for a panic: {:?}", OnlyDebugged(x));
    }
    if x == 2 { return handed_down(black_box(&[1]), x as usize); }
    let shared = "twenty: 20";
    if x == 1 { panic!("{}", shared); }
    black_box(&STEPS)[0].apply(x) + black_box(shared)[8..].parse::<u32>().unwrap()
}
"#;

#[test]
#[ignore = "needs a wasm target and Node"]
fn the_data_of_panics_goes_and_the_users_flags_stay() {
    for (config, variable) in [
        ("build.rustflags = '--cfg flagged'", None),
        (
            "target.'cfg(target_family = \"wasm\")'.rustflags = ['--cfg', 'flagged']",
            None,
        ),
        ("", Some(("RUSTFLAGS", "--cfg flagged"))),
    ] {
        let project = Project::app(STRIP);
        project.write("src/lib.rs", DATA);
        project.write(".cargo/config.toml", config);
        let mut build = project.cargo("inline-opt --release --set panics=trap --verify");
        assert_says(
            &finish(build.envs(variable), 0),
            "the data that only they reach is removed",
        );
        assert_eq!(project.execute(OPTIMIZED), "42");
        let wasm = project.read(OPTIMIZED);
        let text = String::from_utf8_lossy(&wasm);
        for (words, stays) in [
            ("for the host", true),
            ("stored first", true),
            ("twenty: 20", true),
            ("only for a panic", false),
            ("OnlyDebugged", false),
            ("out of range", false),
            ("src/lib.rs", false),
        ] {
            assert_eq!(text.contains(words), stays, "{words}");
        }
    }
}

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_wasi_command_still_prints_and_exits() {
    let project = Project::app("");
    project.write(
        "src/main.rs",
        r#"fn main() { println!("{:?}", Some(1.5)); std::process::exit(7) }"#,
    );
    let said = project.run(
        "--release --bin app --target wasm32-wasip1 --out-dir out --set panics=trap",
        0,
    );
    assert_says(&said, "the data that only they reach is removed");
    let script = "const host = new (require('wasi').WASI)({ version: 'preview1' });
        const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        process.stdout.write(String(host.start(new WebAssembly.Instance(module, host.getImportObject()))))";
    assert_eq!(project.node(script, "out/app.wasm"), "Some(1.5)\n7");
}

/// `run(20)` is 42.
const EXPORTS: &str = r#"
#[unsafe(no_mangle)]
pub extern "C" fn run(x: u32) -> u32 { x + 22 }
#[unsafe(no_mangle)]
pub static TEST_DATA: [u8; 15] = *b"for a test host";
#[unsafe(no_mangle)]
pub extern "C" fn test_text(x: f64) -> usize { format!("for a test: {x}").leak().as_ptr() as usize }
"#;

#[test]
#[ignore = "needs a wasm target and Node"]
fn a_removed_export_takes_its_data_along() {
    let project = Project::app("");
    project.write("src/lib.rs", EXPORTS);
    let has_text = || String::from_utf8_lossy(&project.read(OPTIMIZED)).contains("for a test");
    let said = project.run("--release --set names=strip --set goal=gzip", 0);
    assert_says(&said, "read-only data is taken as constant");
    assert_says(&said, "bytes of code and data; `--set panics=trap`");
    assert!(has_text());
    project.run(
        "--release --verify --set names=strip --set keep-exports=['run','memory']",
        0,
    );
    assert_eq!(project.execute(OPTIMIZED), "42");
    assert!(!has_text());
}
