//! Gives the core's tuner its clock, Ctrl-C handling, progress bar and size measure.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use inline_opt_core::{TuneHost, TuneStatus};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::Goal;
use crate::{Failure, RunFlags, terminal};

/// While it is set, Ctrl-C ends the process as usual. While it is not, Ctrl-C sets it.
///
/// There is one for the process, since a signal's handler can't be taken away again.
static INTERRUPTED: LazyLock<io::Result<Arc<AtomicBool>>> = LazyLock::new(|| {
    let interrupted = Arc::new(AtomicBool::new(true));
    flag::register_conditional_default(SIGINT, Arc::clone(&interrupted))?;
    flag::register(SIGINT, Arc::clone(&interrupted))?;
    Ok(interrupted)
});

/// The steps of the bar.
const STEPS: u64 = 100;
/// How often a log gets a line of progress.
const LOG_SECONDS: u64 = 5;

pub struct Host {
    goal: Goal,
    budget: Duration,
    started: Instant,
    interrupted: &'static AtomicBool,
    /// The longest that measuring a module has taken. Measuring can't be interrupted, so that much
    /// of the budget is reserved.
    measuring_micros: AtomicU64,
    progress: Progress,
}

enum Progress {
    Hidden,
    Bar(ProgressBar),
    /// Log lines, with the elapsed seconds at which the next is due.
    Lines(AtomicU64),
}

impl Host {
    pub fn new(goal: Goal, budget: Duration, run: &RunFlags) -> Result<Self, Failure> {
        let interrupted = INTERRUPTED
            .as_ref()
            .map_err(|error| Failure::Job(format!("cannot listen for Ctrl-C: {error}")))?;
        interrupted.store(false, Ordering::Relaxed);
        let progress = match io::stderr().is_terminal() {
            _ if run.quiet => Progress::Hidden,
            true => Progress::Bar(bar()),
            false => Progress::Lines(AtomicU64::new(0)),
        };
        Ok(Self {
            goal,
            budget,
            started: Instant::now(),
            interrupted,
            measuring_micros: AtomicU64::new(0),
            progress,
        })
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn was_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub fn clear_progress(&self) {
        if let Progress::Bar(bar) = &self.progress {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }
}

impl TuneHost for Host {
    fn measure(&self, wasm: &[u8]) -> usize {
        let started = Instant::now();
        let figure = self.goal.measure(wasm);
        let micros = started.elapsed().as_micros() as u64;
        self.measuring_micros.fetch_max(micros, Ordering::Relaxed);
        figure
    }

    fn goal(&self) -> inline_opt_config::Goal {
        self.goal.setting()
    }

    fn estimate(&self, code: &[u8]) -> usize {
        match self.goal {
            Goal::Brotli => Goal::Gzip.measure(code),
            goal => goal.measure(code),
        }
    }

    fn spent(&self) -> f64 {
        let held_back = Duration::from_micros(self.measuring_micros.load(Ordering::Relaxed));
        match self.was_interrupted() {
            true => 1.0,
            false => (self.elapsed() + held_back).div_duration_f64(self.budget),
        }
    }

    fn show(&self, status: TuneStatus) {
        let gain = self.goal.gain(status.start, status.best);
        let message = format!("{gain}, trials: {}", status.trials);
        match &self.progress {
            Progress::Hidden => {}
            Progress::Bar(bar) => {
                bar.set_position((self.spent().min(1.0) * STEPS as f64) as u64);
                bar.set_message(message);
            }
            Progress::Lines(due) => {
                let second = self.elapsed().as_secs();
                if second >= due.load(Ordering::Relaxed) {
                    due.store(second + LOG_SECONDS, Ordering::Relaxed);
                    terminal::line(&format!("tuning, {second} s: {message}"));
                }
            }
        }
    }
}

fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template("tuning [{bar:20}] {elapsed} {wide_msg}")
        .expect("the template is well formed")
        .progress_chars("=> ");
    let bar = ProgressBar::new(STEPS).with_style(style);
    // One run of a large module takes seconds.
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
