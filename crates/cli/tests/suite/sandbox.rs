//! A temporary folder that holds `in.wasm`, and a way to run commands in it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use inline_opt_core::{Profile, collect_profile};
use serde_json::Value;
use wasmtime::{Config, Engine, Instance, Linker, Module, OptLevel, Store};

use crate::schema;

pub const PRESETS: [&str; 3] = ["size", "balanced", "speed"];

/// `run(x)` is `(x + 1) * 2`.
pub const PROGRAM: &str = r#"(module
  (func $increment (param i32) (result i32) (i32.add (local.get 0) (i32.const 1)))
  (func $double (param i32) (result i32) (i32.mul (local.get 0) (i32.const 2)))
  (func (export "run") (param i32) (result i32) (call $double (call $increment (local.get 0)))))"#;

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self::with(PROGRAM)
    }

    pub fn with(module: &str) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("in.wasm", wat::parse_str(module).unwrap());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn open(&self, name: &str) -> File {
        File::open(self.path(name)).unwrap()
    }

    pub fn file_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// `args` is split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_inline-opt"));
        command.current_dir(&self.0).args(args.split_whitespace());
        command
    }

    /// Checks the exit status, and returns stderr.
    #[track_caller]
    pub fn run(&self, args: &str, status: i32) -> String {
        let output = self.command(args).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        assert_eq!(output.stdout, b"");
        stderr
    }

    /// What `in.wasm` becomes with these flags.
    #[track_caller]
    pub fn optimized(&self, flags: &str) -> Vec<u8> {
        let mut command = self.command(&format!("in.wasm -o - {flags}"));
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    }

    /// What a command that succeeds prints.
    #[track_caller]
    pub fn stdout(&self, args: &str) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Optimizes `in.wasm` with a JSON report called `name`.
    #[track_caller]
    pub fn report(&self, name: &str, flags: &str) -> Value {
        self.run(&format!("in.wasm -o out.wasm --report {name} {flags}"), 0);
        self.read_report(name)
    }

    /// Every report that a test reads is held to the schema.
    #[track_caller]
    pub fn read_report(&self, name: &str) -> Value {
        let report = serde_json::from_slice(&self.read(name)).unwrap();
        assert_eq!(schema::validate(&report), Ok(()));
        report
    }

    #[track_caller]
    pub fn text_report(&self, flags: &str) -> String {
        self.run(&format!("in.wasm -o out.wasm --report r.txt {flags}"), 0);
        String::from_utf8(self.read("r.txt")).unwrap()
    }

    /// What `expression` gives on Node, with the module's exports in `wasm`, and the arguments of its
    /// calls to `host.log` in `log`. `attempt(f)` gives the result of `f`, or the message of its trap.
    #[track_caller]
    pub fn evaluate(&self, name: &str, expression: &str) -> String {
        let script = format!(
            "const module = new WebAssembly.Module(fs.readFileSync(process.argv[1])), log = [];
            const wasm = new WebAssembly.Instance(module, {{ host: {{ log: (it) => log.push(it) }} }}).exports;
            const attempt = (f) => {{ try {{ return f() }} catch (error) {{ return error.message }} }};
            process.stdout.write(String({expression}))"
        );
        let mut node = Command::new("node");
        node.args(["-e", &script]).arg(self.path(name));
        let output = node.output().expect("these tests need `node` on the PATH");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Calls the module's `run(20)` on Wasmtime.
    #[track_caller]
    pub fn execute(&self, name: &str) -> String {
        let (mut store, instance) = self.instantiate(name);
        run_20(&mut store, instance).to_string()
    }

    pub fn export_names(&self, name: &str) -> String {
        let (mut store, instance) = self.instantiate(name);
        let names = instance.exports(&mut store).map(|export| export.name());
        names.collect::<Vec<_>>().join(",")
    }

    /// Instruments `in.wasm` as `counting.wasm`, and saves the counts of its `run(20)` as `p.profile`.
    #[track_caller]
    pub fn make_profile(&self) {
        self.run("instrument in.wasm -o counting.wasm", 0);
        let (mut store, instance) = self.instantiate("counting.wasm");
        run_20(&mut store, instance);
        let word = instance.get_typed_func::<u32, u64>(&mut store, Profile::EXPORT);
        let word = word.unwrap();
        let profile = collect_profile(|index| word.call(&mut store, index));
        self.write("p.profile", profile.unwrap());
    }

    /// Imported functions do nothing.
    #[track_caller]
    pub fn instantiate(&self, name: &str) -> (Store<()>, Instance) {
        let engine = Engine::new(Config::new().cranelift_opt_level(OptLevel::None)).unwrap();
        let module = Module::new(&engine, self.read(name)).unwrap();
        let (mut store, mut linker) = (Store::new(&engine, ()), Linker::new(&engine));
        (linker.define_unknown_imports_as_default_values(&mut store, &module)).unwrap();
        let instance = linker.instantiate(&mut store, &module).unwrap();
        (store, instance)
    }
}

#[track_caller]
fn run_20(store: &mut Store<()>, instance: Instance) -> i32 {
    let run = instance.get_typed_func::<i32, i32>(&mut *store, "run");
    run.unwrap().call(store, 20).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "expected {words:?} in:\n{text}");
}
