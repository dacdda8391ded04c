//! Tells whether two paths lead to one file.

use std::fs::{self, Metadata};
use std::path::{self, Component, Path, PathBuf};

/// Stops a cycle of symlinks. Linux has the same limit.
const MAX_LINKS: u32 = 40;

/// A device and inode number, which hard links share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId(u64, u64);

impl FileId {
    #[cfg(unix)]
    pub fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self(file.dev(), file.ino()))
    }

    /// Stable Rust has no such number for other systems.
    #[cfg(not(unix))]
    pub fn of(_: &Metadata) -> Option<Self> {
        None
    }
}

/// The canonical path that a file has, or will have once it and its folders are made.
pub fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| {
        let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        walk(&absolute, &mut { MAX_LINKS })
    })
}

fn walk(path: &Path, links_left: &mut u32) -> PathBuf {
    let mut place = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            place.pop();
            continue;
        }
        let next = place.join(part);
        place = match fs::read_link(&next) {
            Ok(target) if *links_left > 0 => {
                *links_left -= 1;
                walk(&place.join(target), links_left)
            }
            _ => fs::canonicalize(&next).unwrap_or(next),
        };
    }
    place
}
