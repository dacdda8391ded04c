//! Lets several processes write one profile, through short-lived files beside it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::files::FileId;

/// In a journal's folder: the file that its owner keeps locked, and the counts.
const ALIVE: &str = "alive";
const COUNTS: &str = "counts";

/// An exclusive lock on a profile. It is held on a separate file, since each write replaces the
/// profile's own. The system releases it if the process dies.
pub(super) struct Lock {
    path: PathBuf,
    _file: File,
}

/// Collects the counts that other processes save during a run that will replace the profile, since
/// that run should drop only the counts that were there when it began.
#[derive(Debug)]
pub(super) struct Journal {
    // Declared first so that it is dropped first: Windows can't remove a folder with an open file.
    _alive: File,
    folder: TempDir,
}

impl Lock {
    /// Blocks until it has the lock. `profile` is a canonical path.
    pub fn take(profile: &Path) -> io::Result<Self> {
        // Use a hash, since the profile's name may be too long to take a suffix.
        let name = profile.file_name().unwrap_or_default().to_ascii_lowercase();
        let digest = format!("{:x}", Sha256::digest(name.as_encoded_bytes()));
        let path = profile.with_file_name(format!(".inline-opt-{}", &digest[..16]));
        loop {
            let file = open_locked(&path)?;
            // The previous holder may have removed the file that we locked. If so, try again.
            let id = FileId::of(&file.metadata()?);
            match path.metadata() {
                Ok(present) if FileId::of(&present) == id => return Ok(Self { path, _file: file }),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    pub fn start_journal(&self) -> io::Result<Journal> {
        let (folder, prefix) = self.journals();
        let folder = tempfile::Builder::new()
            .prefix(&prefix)
            .tempdir_in(folder)?;
        File::create(folder.path().join(COUNTS))?;
        let _alive = open_locked(&folder.path().join(ALIVE))?;
        Ok(Journal { _alive, folder })
    }

    /// Adds a profile's bytes to every journal, and removes those whose owner has died.
    pub fn add_to_journals(&self, counts: &[u8]) -> io::Result<()> {
        let (folder, prefix) = self.journals();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if !entry.file_name().to_string_lossy().starts_with(&prefix) {
                continue;
            }
            let journal = entry.path();
            let tried = File::open(journal.join(ALIVE)).map(|it| it.try_lock_shared());
            let result = match tried {
                Ok(Err(TryLockError::WouldBlock)) => {
                    let file = File::options().append(true).open(journal.join(COUNTS));
                    file.and_then(|mut file| file.write_all(counts))
                }
                _ => fs::remove_dir_all(&journal),
            };
            // An owner whose command failed removes its journal without the lock.
            result.or_else(|error| match error.kind() {
                ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            })?;
        }
        Ok(())
    }

    /// The folder that holds the journals, and the prefix of their names.
    fn journals(&self) -> (&Path, String) {
        let name = self.path.file_name().unwrap_or_default().display();
        (self.path.parent().unwrap_or(&self.path), format!("{name}-"))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Only on Unix: elsewhere there is no `FileId`, so waiters could not detect the removal.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl Journal {
    /// The file of concatenated profiles.
    pub fn counts(&self) -> PathBuf {
        self.folder.path().join(COUNTS)
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    match file.lock() {
        // A lone run must work on a file system that has no locks.
        Err(error) if error.kind() != ErrorKind::Unsupported => Err(error),
        _ => Ok(file),
    }
}
