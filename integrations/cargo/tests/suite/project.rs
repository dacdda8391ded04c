//! A cargo project in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

/// `run(20)` is 42. Only the optimizer can inline `helper`.
pub const LIBRARY: &str = r#"
#[inline(never)]
fn helper(x: u32) -> u32 { x.wrapping_mul(x).wrapping_sub(358) }
#[unsafe(no_mangle)]
pub extern "C" fn run(x: u32) -> u32 { helper(x) ^ helper(x >> 8).wrapping_add(358) }
"#;

pub const CDYLIB: &str = "[lib]\ncrate-type = ['cdylib', 'rlib']\n";

/// Where cargo puts a release build, and where we do.
pub const BUILT: &str = "target/wasm32-unknown-unknown/release/app.wasm";
pub const OPTIMIZED: &str = "target/inline-opt/wasm32-unknown-unknown/release/app.wasm";

pub struct Project(tempfile::TempDir);

impl Project {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One cdylib called `app`, whose manifest ends with `tables` from line 8 on.
    pub fn app(tables: &str) -> Self {
        let project = Self::empty();
        project.add_package("", "app", &format!("{CDYLIB}[workspace]\n{tables}"));
        project
    }

    pub fn add_package(&self, folder: &str, name: &str, tables: &str) {
        let head = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n");
        self.write(Path::new(folder).join("Cargo.toml"), &(head + tables));
        self.write(Path::new(folder).join("src/lib.rs"), LIBRARY);
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The files directly in `folder`.
    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(folder))
            .unwrap()
            .map(Result::unwrap)
            .filter(|entry| entry.path().is_file())
            .map(|entry| entry.file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Cargo, which finds our binary as it would an installed one. `args` is split at spaces.
    pub fn cargo(&self, args: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&self.0).args(args.split_whitespace());
        // The settings of whoever runs the tests must not reach the project.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_") || text == "RUSTFLAGS" {
                cargo.env_remove(name);
            }
        }
        let binary = Path::new(env!("CARGO_BIN_EXE_cargo-inline-opt"));
        let inherited = env::var_os("PATH").unwrap();
        let path = iter::once(binary.parent().unwrap().into()).chain(env::split_paths(&inherited));
        cargo.env("PATH", env::join_paths(path).unwrap());
        cargo.env("CARGO_HOME", self.path("cargo-home"));
        cargo
    }

    /// Runs `cargo inline-opt ARGS`, checks the exit status, and returns stderr.
    #[track_caller]
    pub fn run(&self, args: &str, status: i32) -> String {
        finish(&mut self.cargo(&format!("inline-opt {args}")), status)
    }

    #[track_caller]
    pub fn build_release(&self) {
        let build = "build --release --target wasm32-unknown-unknown";
        finish(&mut self.cargo(build), 0);
    }

    /// Calls the module's `run(20)` on Node.
    pub fn execute(&self, name: &str) -> String {
        let script = "const module = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
            process.stdout.write(String(new WebAssembly.Instance(module).exports.run(20)))";
        self.node(script, name)
    }

    /// What `script` prints, with the file's path as its argument.
    pub fn node(&self, script: &str, name: &str) -> String {
        let mut node = Command::new("node");
        node.args(["-e", script]).arg(self.path(name));
        let output = node.output().expect("these tests need `node` on the PATH");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn custom_sections(&self, name: &str) -> Vec<String> {
        wasmparser::Parser::new(0)
            .parse_all(&self.read(name))
            .filter_map(|payload| match payload.unwrap() {
                wasmparser::Payload::CustomSection(section) => Some(section.name().to_owned()),
                _ => None,
            })
            .collect()
    }

    pub fn has_names(&self, name: &str) -> bool {
        self.custom_sections(name).iter().any(|name| name == "name")
    }
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    assert_eq!(output.stdout, b"");
    stderr
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected {words:?} in:\n{text}");
}
