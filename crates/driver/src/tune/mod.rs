//! Tunes a module on behalf of a user at a terminal.

mod file;
mod host;

use std::time::Duration;

use clap::ValueEnum;
use indicatif::HumanCount;
use inline_opt_config::{self as config, Config};
use inline_opt_core::{Settings, Tuned};

use crate::compression::{brotli_size, gzip_size};
use crate::decisions::wording::counted;
use crate::optimize::show_warnings;
use crate::{Failure, Input, RunFlags, terminal};
pub use file::TunedFile;
use host::Host;

/// The flags of a search.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
pub struct TuneFlags {
    /// What to make small [default: the `goal` setting]
    #[arg(long, value_enum)]
    pub goal: Option<Goal>,
    /// Stop after this long; Ctrl-C stops sooner, and also keeps the best so far
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub budget: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Goal {
    /// The module's bytes
    #[default]
    Size,
    /// Its bytes after gzip
    Gzip,
    /// Its bytes after brotli
    Brotli,
}

impl Goal {
    /// The figure that the search makes small.
    pub fn measure(self, wasm: &[u8]) -> usize {
        match self {
            Self::Size => wasm.len(),
            Self::Gzip => gzip_size(wasm),
            Self::Brotli => brotli_size(wasm),
        }
    }

    /// The value of the `goal` setting with the same name.
    fn setting(self) -> config::Goal {
        match self {
            Self::Size => config::Goal::Size,
            Self::Gzip => config::Goal::Gzip,
            Self::Brotli => config::Goal::Brotli,
        }
    }

    /// Such as `1,000 -> 990 bytes with gzip (-1.00%)`.
    fn gain(self, start: usize, best: usize) -> String {
        let unit = match self {
            Self::Size => "bytes",
            Self::Gzip => "bytes with gzip",
            Self::Brotli => "bytes with brotli",
        };
        let percent = 100.0 * best as f64 / start as f64 - 100.0;
        let (start, best) = (HumanCount(start as u64), HumanCount(best as u64));
        format!("{start} -> {best} {unit} ({percent:+.2}%)")
    }
}

/// The bottom layer of a search's settings: the `size` preset, unless a later layer names another.
pub fn tuning_config() -> Config {
    let mut config = Config::default();
    let added = config.add_file("the default", r#"preset = "size""#);
    added.expect("a known preset");
    config
}

/// Searches from `start`, showing progress meanwhile, and writes the best settings to `file`.
///
/// Until it returns, Ctrl-C ends the search and not the process.
pub fn tune(
    input: &Input,
    start: &Settings,
    flags: &TuneFlags,
    run: &RunFlags,
    file: &TunedFile,
) -> Result<Tuned, Failure> {
    let mut supplied = start.clone();
    crate::profile::supply(&mut supplied)?;
    let mut goals = Goal::value_variants().iter().copied();
    let goal = flags
        .goal
        .or(goals.find(|it| it.setting() == start.goal))
        .unwrap_or_default();
    let host = Host::new(goal, flags.budget, run)?;
    let result = inline_opt_core::tune(&input.wasm, &supplied, run.threads, &host);
    host.clear_progress();
    let tuned = result.map_err(|error| Failure::Module {
        name: input.name.clone(),
        error,
    })?;
    let gain = goal.gain(tuned.status.start, tuned.status.best);
    file.write(&tuned.settings, start, &gain)?;
    show_warnings(input, &tuned.optimized.report);
    let rules = || tuned.settings.rules.iter().filter(|rule| rule.tuned);
    let globs = rules().flat_map(|rule| rule.callee.iter().chain(&rule.caller));
    if globs.into_iter().any(|glob| glob.starts_with('#')) {
        terminal::warning(
            "some functions have no name, so their rules go by index and last only for this build",
        );
    }
    if !run.quiet {
        let ending = match tuned.is_complete {
            true => "nothing is left to try",
            false if host.was_interrupted() => "interrupted",
            false => "a longer `--budget` may find more",
        };
        terminal::line(&format!(
            "{}: {gain}, with {}",
            file.name(),
            counted(rules().count(), "rule")
        ));
        terminal::line(&format!(
            "  {} in {} and {:.1} s; {ending}",
            counted(tuned.status.trials, "trial"),
            counted(tuned.status.runs, "run"),
            host.elapsed().as_secs_f64(),
        ));
    }
    Ok(tuned)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    duration
        .filter(|it| !it.is_zero())
        .ok_or("give a number of seconds, above 0")
}
