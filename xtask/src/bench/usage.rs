//! The time and peak memory of a program.
//!
//! Linux carries a process's memory high-water mark across `exec`, so a child of the benchmark,
//! which holds whole modules, would report the benchmark's peak. A fresh, small process,
//! `xtask measure`, therefore starts the program and reports on it.

use std::env;
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wait4::Wait4;
use xshell::{Shell, cmd};

const MAX_RUNS: usize = 5;
/// No further run starts once the runs so far took this many CPU seconds.
const REPEAT_BUDGET: f64 = 20.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    /// User and system time, over all threads.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_bytes: u64,
}

#[derive(clap::Args)]
pub struct Args {
    program: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

impl Usage {
    /// The median of several runs. The commands take turns, so that a busy spell hits all alike.
    pub fn measure<const N: usize>(commands: [Command; N]) -> Result<[Self; N]> {
        let mut runs = [const { Vec::new() }; N];
        let mut spent = 0.0;
        while runs[0].len() < MAX_RUNS && spent < REPEAT_BUDGET {
            for (command, runs) in commands.iter().zip(&mut runs) {
                let usage = Self::measure_once(command)?;
                spent += usage.cpu_seconds;
                runs.push(usage);
            }
        }
        Ok(runs.map(Self::median))
    }

    pub fn peak_mebibytes(self) -> f64 {
        self.peak_bytes as f64 / f64::from(1 << 20)
    }

    fn measure_once(command: &Command) -> Result<Self> {
        let sh = Shell::new()?;
        let xtask = env::current_exe()?;
        let (program, args) = (command.get_program(), command.get_args());
        let variables = command
            .get_envs()
            .filter_map(|(name, it)| Some((name, it?)));
        let measure = cmd!(sh, "{xtask} measure -- {program} {args...}");
        let line = measure.envs(variables).read()?;
        Ok(serde_json::from_str(&line)?)
    }

    fn median(mut runs: Vec<Self>) -> Self {
        let middle = runs.len() / 2;
        runs.sort_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds));
        let cpu_seconds = runs[middle].cpu_seconds;
        runs.sort_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds));
        let wall_seconds = runs[middle].wall_seconds;
        runs.sort_by_key(|run| run.peak_bytes);
        Self {
            cpu_seconds,
            wall_seconds,
            peak_bytes: runs[middle].peak_bytes,
        }
    }
}

/// `xtask measure`: runs a program, and prints its [`Usage`] as JSON.
pub fn run(args: &Args) -> Result<()> {
    let program = args.program.display();
    let started = Instant::now();
    let ended = Command::new(&args.program)
        .args(&args.args)
        .stdout(Stdio::null())
        .spawn()
        .with_context(|| format!("could not start {program}"))?
        .wait4()?;
    let status = ended.status;
    ensure!(status.success(), "{program} ended with {status}");
    let usage = Usage {
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall_seconds: started.elapsed().as_secs_f64(),
        peak_bytes: ended.rusage.maxrss,
    };
    println!("{}", serde_json::to_string(&usage)?);
    Ok(())
}
