//! Profiles as files.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use indicatif::HumanCount;
use inline_opt_core::{Profile, ProfileError, Settings};

use super::sharing::{Journal, Lock};
use crate::bounded::Bound;
use crate::files::{Role, check_replaceable, resolve, starts_profile};
use crate::{Failure, Output, terminal};

const BOUND: Bound = Bound {
    max_bytes: Profile::MAX_BYTES,
    can_start: starts_profile,
};

/// Where a profile goes. Open it before the run, so that a wrong path fails at once.
///
/// Any number of processes may have one file open, and none loses another's counts.
#[derive(Debug)]
pub struct ProfileFile {
    path: PathBuf,
    output: Output,
    keeps: Keeps,
}

/// Which counts a write keeps, besides its own.
#[derive(Debug)]
enum Keeps {
    All,
    /// Those that other processes have saved since this one opened the file.
    Later(Journal),
    None,
}

impl ProfileFile {
    /// With `keeps_runs`, a profile that is there already is added to. Otherwise the counts that it
    /// has now are dropped. A file of another kind is refused.
    pub fn new(path: &Path, keeps_runs: bool) -> Result<Self, Failure> {
        let mut file = Self::overwriting(path)?;
        if let Some(lock) = file.lock()? {
            file.keeps = match keeps_runs {
                true => Keeps::All,
                false => Keeps::Later(lock.start_journal().map_err(|it| file.cannot_write(it))?),
            };
        }
        file.kept()?;
        Ok(file)
    }

    /// For a file that is to hold just what is written.
    pub fn overwriting(path: &Path) -> Result<Self, Failure> {
        check_replaceable(Role::OutputProfile, path)?;
        Ok(Self {
            path: path.to_owned(),
            output: Output::new(path)?,
            keeps: Keeps::None,
        })
    }

    /// Returns a line that says what the file holds now.
    pub fn write(self, runs: &Profile) -> Result<String, Failure> {
        let lock = self.lock()?;
        // The run may have put something else there.
        check_replaceable(Role::OutputProfile, &self.path)?;
        let kept = self.kept()?;
        let addition = match (&kept, &self.keeps) {
            (None, _) => "",
            (_, Keeps::All) => ", with its earlier runs",
            _ => ", with the runs that ended meanwhile",
        };
        let mut profile = kept.unwrap_or_default();
        add_runs(&mut profile, runs.clone()).map_err(|it| self.cannot_write(it))?;
        let bytes = profile.to_bytes();
        if bytes.len() > Profile::MAX_BYTES {
            return Err(self.cannot_write(ProfileError::TooLarge));
        }
        self.output.write(&bytes)?;

        let name = self.output.name();
        let is_a_run = !matches!(self.keeps, Keeps::None);
        // Close our own journal first, so that our counts are not added to it.
        drop(self.keeps);
        if let Some(lock) = lock.filter(|_| is_a_run)
            && let Err(error) = lock.add_to_journals(&runs.to_bytes())
        {
            terminal::warning(&format!(
                "a run that is about to replace {name} may drop these counts: {error}"
            ));
        }
        let builds = match profile.builds() {
            1 => String::new(),
            builds => format!(" in {builds} different builds"),
        };
        Ok(format!(
            "{name}: {} calls of {} of {} functions{builds}{addition}",
            HumanCount(profile.calls()),
            HumanCount(profile.functions_run() as u64),
            HumanCount(profile.functions() as u64),
        ))
    }

    /// `None` for a stream.
    fn lock(&self) -> Result<Option<Lock>, Failure> {
        let lock = self
            .output
            .is_file()
            .then(|| Lock::take(&resolve(&self.path)));
        lock.transpose().map_err(|it| self.cannot_write(it))
    }

    fn kept(&self) -> Result<Option<Profile>, Failure> {
        let read_any = |path: &Path| {
            let has_contents = path.metadata().is_ok_and(|it| it.len() > 0);
            has_contents.then(|| read(path)).transpose()
        };
        match &self.keeps {
            Keeps::All => read_any(&self.path)
                .map_err(|failure| Failure::Job(format!("{failure}. `--fresh` replaces the file"))),
            Keeps::Later(journal) => read_any(&journal.counts()),
            Keeps::None => Ok(None),
        }
    }

    fn cannot_write(&self, error: impl std::error::Error) -> Failure {
        Failure::Job(format!("cannot write {}: {error}", self.output.name()))
    }
}

/// Merges, and warns once if that puts other runs beside those of `train`. Only now does that show:
/// afterwards they are summed with its run of the plain build.
pub fn add_runs(sum: &mut Profile, runs: Profile) -> Result<(), ProfileError> {
    static WARNING: Once = Once::new();
    let is_trained = |it: &Profile| !it.compiler_counts().is_empty();
    let is_untrained = |it: &Profile| it.builds() > 0 && !is_trained(it);
    if (is_trained(sum) && is_untrained(&runs)) || (is_untrained(sum) && is_trained(&runs)) {
        WARNING.call_once(|| {
            terminal::warning(
                "a build that the profile steers ignores the runs that `train` did not record; add their work to its command, and train again",
            )
        });
    }
    sum.merge(runs)
}

pub fn read(path: &Path) -> Result<Profile, Failure> {
    let bytes = read_bytes(path, Failure::Job)?;
    Profile::from_bytes(&bytes).map_err(|error| cannot_use(path, &error))
}

/// Loads the profile that `pgo` names into `pgo_bytes`, unless that is already set.
pub fn supply(settings: &mut Settings) -> Result<(), Failure> {
    if let (Some(path), None) = (&settings.pgo, &settings.pgo_bytes) {
        settings.pgo_bytes = Some(read_bytes(path, Failure::WrongCall)?.into());
    }
    Ok(())
}

fn read_bytes(path: &Path, unreadable: fn(String) -> Failure) -> Result<Vec<u8>, Failure> {
    let cannot_read = |error: io::Error| {
        unreadable(format!(
            "cannot read the profile {}: {error}",
            path.display()
        ))
    };
    let bytes = BOUND.read(path).map_err(cannot_read)?;
    bytes.ok_or_else(|| cannot_use(path, &ProfileError::TooLarge))
}

fn cannot_use(path: &Path, error: &ProfileError) -> Failure {
    Failure::Job(format!(
        "cannot use the profile {}: {error}",
        path.display()
    ))
}
