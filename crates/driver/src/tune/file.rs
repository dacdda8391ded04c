//! The settings file that a search writes.

use std::path::{Path, PathBuf};
use std::{fs, io, iter};

use inline_opt_config::MAX_FILE_BYTES;
use inline_opt_core::{Error, Settings};

use crate::bounded::Bound;
use crate::{Failure, Output};

/// Starts the file, and marks it as one that the next search may replace.
const HEADING: &str = "# Written by `inline-opt tune`";

/// Where tuned settings go. Open it before the search, so that a wrong path fails at once.
#[derive(Debug)]
pub struct TunedFile {
    output: Output,
    folder: PathBuf,
    /// Leaves out `pgo`. The default profile is one build's own, and other builds may include the file.
    pub omits_pgo: bool,
}

impl TunedFile {
    /// `-` is stdout. Nothing is created or changed yet.
    pub fn new(path: &Path) -> Result<Self, Failure> {
        let output = Output::for_text(path)?;
        // A mistake such as `-o Cargo.toml` must not overwrite the user's file.
        if output.is_file() && path.exists() {
            let name = output.name();
            let earlier = Bound::any(MAX_FILE_BYTES)
                .read(path)
                .map_err(|error| Failure::Job(format!("cannot read {name}: {error}")))?;
            let is_ours =
                |it: Vec<u8>| it.is_empty() || String::from_utf8_lossy(&it).contains(HEADING);
            if !earlier.is_some_and(is_ours) {
                return Err(Failure::WrongCall(format!(
                    "{name} exists, and `tune` did not write it; give the tuned settings a file of their own"
                )));
            }
        }
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        Ok(Self {
            output,
            folder,
            omits_pgo: false,
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        self.output.name()
    }

    pub(super) fn write(
        &self,
        tuned: &Settings,
        start: &Settings,
        gain: &str,
    ) -> Result<(), Failure> {
        let (mut tuned, mut start) = (tuned.clone(), start.clone());
        if self.omits_pgo {
            (tuned.pgo, start.pgo) = (None, None);
        }
        // No key sets these two.
        (tuned.pgo_bytes, tuned.built_from_rust) = (None, false);
        tuned.included.clear();
        // A project that includes this file gives its own globs and rules to each search again.
        for globs in [
            &mut tuned.always,
            &mut tuned.never,
            &mut tuned.keep_exports,
            &mut tuned.remove_exports,
            &mut tuned.skip_passes,
        ] {
            keep_last_of_equals(globs);
        }
        keep_last_of_equals(&mut tuned.rules);
        if let Some(path) = &mut tuned.pgo {
            *path = relative_path(&self.folder, path).map_err(|error| {
                Failure::Job(format!("cannot find {}: {error}", path.display()))
            })?;
        }
        let text = format!(
            "{HEADING} {}: {gain}.\n# Give it to inline-opt with `--config`, or name it in `include`.\n\n{}",
            env!("CARGO_PKG_VERSION"),
            tuned.to_toml(&start),
        );
        if Settings::from_toml(&text).ok().as_ref() != Some(&tuned) {
            let bug = Error::Internal("the tuned settings would not read back".to_owned());
            return Err(Failure::Job(bug.to_string()));
        }
        self.output.write(text.as_bytes())
    }
}

/// The last one counts, since the last rule that matches wins.
fn keep_last_of_equals<T: PartialEq + Clone>(items: &mut Vec<T>) {
    let is_last = |&at: &usize| !items[at + 1..].contains(&items[at]);
    let kept = (0..items.len()).filter(is_last).map(|at| items[at].clone());
    *items = kept.collect();
}

/// With `/` on every system, since the file is committed. A file on another drive stays absolute.
fn relative_path(folder: &Path, file: &Path) -> io::Result<PathBuf> {
    let (folder, file) = (fs::canonicalize(folder)?, fs::canonicalize(file)?);
    let shared = iter::zip(&folder, &file)
        .take_while(|(a, b)| a == b)
        .count();
    if shared == 0 {
        return Ok(file);
    }
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let down = file.iter().skip(shared).map(|part| part.to_string_lossy());
    Ok(up.chain(down).collect::<Vec<_>>().join("/").into())
}
