//! The flags of `wasm-pack build`. We must know them to tell which folder and profile it will use.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::project::Project;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "As for `wasm-pack build`")]
pub(crate) struct WasmPackFlags {
    /// The crate's folder [default: the nearest with a Cargo.toml]
    #[arg(value_name = "PATH", allow_hyphen_values = true)]
    path: Option<OsString>,
    /// Further arguments for `cargo build`, which come last
    #[arg(
        value_name = "CARGO_ARGS",
        trailing_var_arg = true,
        allow_hyphen_values = true
    )]
    cargo: Vec<OsString>,
    /// Build with the profile `dev`
    #[arg(long, alias = "debug", conflicts_with_all = ["release", "profiling", "profile"])]
    pub dev: bool,
    /// Build with the profile `release` (the default)
    #[arg(long, conflicts_with_all = ["profiling", "profile"])]
    release: bool,
    /// Build for release, use the table `profiling` of the settings, and keep the names
    #[arg(long, conflicts_with = "profile")]
    pub profiling: bool,
    /// Write the glue for bundler (the default), web, nodejs, no-modules or deno
    #[arg(short, long)]
    target: Option<String>,
    /// Write the package here, relative to the crate
    #[arg(short = 'd', long, value_name = "DIR", default_value = "pkg")]
    pub out_dir: PathBuf,
    /// Name the files after NAME
    #[arg(long, value_name = "NAME")]
    pub out_name: Option<String>,
    /// The package's npm scope
    #[arg(short, long)]
    scope: Option<String>,
    /// normal, force, or no-install to keep wasm-pack from installing wasm-bindgen
    #[arg(short, long)]
    mode: Option<String>,
    /// Write no .d.ts files
    #[arg(long)]
    no_typescript: bool,
    /// Write no package.json
    #[arg(long, alias = "no-package")]
    no_pack: bool,
    /// Write no .gitignore
    #[arg(long)]
    no_gitignore: bool,
    /// Use weak references in the glue
    #[arg(long)]
    weak_refs: bool,
    /// Use reference types
    #[arg(long)]
    reference_types: bool,
    /// Build with panic=unwind, on nightly Rust
    #[arg(long)]
    panic_unwind: bool,
    /// wasm-pack always gets it.
    #[arg(long, alias = "no-optimization", hide = true)]
    no_opt: bool,
}

impl WasmPackFlags {
    pub fn crate_folder(&self) -> Option<&Path> {
        self.path.as_ref().filter(|it| !is_flag(it)).map(Path::new)
    }

    /// As in wasm-pack, the first flag that it doesn't know starts them.
    pub fn cargo_args(&self) -> impl Iterator<Item = &OsString> {
        self.path.iter().filter(|it| is_flag(it)).chain(&self.cargo)
    }

    /// The value of `--target-dir` among cargo's arguments.
    pub fn target_dir(&self) -> Option<&Path> {
        let mut args = self.cargo_args();
        while let Some(arg) = args.next() {
            match arg.to_str().and_then(|it| it.strip_prefix("--target-dir")) {
                Some("") => return args.next().map(Path::new),
                Some(rest) => return rest.strip_prefix('=').map(Path::new),
                None => {}
            }
        }
        None
    }

    /// Cargo's arguments without `--target-dir`.
    pub fn cargo_args_elsewhere(&self) -> Vec<&OsString> {
        let (mut args, mut kept) = (self.cargo_args(), Vec::new());
        while let Some(arg) = args.next() {
            match arg.as_encoded_bytes().strip_prefix(b"--target-dir") {
                Some([]) => _ = args.next(),
                Some(_) => {}
                None => kept.push(arg),
            }
        }
        kept
    }

    /// The arguments for wasm-pack itself, but for the crate's folder and `--profile`.
    pub fn args(&self, out_dir: &Path) -> Vec<OsString> {
        let switches = [
            ("--dev", self.dev),
            ("--profiling", self.profiling),
            ("--no-typescript", self.no_typescript),
            ("--no-pack", self.no_pack),
            ("--no-gitignore", self.no_gitignore),
            ("--weak-refs", self.weak_refs),
            ("--reference-types", self.reference_types),
            ("--panic-unwind", self.panic_unwind),
        ];
        let values = [
            ("--target", &self.target),
            ("--out-name", &self.out_name),
            ("--scope", &self.scope),
            ("--mode", &self.mode),
        ];
        let mut args = vec!["--out-dir".into(), out_dir.into()];
        for (flag, on) in switches {
            args.extend(on.then(|| flag.into()));
        }
        for (flag, value) in values {
            args.extend(value.as_ref().map(|it| format!("{flag}={it}").into()));
        }
        args
    }

    /// Those of wasm-pack's arguments to wasm-bindgen that bear on the module, but for its name.
    pub fn bindgen_args(&self, project: &Project) -> Vec<String> {
        let is_on = |key, default| project.bindgen_switch(key).unwrap_or(default);
        let switches = [
            ("--weak-refs", self.weak_refs),
            ("--reference-types", self.reference_types),
            ("--debug", is_on("debug-js-glue", self.dev)),
            ("--no-demangle", !is_on("demangle-name-section", true)),
            (
                "--split-linked-modules",
                is_on("split-linked-modules", false),
            ),
        ];
        let target = match self.target.as_deref() {
            None | Some("browser") => "bundler",
            Some(target) => target,
        };
        let switches = switches.into_iter().filter(|it| it.1).map(|it| it.0);
        switches
            .chain(["--target", target])
            .map(str::to_owned)
            .collect()
    }
}

fn is_flag(arg: &OsString) -> bool {
    arg.as_encoded_bytes().starts_with(b"-")
}
