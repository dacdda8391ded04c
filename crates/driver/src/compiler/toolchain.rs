//! Prepares the files that rustc needs, and checks that it accepts them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

use crate::shown;

const RUNTIME: &str = include_str!("../../rustc/profiler_builtins.rs");

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("cannot run rustc: {0}")]
    Missing(io::Error),
    #[error("rustc failed: {0}")]
    Refused(String),
    #[error("cannot write {}: {}", shown(.0), .1)]
    Unwritable(PathBuf, io::Error),
}

pub struct Toolchain<'a> {
    /// Where cargo runs, which is where rustup chooses the toolchain.
    pub here: &'a Path,
    pub target: &'a str,
    /// Absolute, since cargo runs rustc in other folders.
    pub folder: PathBuf,
}

impl Toolchain<'_> {
    /// Builds the stand-in for LLVM's profiling runtime, once for each rustc, and returns its folder.
    pub fn runtime(&self) -> Result<PathBuf, Unfit> {
        let version = run(self.rustc().arg("-vV"))?;
        let source = self.store(
            format!("{RUNTIME}/* {version} {} */", self.target).as_bytes(),
            "rs",
        )?;
        let folder = source.with_extension("");
        if !folder.join("libprofiler_builtins.rlib").exists() {
            // Only a crate with an unstable attribute can be the runtime. No other gets this variable.
            run((self.rustc().env("RUSTC_BOOTSTRAP", "profiler_builtins"))
                .args([
                    "--crate-name=profiler_builtins",
                    "--crate-type=rlib",
                    "--edition=2021",
                ])
                .args(["-O", "-Awarnings", "--target", self.target, "--out-dir"])
                .args([&folder, &source]))?;
        }
        Ok(folder)
    }

    /// Returns one flag that stands for all of `flags` and `llvm_options`. In a file they have no
    /// limit on their length, and build scripts don't pass them on to a C compiler.
    pub fn flag_for(
        &self,
        mut flags: Vec<String>,
        llvm_options: &[String],
    ) -> Result<String, Unfit> {
        flags.extend(llvm_options.iter().map(|it| format!("-Cllvm-args=-{it}")));
        let flag = format!(
            "@{}",
            self.store(flags.join("\n").as_bytes(), "args")?.display()
        );
        // LLVM's options are no stable interface. It ends the process on one that it doesn't know.
        run(self
            .rustc()
            .args([&flag, "--target", self.target, "--print=cfg"]))?;
        Ok(flag)
    }

    /// Names the file after its contents, so that cargo compiles again exactly when those change.
    pub fn store(&self, contents: &[u8], extension: &str) -> Result<PathBuf, Unfit> {
        let digest = format!("{:x}", Sha256::digest(contents));
        let path = self.folder.join(&digest[..20]).with_extension(extension);
        if !crate::holds(&path, contents) {
            let written =
                fs::create_dir_all(&self.folder).and_then(|()| fs::write(&path, contents));
            written.map_err(|error| Unfit::Unwritable(path.clone(), error))?;
        }
        Ok(path)
    }

    fn rustc(&self) -> Command {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.current_dir(self.here);
        rustc
    }
}

fn run(rustc: &mut Command) -> Result<String, Unfit> {
    let output = rustc.output().map_err(Unfit::Missing)?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let first_line = complaint.lines().next().unwrap_or_default();
        return Err(Unfit::Refused(first_line.to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
