//! `train`, for every adapter that runs a build: records a profile of the user's command, and
//! shows what the profile gains.

mod built;
mod comparison;
mod stage;

use std::ffi::OsString;
use std::path::Path;

use inline_opt_config::{ColdOptLevel, Settings};
use inline_opt_core::Profile;

pub use built::{Built, GlueFiles, read_files, write_beside};
use stage::Stage;

use crate::compiler::{Compiler, Counters, Obstacle, Overrides, Training};
use crate::profile::{ProfileFile, read};
use crate::{Failure, RunFlags, Written, create_folder_of, shown};

const REMEDY: &str = "`--set cold-opt-level=false` trains on the plain build alone";

pub struct Trainer<'a> {
    pub compiler: &'a Compiler<'a>,
    pub settings: &'a Settings,
    pub run: &'a RunFlags,
    pub command: &'a [OsString],
    /// Where the command finds each module in turn.
    pub module_path: &'a Path,
    /// The module as the user's own settings compile it.
    pub plain: &'a Built,
    /// Whether cargo's profile strips the names that our builds keep.
    pub finishes_strip: bool,
}

type Build<'a> = &'a dyn Fn(&Overrides<'_>) -> Result<Built, Failure>;

impl Trainer<'_> {
    /// Writes the profile to `profile_path`. Then `optimize` gets the module that it is meant for.
    pub fn train(
        &self,
        profile_path: &Path,
        build: Build<'_>,
        optimize: impl FnOnce(&Built) -> Result<Written, Failure>,
    ) -> Result<Written, Failure> {
        create_folder_of(profile_path)?;
        let file = ProfileFile::new(profile_path, false)?;
        let stage = Stage::new(
            self.command,
            self.module_path,
            self.plain,
            self.compiler.console,
        )?;

        // This part serves the builds that we don't run, and those that leave the compiler alone.
        self.announce("recording the plain build");
        let mut profile = stage.record(self.plain)?;
        let steered = match self.settings.cold_opt_level {
            Some(ColdOptLevel::Off) => None,
            _ => self.steer(&stage, build, &mut profile, profile_path)?,
        };
        let summary = file.write(&profile)?;
        self.announce(&summary);

        let built = steered.as_ref().unwrap_or(self.plain);
        let written = optimize(built)?;
        if !self.run.quiet {
            self.announce("timing the plain build and ours");
            let ours = built.with_module(&written.path)?;
            let lines = comparison::compare(&stage, self.plain, &ours, self.finishes_strip)?;
            lines.iter().for_each(|line| self.announce(line));
        }
        Ok(written)
    }

    /// Adds the compiler's counts to `profile`, and those of the module that they lead to.
    fn steer(
        &self,
        stage: &Stage<'_>,
        build: Build<'_>,
        profile: &mut Profile,
        profile_path: &Path,
    ) -> Result<Option<Built>, Failure> {
        let mut attempt = || -> Result<Built, Obstacle> {
            let counting = build(&self.compiler.counting()?)?;
            let mut counters = Counters::read(&counting.input.wasm)?;
            self.announce("recording the compiler's counts");
            (stage.count(&counting, &mut counters)).map_err(|failure| match failure {
                Failure::Command { .. } => Obstacle::Failed(failure),
                _ => Obstacle::Uncounted,
            })?;
            let training = Training::new(counters.functions(), self.settings);
            let steered = build(&self.compiler.steered(&training, &counters, self.settings)?)?;
            self.announce("recording the build that those steer");
            let runs = stage.record(&steered)?.steered_by(training.to_bytes());
            (profile.merge(runs)).map_err(|error| Failure::Job(error.to_string()))?;
            Ok(steered)
        };
        let was_trained = || read(profile_path).is_ok_and(|it| !it.compiler_counts().is_empty());
        match attempt() {
            Ok(steered) => Ok(Some(steered)),
            Err(Obstacle::Failed(Failure::Command { message, status })) => Err(Failure::Command {
                message: format!("{message}. The first run passed, and {REMEDY}"),
                status,
            }),
            Err(obstacle) if was_trained() => Err(Failure::Job(format!(
                "{} was kept, since it has counts for the compiler and this run has none: {obstacle}; {REMEDY}",
                shown(profile_path)
            ))),
            // The plain build worked, so the fault is not in the user's code.
            Err(obstacle) => {
                self.compiler.warn(&obstacle);
                Ok(None)
            }
        }
    }

    fn announce(&self, line: &str) {
        if !self.run.quiet {
            self.compiler.console.line(line);
        }
    }
}
