//! A module, with the files that load it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Failure, Input, Output, create_folder_of, holds};

/// Paths relative to the module's folder, and contents.
pub type GlueFiles = Vec<(PathBuf, Vec<u8>)>;

pub struct Built {
    pub input: Input,
    pub glue: GlueFiles,
}

impl Built {
    /// The same glue, for the module at `path`.
    pub(super) fn with_module(&self, path: &Path) -> Result<Self, Failure> {
        Ok(Self {
            input: Input::read(path)?,
            glue: self.glue.clone(),
        })
    }
}

pub fn write_beside(module: &Path, glue: &GlueFiles) -> Result<(), Failure> {
    for (name, contents) in glue {
        let path = module.with_file_name(name);
        // A needless write would wake whatever watches the file.
        if !holds(&path, contents) {
            create_folder_of(&path)?;
            Output::new(&path)?.write(contents)?;
        }
    }
    Ok(())
}

/// Every file in `folder` and below.
pub fn read_files(folder: &Path) -> io::Result<GlueFiles> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = PathBuf::from(entry.file_name());
        if entry.file_type()?.is_dir() {
            let below = read_files(&entry.path())?.into_iter();
            files.extend(below.map(|(path, contents)| (name.join(path), contents)));
        } else {
            files.push((name, fs::read(entry.path())?));
        }
    }
    Ok(files)
}
