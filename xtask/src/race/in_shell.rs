//! Runs laps in one process of a JavaScript engine, through a script in `node/`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use super::{Entrant, Lap, SEED, Track};
use crate::cargo;

pub struct InShell {
    process: Child,
    replies: BufReader<ChildStdout>,
    modules: TempDir,
}

impl InShell {
    pub fn node(field: &[Entrant<'_>]) -> Result<Self> {
        Self::load(field, "node", "--wasm-sync-tier-up", "race.mts")
    }

    pub fn jsc(field: &[Entrant<'_>]) -> Result<Self> {
        Self::load(field, "jsc", "--useConcurrentJIT=false", "race-jsc.cjs")
    }

    /// Without `flag`, one entrant's hot functions would compile during the next one's lap.
    fn load(field: &[Entrant<'_>], program: &str, flag: &str, script: &str) -> Result<Self> {
        let modules = tempfile::tempdir()?;
        for (lane, entrant) in field.iter().enumerate() {
            fs::write(module_path(&modules, lane), entrant.wasm)?;
        }
        let mut process = Command::new(program)
            .arg(flag)
            .arg(cargo::workspace_root().join("xtask/node").join(script))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("could not start `{program}`"))?;
        let replies = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self {
            process,
            replies,
            modules,
        })
    }
}

fn module_path(modules: &TempDir, lane: usize) -> PathBuf {
    modules.path().join(format!("{lane}.wasm"))
}

impl Track for InShell {
    /// A call that tiers up finishes in the slow code, so the engine needs a second one to settle.
    const WARM_UP_ROUNDS: usize = 2;

    fn lap(&mut self, entrant: usize) -> Result<Lap> {
        const ENDED: &str = "the engine ended without a reply";
        let request = json!({ "path": module_path(&self.modules, entrant), "seed": SEED });
        let requests = self.process.stdin.as_mut().expect("stdin is piped");
        writeln!(requests, "{request}").context(ENDED)?;
        let mut reply = String::new();
        ensure!(self.replies.read_line(&mut reply)? > 0, ENDED);
        Ok(serde_json::from_str(&reply)?)
    }
}

impl Drop for InShell {
    fn drop(&mut self) {
        // Waiting closes stdin, which ends the script.
        let _ = self.process.wait();
    }
}
