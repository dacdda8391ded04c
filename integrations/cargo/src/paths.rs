//! Cargo's paths are absolute, which makes long messages.

use std::env;
use std::path::Path;

/// Relative to the current folder, if it is in there.
pub(crate) fn shortened(path: &Path) -> &Path {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path)
}

pub(crate) fn shown(path: &Path) -> String {
    shortened(path).display().to_string()
}
