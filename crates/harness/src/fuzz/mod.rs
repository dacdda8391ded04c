//! Differential fuzzing: generated modules, run before and after they are optimized.

mod case;
mod frames;
mod generator;
mod program;
mod settings;
mod shrink;
mod smith;
mod stack;
mod statistics;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::fixture::Fixture;
use crate::oracle::Oracle;
use crate::runtime::{core_count, on_large_stack};
use crate::{Failure, FailureKind, assemble, optimize};
use case::Case;
pub use frames::with_disturbed_frames;
pub use generator::Generator;
use statistics::Counts;
pub use statistics::Statistics;

const DEFAULT_SECONDS: u64 = 60;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);
/// A case takes milliseconds. One that takes this long has sent the optimizer round in circles.
const HANG: Duration = Duration::from_secs(180);
/// In a smaller sample, the branches of one module can decide the share that keep their hint.
const FEWEST_BRANCHES_JUDGED: u64 = 1000;

/// Compares generated modules before and after optimization.
#[derive(clap::Parser, Clone, Debug)]
#[group(id = "fuzz")]
pub struct Args {
    /// Stop after this long [default: 60, unless --cases is given]
    #[arg(long)]
    pub seconds: Option<u64>,
    /// Stop after this many cases
    #[arg(long, value_name = "N")]
    pub cases: Option<u64>,
    /// The first case's seed; the next ones count up from it [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Worker threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub jobs: Option<usize>,
    /// Use only this generator
    #[arg(long)]
    pub generator: Option<Generator>,
    /// Run the hint oracle in every case [default: in one of five]
    #[arg(long)]
    pub hints: bool,
    /// Go on after a failure
    #[arg(long)]
    pub keep_going: bool,
    /// Time for shrinking each failure; 0 saves it as generated
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    pub shrink_seconds: u64,
    /// Print each seed as its case starts, to find one that aborts the process
    #[arg(long)]
    pub verbose: bool,
    /// Check saved failures or fixtures, and generate nothing
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub replay: Vec<PathBuf>,
    /// Where failures are saved
    #[arg(long, value_name = "DIR", default_value = "target/fuzz")]
    pub out: PathBuf,
}

/// Prints statistics, and fails if any case does.
pub fn run(args: &Args) -> Result<()> {
    if !args.replay.is_empty() {
        return replay(&args.replay);
    }
    let statistics = campaign(args)?;
    println!("{statistics}");
    let Counts {
        failures, hints, ..
    } = statistics.total();
    ensure!(failures == 0, "{failures} cases failed");
    ensure!(
        hints.existing < FEWEST_BRANCHES_JUDGED || hints.keeps_enough(),
        "too few branches keep their hint"
    );
    Ok(())
}

/// Runs the cases; prints and saves each failure as it is found.
pub fn campaign(args: &Args) -> Result<Statistics> {
    let first_seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    println!("Fuzzing from --seed {first_seed}");
    let seconds = (args.seconds).or(args.cases.is_none().then_some(DEFAULT_SECONDS));
    let campaign = Arc::new(Campaign {
        args: args.clone(),
        first_seed,
        deadline: seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds)),
        started_cases: AtomicU64::new(0),
        stopped: AtomicBool::new(false),
    });
    let (sender, events) = mpsc::channel();
    // Not scoped: a worker that hangs can't be joined.
    let workers: Vec<_> = (0..args.jobs.unwrap_or_else(core_count).max(1))
        .map(|_| {
            let (campaign, sender) = (campaign.clone(), sender.clone());
            thread::spawn(move || on_large_stack(|| campaign.work(&sender)))
        })
        .collect();
    drop(sender);

    let mut statistics = Statistics::default();
    let mut running = BTreeMap::new();
    let mut last_progress = Instant::now();
    loop {
        match events.recv_timeout(PROGRESS_INTERVAL) {
            Ok(Event::Started(seed)) => drop(running.insert(seed, Instant::now())),
            Ok(Event::Finished(seed, generator, counts)) => {
                running.remove(&seed);
                statistics.add(generator, &counts);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if last_progress.elapsed() >= PROGRESS_INTERVAL {
            last_progress = Instant::now();
            let total = statistics.total();
            println!("{} cases, {} failed", total.cases, total.failures);
            campaign.check_for_hangs(&running)?;
        }
    }
    let all_ended = workers.into_iter().all(|worker| worker.join().is_ok());
    ensure!(
        all_ended,
        "the harness panicked on seed {:?}",
        running.keys()
    );
    Ok(statistics)
}

struct Campaign {
    args: Args,
    first_seed: u64,
    deadline: Option<Instant>,
    started_cases: AtomicU64,
    stopped: AtomicBool,
}

enum Event {
    Started(u64),
    Finished(u64, Generator, Counts),
}

impl Campaign {
    fn work(&self, events: &Sender<Event>) {
        let mut oracle = Oracle::default();
        while let Some(seed) = self.next_seed() {
            if self.args.verbose {
                println!("seed {seed}");
            }
            // The receiver is gone only once the campaign has stopped.
            let _ = events.send(Event::Started(seed));
            let case = Case::generate(seed, &self.args);
            let generator = case.generator;
            let counts = case.check(&mut oracle).unwrap_or_else(|failure| {
                self.stopped
                    .fetch_or(!self.args.keep_going, Ordering::Relaxed);
                self.report(case, failure, &mut oracle);
                Counts::of_failure()
            });
            let _ = events.send(Event::Finished(seed, generator, counts));
        }
    }

    fn next_seed(&self) -> Option<u64> {
        let index = self.started_cases.fetch_add(1, Ordering::Relaxed);
        let is_over = self.stopped.load(Ordering::Relaxed)
            || self.args.cases.is_some_and(|cases| index >= cases)
            || self.deadline.is_some_and(|end| Instant::now() >= end);
        (!is_over).then(|| self.first_seed.wrapping_add(index))
    }

    fn report(&self, mut case: Case, mut failure: Failure, oracle: &mut Oracle) {
        if failure.kind != FailureKind::Harness && self.args.shrink_seconds > 0 {
            let time = Duration::from_secs(self.args.shrink_seconds);
            (case, failure) = shrink::shrink(case, failure, oracle, time);
        }
        let advice = match save(&case, &failure, &self.args.out) {
            Ok(path) => {
                // The output is a convenience, and there is none if the optimizer failed.
                let _ = save_output(&case, &path, oracle);
                format!("replay: cargo xtask fuzz --replay {}", path.display())
            }
            Err(error) => format!("not saved: {error:#}"),
        };
        let lines = case.wat.lines().count();
        println!("FAILED {case}, {lines} lines\n{failure}\n{advice}\n");
    }

    fn check_for_hangs(&self, running: &BTreeMap<u64, Instant>) -> Result<()> {
        let limit = HANG + Duration::from_secs(self.args.shrink_seconds);
        let Some((&seed, _)) = running.iter().find(|(_, start)| start.elapsed() > limit) else {
            return Ok(());
        };
        self.stopped.store(true, Ordering::Relaxed);
        let case = Case::generate(seed, &self.args);
        let failure = FailureKind::InternalError.because("the optimizer does not finish");
        let path = save(&case, &failure, &self.args.out)?;
        bail!(
            "{case} hangs; replay: cargo xtask fuzz --replay {}",
            path.display()
        )
    }
}

fn save(case: &Case, failure: &Failure, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(format!("{}-{}.wat", case.generator, case.seed));
    fs::create_dir_all(folder)?;
    fs::write(&path, case.to_fixture(failure)).with_context(|| path.display().to_string())?;
    Ok(path)
}

fn save_output(case: &Case, input: &Path, oracle: &mut Oracle) -> Result<()> {
    let wasm = assemble(&case.wat)?;
    let settings = (case.configuration).settings_for(oracle, &wasm, case.training());
    if let Ok(output) = settings.and_then(|settings| optimize(&wasm, &settings, 1)) {
        let text = wasmprinter::print_bytes(output.wasm)?;
        fs::write(input.with_extension("after.wat"), text)?;
    }
    Ok(())
}

fn replay(paths: &[PathBuf]) -> Result<()> {
    let mut oracle = Oracle::default();
    let mut failed = 0;
    for path in paths {
        let failures = Fixture::load(path)?.check(&mut oracle);
        let verdict = if failures.is_empty() { "ok" } else { "FAILED" };
        println!("{verdict} {}", path.display());
        failures.iter().for_each(|failure| println!("{failure}"));
        failed += usize::from(!failures.is_empty());
    }
    ensure!(failed == 0, "{failed} of {} files failed", paths.len());
    Ok(())
}
