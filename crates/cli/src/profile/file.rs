//! Profiles as files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use inline_opt_core::{Profile, ProfileError, Settings};

use crate::{Failure, Output};

/// Where a profile goes. Open it before the run, so that a wrong path fails at once.
#[derive(Debug)]
pub struct ProfileFile {
    path: PathBuf,
    output: Output,
    keeps_runs: bool,
}

impl ProfileFile {
    /// With `keeps_runs`, a profile that is there already is added to, and any other file is refused.
    pub fn new(path: &Path, keeps_runs: bool) -> Result<Self, Failure> {
        let file = Self {
            path: path.to_owned(),
            output: Output::new(path)?,
            keeps_runs,
        };
        file.earlier()?;
        Ok(file)
    }

    /// Returns a line that says what the file holds now.
    pub fn write(&self, runs: &Profile) -> Result<String, Failure> {
        let name = self.output.name();
        let earlier = self.earlier()?;
        let addition = earlier.as_ref().map_or("", |_| ", with its earlier runs");
        let mut profile = earlier.unwrap_or_default();
        let bytes = profile.merge(runs.clone()).map(|()| profile.to_bytes());
        let bytes = bytes.and_then(|bytes| match bytes.len() > Profile::MAX_BYTES {
            true => Err(ProfileError::TooLarge),
            false => Ok(bytes),
        });
        let cannot_write = |error| Failure::Job(format!("cannot write {name}: {error}"));
        self.output.write(&bytes.map_err(cannot_write)?)?;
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

    fn earlier(&self) -> Result<Option<Profile>, Failure> {
        let has_contents = self.path.metadata().is_ok_and(|it| it.len() > 0);
        let is_added_to = self.keeps_runs && has_contents && self.output.replaces(&self.path);
        let earlier = is_added_to.then(|| read(&self.path)).transpose();
        earlier.map_err(|failure| Failure::Job(format!("{failure}. `--fresh` replaces the file")))
    }
}

pub fn read(path: &Path) -> Result<Profile, Failure> {
    let name = path.display();
    let bytes = read_bytes(path)
        .map_err(|error| Failure::Job(format!("cannot read the profile {name}: {error}")))?;
    Profile::from_bytes(&bytes)
        .map_err(|error| Failure::Job(format!("cannot use the profile {name}: {error}")))
}

/// Reads the profile that the settings name into them, unless they have one.
pub fn supply(settings: &mut Settings) -> Result<(), Failure> {
    if let (Some(path), None) = (&settings.pgo, &settings.pgo_bytes) {
        let bytes = read_bytes(path).map_err(|error| {
            let path = path.display();
            Failure::WrongCall(format!("cannot read the profile {path}: {error}"))
        })?;
        settings.pgo_bytes = Some(bytes.into());
    }
    Ok(())
}

/// Stops just past the limit, which is enough for the core to refuse it.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(Profile::MAX_BYTES as u64 + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
