//! The peer, in two builds: the newest for sizes, and a native one for time and memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};

use super::subject::Subject;
use crate::cargo;
use crate::sizes::keep_custom_sections;
use crate::tools::{conda, npm};

/// npm's build. It runs on Node and is slow, so its outputs are cached.
pub struct NewestBinaryen {
    wasm_opt: PathBuf,
    cache: PathBuf,
}

/// conda-forge's build.
pub struct NativeBinaryen {
    bin: PathBuf,
}

impl NewestBinaryen {
    pub const VERSION: u32 = 132;

    pub fn install() -> Result<Self> {
        let bin = npm::install(&format!("binaryen@{}.0.0", Self::VERSION))?;
        let cache = cargo::target_path(format!("bench/wasm-opt-{}", Self::VERSION))?;
        fs::create_dir_all(&cache)?;
        Ok(Self {
            wasm_opt: bin.join("wasm-opt"),
            cache,
        })
    }

    /// The file that `-Oz` makes of `subject` without its names.
    pub fn optimize(&self, subject: &Subject) -> Result<PathBuf> {
        self.optimize_at("-Oz", subject)
    }

    pub fn optimize_at(&self, level: &str, subject: &Subject) -> Result<PathBuf> {
        let bare = keep_custom_sections(&subject.wasm, &[])?;
        self.run_cached(&bare, flags(level, subject))
    }

    pub fn optimize_keeping_names(&self, subject: &Subject) -> Result<PathBuf> {
        let mut flags = flags("-Oz", subject);
        flags.push("--debuginfo".to_owned());
        self.run_cached(&subject.wasm, flags)
    }

    pub fn command(&self, subject: &Subject, input: &Path, output: &Path) -> Command {
        let mut command = Command::new(&self.wasm_opt);
        command.arg(input).arg("-o").arg(output);
        command.args(flags("-Oz", subject));
        command
    }

    /// The one file that a page imports.
    pub fn library(&self) -> PathBuf {
        self.wasm_opt.with_file_name("../binaryen/index.js")
    }

    fn run_cached(&self, wasm: &[u8], flags: Vec<String>) -> Result<PathBuf> {
        let key = Sha256::new()
            .chain_update(flags.join(" "))
            .chain_update(wasm)
            .finalize();
        let cached = self.cache.join(format!("{key:x}.wasm"));
        if !cached.exists() {
            // Renamed when whole, so that an interrupted run leaves no entry.
            let scratch = tempfile::tempdir_in(&self.cache)?;
            let sh = Shell::new()?;
            sh.change_dir(scratch.path());
            sh.write_file("in.wasm", wasm)?;
            let wasm_opt = &self.wasm_opt;
            cmd!(sh, "{wasm_opt} in.wasm -o out.wasm {flags...}")
                .quiet()
                .run()?;
            fs::rename(scratch.path().join("out.wasm"), &cached)?;
        }
        Ok(cached)
    }
}

impl NativeBinaryen {
    pub const VERSION: u32 = 121;

    pub fn install() -> Result<Self> {
        let bin = conda::install(&[&format!("binaryen={}", Self::VERSION)])
            .context("timings need a native wasm-opt; --sizes-only does without")?;
        Ok(Self { bin })
    }

    pub fn command(&self, subject: &Subject, input: &Path, output: &Path) -> Command {
        self.command_at("-Oz", subject, input, output)
    }

    pub fn command_at(
        &self,
        level: &str,
        subject: &Subject,
        input: &Path,
        output: &Path,
    ) -> Command {
        let mut command = Command::new(self.bin.join("wasm-opt"));
        command.arg(input).arg("-o").arg(output);
        command.args(flags(level, subject));
        command
    }

    /// Links copies of `input` into one module. Each keeps its own memory, table and exports.
    pub fn merge_copies(&self, input: &Path, copies: usize, output: &Path) -> Result<()> {
        let sh = Shell::new()?;
        let wasm_merge = self.bin.join("wasm-merge");
        let mut command = cmd!(sh, "{wasm_merge} -o {output} --rename-export-conflicts -g");
        for copy in 0..copies {
            command = command.arg(input).arg(format!("copy{copy}"));
        }
        let features = [
            "multimemory",
            "reference-types",
            "bulk-memory",
            "nontrapping-float-to-int",
        ];
        Ok(command.args(features.map(enable)).quiet().run()?)
    }
}

fn flags(level: &str, subject: &Subject) -> Vec<String> {
    let mut flags = vec![level.to_owned(), "--mvp-features".to_owned()];
    flags.extend(subject.features.iter().map(|feature| enable(feature)));
    flags
}

fn enable(feature: &str) -> String {
    format!("--enable-{feature}")
}
