//! Keeps a command from writing over its own inputs and outputs, or over a file of another kind.

mod contents;
mod place;
mod role;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Failure, shown};
pub(crate) use contents::{check_replaceable, starts_profile};
pub(crate) use place::FileId;
pub use place::resolve;
pub use role::Role;

/// Every file that one command reads or writes. Add them all before the work begins, inputs first.
#[derive(Clone, Debug, Default)]
pub struct Files(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    role: Role,
    path: PathBuf,
    place: PathBuf,
    id: Option<FileId>,
}

impl Files {
    /// Refuses a file that has another role already, unless the two can share it. Neither the file
    /// nor its folder need exist.
    pub fn add(&mut self, role: Role, path: &Path) -> Result<(), Failure> {
        let Some(new) = Entry::new(role, path) else {
            return Ok(());
        };
        for earlier in self.0.iter().filter(|it| it.is_same_file(&new)) {
            let (output, other) = match role.is_output() {
                true => (&new, earlier),
                false => (earlier, &new),
            };
            if output.role.is_output() && !output.role.may_replace(other.role) {
                return Err(Failure::WrongCall(format!(
                    "{} {} would replace {} {}; {}",
                    output.role,
                    shown(&output.path),
                    other.role,
                    shown(&other.path),
                    output.role.remedy(other.role),
                )));
            }
        }
        if role.is_output() {
            check_replaceable(role, path)?;
        }
        self.0.push(new);
        Ok(())
    }

    pub fn add_all(
        &mut self,
        role: Role,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Failure> {
        paths
            .into_iter()
            .try_for_each(|path| self.add(role, path.as_ref()))
    }

    /// Adds those words of a user's command that name a file.
    pub fn add_command(&mut self, words: &[OsString]) -> Result<(), Failure> {
        let paths = words.iter().map(Path::new);
        self.add_all(Role::Argument, paths.filter(|path| path.is_file()))
    }
}

impl Entry {
    /// `None` for a pipe or a device, which has no contents to lose.
    fn new(role: Role, path: &Path) -> Option<Self> {
        // The shell may have redirected the stream to or from a file.
        let place = resolve(match path == Path::new("-") {
            true if role.is_output() => Path::new("/dev/stdout"),
            true if role == Role::Input => Path::new("/dev/stdin"),
            _ => path,
        });
        let found = place.metadata().ok();
        let is_file = found
            .as_ref()
            .map_or(path != Path::new("-"), |it| it.is_file());
        is_file.then(|| Self {
            role,
            path: path.to_owned(),
            place,
            id: found.as_ref().and_then(FileId::of),
        })
    }

    fn is_same_file(&self, other: &Self) -> bool {
        // Hard links between files of the same role are fine: deduplicating tools make them, and
        // writing one replaces it without touching the other.
        let are_linked = self.role != other.role && self.id.is_some() && self.id == other.id;
        self.place == other.place || are_linked
    }
}
