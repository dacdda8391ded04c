//! Runs a user's command on one module, under `node/trace.cjs`, and collects that script's logs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use inline_opt_verify::workload::{self, End, MARK, Replay, Run, Trial};
use serde_json::json;
use tempfile::TempDir;

use super::process::Process;

use crate::stdin::Stdin;
use crate::{Failure, Workload, node};

/// For each stream of one run.
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
/// For all the instances of one run.
const MAX_LOG_BYTES: u64 = 1 << 30;

pub struct Runner<'a> {
    workload: &'a Workload,
    /// The same for each run, since its path is in the command's environment.
    folder: TempDir,
    /// The modules that the command may load by their own paths.
    known: [&'a [u8]; 2],
    stdin: Stdin,
    seed: u64,
}

impl<'a> Runner<'a> {
    pub fn new(workload: &'a Workload, known: [&'a [u8]; 2]) -> Result<Self, Failure> {
        let folder = tempfile::tempdir().map_err(cannot_follow)?;
        Ok(Self {
            workload,
            stdin: Stdin::keep_in(folder.path().join("stdin")).map_err(cannot_follow)?,
            folder,
            known,
            seed: RandomState::new().hash_one(0),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn prepare(&self, trial: &Trial<'_>) -> io::Result<Command> {
        let wasm = self.workload.wasm();
        fs::write(wasm, trial.given)?;
        let mut known = Vec::new();
        if let Some(traced) = &trial.traced {
            fs::write(self.path("traced.wasm"), traced)?;
            // While bisecting, the given module is a third one, besides the original and the
            // output.
            for (index, module) in self.known.iter().chain([&trial.given]).enumerate() {
                let path = self.path(&format!("known-{index}.wasm"));
                fs::write(&path, module)?;
                known.push(json!({ "path": serde_json::to_value(path)?, "size": module.len() }));
            }
        }
        if trial.replay == Replay::Record {
            fs::create_dir(self.path("tapes"))?;
        }
        fs::create_dir(self.path("run"))?;
        let plan = json!({
            "known": known,
            "module": serde_json::to_value(self.path("traced.wasm"))?,
            "mark": MARK,
            "run": serde_json::to_value(self.path("run"))?,
            "tapes": serde_json::to_value(self.path("tapes"))?,
            "replay": trial.replay,
            "seed": self.seed.to_string(),
        });
        fs::write(self.path("plan.json"), plan.to_string())?;

        let words = self.workload.command.iter();
        let words: Vec<OsString> = words.map(|it| node::fill_in(it, wasm)).collect();
        let mut command = node::command(&words[0], self.folder.path(), "trace.cjs")?;
        command.args(&words[1..]).env("INLINE_OPT_WASM", wasm);
        command.stdin(self.stdin.source()?);
        command.stdout(File::create(self.path("run/stdout"))?);
        command.stderr(File::create(self.path("run/stderr"))?);
        Ok(command)
    }

    fn prints_too_much(&self) -> bool {
        let size = |name| fs::metadata(self.path(name)).map_or(0, |it| it.len());
        size("run/stdout").max(size("run/stderr")) > MAX_OUTPUT_BYTES
    }

    fn gather(&self, run: &mut Run) -> io::Result<()> {
        let folder = self.path("run");
        run.stdout = read_start(&folder.join("stdout"), MAX_OUTPUT_BYTES)?;
        run.stderr = read_start(&folder.join("stderr"), MAX_OUTPUT_BYTES)?;
        let paths = fs::read_dir(&folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        let mut room = MAX_LOG_BYTES;
        for path in paths {
            match path.extension().and_then(|it| it.to_str()) {
                Some("calls") => {
                    let log = read_start(&path, room)?;
                    room -= log.len() as u64;
                    if room == 0 {
                        return Err(io::Error::other("the log of its calls takes over 1 GiB"));
                    }
                    run.logs.push(String::from_utf8_lossy(&log).into_owned());
                }
                Some("reached") => {
                    let bits = fs::read(path)?;
                    run.reached.resize(run.reached.len().max(bits.len()), 0);
                    (run.reached.iter_mut().zip(bits)).for_each(|(all, own)| *all |= own);
                }
                Some("module") => run.loads_another = true,
                _ => {}
            }
        }
        fs::remove_dir_all(folder)
    }
}

impl workload::Runner for Runner<'_> {
    type Error = Failure;

    fn run(&self, trial: &Trial<'_>) -> Result<Run, Failure> {
        let mut command = self.prepare(trial).map_err(cannot_follow)?;
        let started = Instant::now();
        let mut process = Process::start(&mut command)?;
        let is_late = || trial.limit.is_some_and(|limit| started.elapsed() > limit);
        let feeding = self.stdin.feed(process.take_stdin());
        let status = process.wait(|| is_late() || self.prints_too_much())?;
        feeding.finish().map_err(cannot_follow)?;
        if trial.limit.is_none() && self.prints_too_much() {
            let limit = MAX_OUTPUT_BYTES >> 20;
            let error = io::Error::other(format!("it prints more than {limit} MiB"));
            return Err(cannot_follow(error));
        }
        let mut run = Run {
            end: status.map_or(End::Stopped, End::Exited),
            time: started.elapsed(),
            stdout: Vec::new(),
            stderr: Vec::new(),
            logs: Vec::new(),
            reached: Vec::new(),
            loads_another: false,
        };
        self.gather(&mut run).map_err(cannot_follow)?;
        Ok(run)
    }
}

fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn cannot_follow(error: io::Error) -> Failure {
    Failure::Job(format!("cannot follow the command: {error}"))
}
