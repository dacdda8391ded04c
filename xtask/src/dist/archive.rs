//! Gzipped tar files that hold one folder, as every system's `tar` reads them.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// Writes `out_dir/NAME.tar.gz`, in which `folder` is called `NAME`.
pub fn pack(folder: &Path, name: &str, out_dir: &Path) -> Result<PathBuf> {
    let path = out_dir.join(format!("{name}.tar.gz"));
    let mut tar = tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::best()));
    // Leaves out the builder's user and clock.
    tar.mode(tar::HeaderMode::Deterministic);
    tar.append_dir_all(name, folder)?;
    tar.into_inner()?.finish()?;
    Ok(path)
}

/// Returns the folder that the archive held.
pub fn unpack(archive: &Path, out_dir: &Path) -> Result<PathBuf> {
    let open = || anyhow::Ok(tar::Archive::new(GzDecoder::new(File::open(archive)?)));
    open()?.unpack(out_dir)?;
    let mut tar = open()?;
    let first = tar.entries()?.next().context("the archive is empty")??;
    Ok(out_dir.join(first.path()?.iter().next().unwrap_or_default()))
}
