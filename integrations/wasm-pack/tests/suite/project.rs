//! A wasm-bindgen crate in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// `run(20)` is `"42"`, which passes through the glue. Only the optimizer can inline `helper`.
const LIBRARY: &str = r#"
use wasm_bindgen::prelude::*;
#[inline(never)]
fn helper(x: u32) -> u32 { x.wrapping_mul(x).wrapping_sub(358) }
#[wasm_bindgen]
pub fn run(x: u32) -> String { (helper(x) ^ helper(x >> 8).wrapping_add(358)).to_string() }
"#;

pub const NO_INSTALL: &str = "--mode no-install";

pub struct Project {
    folder: tempfile::TempDir,
    name: &'static str,
}

impl Project {
    /// Every test shares the builds of the dependencies, so each needs a `name` of its own.
    /// `NAME` in `tables` stands for it.
    pub fn new(name: &'static str, tables: &str) -> Self {
        let project = Self {
            folder: tempfile::tempdir().unwrap(),
            name,
        };
        let manifest = format!(
            "[package]\nname = 'NAME'\nversion = '0.1.0'\nedition = '2024'
            [lib]\ncrate-type = ['cdylib']
            [dependencies]\nwasm-bindgen = '0.2'
            [workspace]\n{tables}"
        );
        project.write("Cargo.toml", manifest.replace("NAME", name));
        project.write("src/lib.rs", LIBRARY);
        // The wasm-bindgen on PATH has the version in this lockfile.
        fs::copy(workspace().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn module(&self, folder: &str) -> Vec<u8> {
        self.read(&format!("{folder}/{}_bg.wasm", self.name))
    }

    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names: Vec<_> = entries.map(Result::unwrap).map(name).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces. Our programs, and those in the project's `bin`, come first on PATH.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.current_dir(&self.folder).args(words);
        // The settings of whoever runs the tests must not reach the project.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if (text.starts_with("CARGO_") && text != "CARGO_HOME") || text == "RUSTFLAGS" {
                command.env_remove(name);
            }
        }
        let inherited = env::var_os("PATH").unwrap();
        let path = [self.path("bin"), programs()].into_iter();
        let path = env::join_paths(path.chain(env::split_paths(&inherited)));
        command.env("PATH", path.unwrap());
        command.env(
            "CARGO_BUILD_BUILD_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("web"),
        );
        command.env("WASM_PACK_CACHE", self.path("wasm-pack-cache"));
        command
    }

    /// Checks the exit status, and returns all that the command printed.
    #[track_caller]
    pub fn run(&self, line: &str, status: i32) -> String {
        finish(&mut self.command(line), status)
    }

    #[track_caller]
    pub fn build(&self, flags: &str) -> String {
        self.run(&format!("wasm-pack-inline build {NO_INSTALL} {flags}"), 0)
    }

    /// Calls `run(20)` on Node, through the glue for `nodejs` or `bundler`.
    #[track_caller]
    pub fn execute(&self, folder: &str) -> String {
        let script = format!(
            "import('./{folder}/{}.js').then(glue => process.stdout.write(glue.run(20)))",
            self.name
        );
        finish(self.command("node --no-warnings -e").arg(script), 0)
    }
}

pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of this workspace's programs.
fn programs() -> PathBuf {
    let own = Path::new(env!("CARGO_BIN_EXE_wasm-pack-inline"));
    for other in ["inline-opt", "cargo-inline-opt"] {
        let path = own
            .with_file_name(other)
            .with_extension(env::consts::EXE_EXTENSION);
        assert!(
            path.exists(),
            "these tests need {other}: run them with `--workspace`"
        );
    }
    own.parent().unwrap().to_owned()
}

pub fn has_names(wasm: &[u8]) -> bool {
    has_section(wasm, "name")
}

pub fn has_section(wasm: &[u8], name: &str) -> bool {
    wasmparser::Parser::new(0).parse_all(wasm).any(|payload| {
        matches!(payload.unwrap(), wasmparser::Payload::CustomSection(it) if it.name() == name)
    })
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected {words:?} in:\n{text}");
}
