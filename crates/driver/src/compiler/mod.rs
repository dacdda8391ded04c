//! `cold-opt-level`: lets a profile steer rustc, so that hot code is compiled for speed and the rest
//! for size.
//!
//! ```text
//! counting build -> counters -> (train runs it) -> training -> matching -> policy -> steered build
//! ```
//!
//! A later build makes the counting build too, and does not run it: it lists today's symbols. Both
//! builds have a target folder of their own, so the cache of a plain `cargo build` stays.

mod counters;
mod indexed;
mod matching;
mod policy;
mod toolchain;
mod training;

use std::path::{self, Path, PathBuf};
use std::process::Command;

use inline_opt_config::{ColdOptLevel, Settings};
use inline_opt_core::{Profile, staleness};

pub(crate) use counters::Counters;
use policy::Policy;
use toolchain::{Toolchain, Unfit};
pub(crate) use training::Training;

use crate::rustflags::LINKED_TARGETS;
use crate::{Console, Failure, Workspace, profile, rustflags, shown};

/// If more than this share of the time is of functions that are gone, the counts are not used.
const MAX_GONE: f64 = 0.5;

/// How an adapter builds one module.
pub struct Compiler<'a> {
    pub workspace: &'a Workspace,
    /// The folder in which cargo runs.
    pub here: &'a Path,
    pub target: &'a str,
    pub cargo_profile: &'a str,
    /// That of a plain build.
    pub target_dir: PathBuf,
    pub console: &'a Console,
}

/// What makes a build a counting or a steered one.
pub struct Overrides<'a> {
    compiler: &'a Compiler<'a>,
    flag: String,
    /// Within cargo's target folder.
    folder: &'static str,
}

/// Why the compiler is left alone.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("the target {0} is none of {all}", all = LINKED_TARGETS.join(", "))]
    Target(String),
    #[error(transparent)]
    Toolchain(#[from] Unfit),
    #[error(transparent)]
    Counters(#[from] counters::Unreadable),
    #[error("{0:.0}% of the time in {1} is of functions that are gone: train again")]
    Stale(f64, String),
    #[error("{0} has no counts for the compiler: `train` records those")]
    Untrained(String),
    #[error("the command did not run the build with the compiler's counters")]
    Uncounted,
    #[error("a step of it failed ({0})")]
    Failed(#[from] Failure),
}

impl Overrides<'_> {
    pub fn target_dir(&self) -> PathBuf {
        self.compiler.target_dir.join(self.folder)
    }

    /// Adds arguments for cargo, and variables.
    pub fn apply(&self, command: &mut Command) {
        let compiler = self.compiler;
        // With several codegen units, an edit moves functions between them, which renames them.
        for setting in ["opt-level=3", "codegen-units=1", "incremental=false"] {
            let profile = compiler.cargo_profile;
            command.args(["--config", &format!("profile.{profile}.{setting}")]);
        }
        let metadata = &compiler.workspace.metadata;
        let build_dir = metadata.build_directory.as_ref();
        if let Some(shared) = build_dir.filter(|it| **it != metadata.target_directory) {
            command.env("CARGO_BUILD_BUILD_DIR", shared.join(self.folder));
        }
        rustflags::add(command, compiler.workspace, compiler.target, &self.flag);
    }
}

impl Compiler<'_> {
    /// Builds as the profile in `settings` directs. `None` if the caller should build as usual.
    /// `count` makes a build and returns its module.
    pub fn build<T>(
        &self,
        settings: &Settings,
        count: impl FnOnce(&Overrides<'_>) -> Result<Vec<u8>, Failure>,
        build: impl FnOnce(&Overrides<'_>) -> Result<T, Failure>,
    ) -> Result<Option<T>, Failure> {
        let attempt = || {
            let Some(training) = self.training(settings)? else {
                return Ok(None);
            };
            let counters = Counters::read(&count(&self.counting()?)?)?;
            Ok(Some(build(&self.steered(&training, &counters, settings)?)?))
        };
        match attempt() {
            Ok(built) => Ok(built),
            Err(Obstacle::Failed(failure)) => Err(failure),
            Err(obstacle) => {
                self.warn(&obstacle);
                Ok(None)
            }
        }
    }

    pub(crate) fn warn(&self, obstacle: &Obstacle) {
        self.console.warning(&format!(
            "building without `cold-opt-level`, since {obstacle}"
        ));
    }

    pub(crate) fn counting(&self) -> Result<Overrides<'_>, Obstacle> {
        if !LINKED_TARGETS.contains(&self.target) {
            return Err(Obstacle::Target(self.target.to_owned()));
        }
        let toolchain = self.toolchain();
        let flags = vec![
            "-Cprofile-generate".to_owned(),
            format!("-L{}", toolchain.runtime()?.display()),
            format!("-Clink-arg=--export={}", counters::DIRECTORY),
            format!("-Clink-arg=--export={}", Profile::EXPORT),
            // The steered build shows them.
            "-Awarnings".to_owned(),
        ];
        Ok(Overrides {
            compiler: self,
            flag: toolchain.flag_for(flags, &policy::counting_options())?,
            folder: "inline-opt/counting",
        })
    }

    /// `counters` are those of a counting build of the code as it is now.
    pub(crate) fn steered(
        &self,
        training: &Training,
        counters: &Counters,
        settings: &Settings,
    ) -> Result<Overrides<'_>, Obstacle> {
        let policy = Policy::new(&training.functions, training.growth);
        let matched = matching::match_up(&training.functions, &counters.functions(), policy.hot);
        let gone = matched.losses.iter().filter(|it| it.is_gone);
        let gone: f64 = gone.map(|it| it.share).sum();
        if gone > MAX_GONE {
            return Err(Obstacle::Stale(100.0 * gone, name(settings)));
        }
        if let Some(warning) = staleness(&name(settings), matched.losses, matched.kept) {
            self.console
                .warning(&format!("for the compiler, {warning}"));
        }

        let toolchain = self.toolchain();
        let indexed = indexed::write(&matched.functions, policy.hot);
        let path = toolchain.store(&indexed, "profdata")?;
        let flags = vec![format!("-Cprofile-use={}", path.display())];
        let is_minsize =
            (settings.cold_opt_level).map_or(training.is_minsize, |it| it == ColdOptLevel::Z);
        Ok(Overrides {
            compiler: self,
            flag: toolchain.flag_for(flags, &policy.options(is_minsize, &matched.hot))?,
            folder: "inline-opt/steered",
        })
    }

    /// `None` if the settings leave the compiler alone.
    fn training(&self, settings: &Settings) -> Result<Option<Training>, Obstacle> {
        let mut settings = settings.clone();
        if settings.cold_opt_level == Some(ColdOptLevel::Off) {
            return Ok(None);
        }
        profile::supply(&mut settings)?;
        let Some(bytes) = &settings.pgo_bytes else {
            return Ok(None);
        };
        let training = Profile::from_bytes(bytes).and_then(|it| Training::of(&it));
        let unusable = |error| Failure::Job(format!("cannot use {}: {error}", name(&settings)));
        match training.map_err(unusable)? {
            None if settings.cold_opt_level.is_some() => Err(Obstacle::Untrained(name(&settings))),
            Some(training) if training.growth != training::growth(&settings) => {
                self.console.line(&format!(
                    "note: the compiler keeps to the `max-growth` that {} was trained with, until you train again",
                    name(&settings)
                ));
                Ok(Some(training))
            }
            training => Ok(training),
        }
    }

    fn toolchain(&self) -> Toolchain<'_> {
        let folder = self.target_dir.join("inline-opt").join("rustc");
        Toolchain {
            here: self.here,
            target: self.target,
            folder: path::absolute(&folder).unwrap_or(folder),
        }
    }
}

fn name(settings: &Settings) -> String {
    let path = settings.pgo.as_deref().unwrap_or(Path::new(""));
    format!("the profile {}", shown(path))
}
