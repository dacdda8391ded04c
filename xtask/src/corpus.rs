//! A folder of published modules, each with a workload that prints a digest.
//!
//! The folder is an npm package. Its `modules.json` lists the modules, and
//! `node run.mjs NAME WASM` runs one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use xshell::{Cmd, Shell, cmd};

use crate::cargo;

pub struct Corpus {
    pub dir: PathBuf,
    pub modules: Vec<Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub name: String,
    pub wasm: PathBuf,
    /// What the module uses, by wasm-opt's names.
    pub features: Vec<String>,
}

impl Corpus {
    /// Installs a copy under `target`, because `source` may be read-only.
    pub fn install(source: &Path) -> Result<Self> {
        let sh = Shell::new()?;
        let list = sh
            .read_file(source.join("modules.json"))
            .with_context(|| format!("{} is not a corpus", source.display()))?;
        let mut modules: Vec<Module> = serde_json::from_str(&list)?;
        ensure!(!modules.is_empty(), "the corpus lists no modules");

        let dir = cargo::target_path("corpus")?;
        copy_sources(source, &dir)?;
        sh.change_dir(&dir);
        let lockfile = sh.read_file("package-lock.json")?;
        let installed = "node_modules/.installed-lockfile";
        if sh.read_file(installed).ok().as_ref() != Some(&lockfile) {
            cmd!(sh, "npm ci --ignore-scripts").ignore_stdout().run()?;
            sh.write_file(installed, lockfile)?;
        }
        for module in &mut modules {
            module.wasm = dir.join(&module.wasm);
        }
        Ok(Self { dir, modules })
    }

    /// Runs the workload of `module`, with `wasm` in its place.
    pub fn digest(&self, module: &Module, wasm: &Path) -> Result<String> {
        let sh = Shell::new()?;
        sh.change_dir(&self.dir);
        module.digest_by(sh.cmd("node"), wasm)
    }
}

impl Module {
    /// `node` starts Node in the corpus's folder.
    pub fn digest_by(&self, node: Cmd<'_>, wasm: &Path) -> Result<String> {
        #[derive(Deserialize)]
        struct Outcome {
            digest: String,
        }

        let line = node.args(["run.mjs", &self.name]).arg(wasm).read()?;
        Ok(serde_json::from_str::<Outcome>(&line)?.digest)
    }
}

fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if from.is_file() {
            // `fs::copy` would carry a read-only mode over, and the next run could not write.
            fs::write(to, fs::read(from)?)?;
        } else if name != "node_modules" {
            copy_sources(&from, &to)?;
        }
    }
    Ok(())
}
