//! Follows `include` to other files of settings. The caller reads them.

use std::path::{Path, PathBuf};

use crate::Error;
use crate::entry::Entry;

pub(crate) const KEY: &str = "include";

/// Files that each include the next one twice would otherwise take exponential time.
const MAX_FILES: usize = 100;

/// A file that `include` names.
pub struct Included {
    /// The same for every path that leads to the file, as a canonical path is.
    pub identity: PathBuf,
    pub text: String,
}

/// Reads the file at a path, or says why it can't.
pub type IncludeReader = fn(&Path) -> Result<Included, String>;

#[derive(Clone, Default)]
pub(crate) struct Includes {
    pub reader: Option<IncludeReader>,
    /// Every file that was read.
    pub paths: Vec<PathBuf>,
    /// The identities of those that are still being added.
    open: Vec<PathBuf>,
}

impl Includes {
    /// Returns the name and the text of the file that `item` names. Call [`Self::close`] once it
    /// has been added.
    pub fn open(&mut self, item: Entry<'_>) -> Result<(String, String), Error> {
        let path = item.path()?;
        let name = path.display().to_string();
        let refusal = |why: &str| item.key_error(format!("cannot include {name}: {why}"));
        let Some(read) = self.reader else {
            return Err(refusal(
                "only the native commands read other files; copy its settings here",
            ));
        };
        let Included { identity, text } = read(&path).map_err(|why| refusal(&why))?;
        if self.open.contains(&identity) {
            return Err(refusal("it would include itself; break the cycle"));
        }
        if self.paths.len() == MAX_FILES {
            return Err(refusal(&format!(
                "that is past the limit of {MAX_FILES} included files"
            )));
        }
        self.paths.push(path);
        self.open.push(identity);
        Ok((name, text))
    }

    pub fn close(&mut self) {
        self.open.pop();
    }
}
