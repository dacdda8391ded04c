//! `inline-opt wasm-opt --install [DIR]`: gives this program the name that build tools look for.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::NAME;
use crate::{Failure, terminal};

pub(super) fn install(folder: Option<&Path>) -> Result<(), Failure> {
    let program = env::current_exe().and_then(fs::canonicalize);
    let program =
        program.map_err(|error| Failure::Job(format!("cannot find inline-opt: {error}")))?;
    let folder = folder.or(program.parent()).unwrap_or(Path::new("."));
    let name = format!("{NAME}{EXE_SUFFIX}");
    let path = folder.join(&name);
    let shown = path.display();
    if path.exists() && !is_stand_in(&path) {
        return Err(Failure::Job(format!(
            "{shown} is another program; remove it, or give a folder that comes before it on PATH: `inline-opt wasm-opt --install DIR`"
        )));
    }
    if program != place(&path) {
        replace(&program, folder, &path)
            .map_err(|error| Failure::Job(format!("cannot write {shown}: {error}")))?;
    }
    terminal::line(&format!(
        "{shown} now runs inline-opt; delete it to go back"
    ));

    let on_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&on_path).map(|folder| folder.join(&name));
    match candidates.find(|candidate| candidate.is_file()) {
        Some(first) if is_stand_in(&first) => {}
        Some(first) => terminal::warning(&format!(
            "build tools will still find {}; put {} before it on PATH",
            first.display(),
            folder.display()
        )),
        None => terminal::warning(&format!("add {} to PATH", folder.display())),
    }
    Ok(())
}

fn is_stand_in(program: &Path) -> bool {
    let answer = Command::new(program).arg("--version").output();
    answer.is_ok_and(|answer| String::from_utf8_lossy(&answer.stdout).contains("(inline-opt "))
}

/// The canonical path of `path` itself, without following it if it is a symlink.
fn place(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|it| fs::canonicalize(it).ok());
    folder
        .unwrap_or_default()
        .join(path.file_name().unwrap_or_default())
}

fn replace(program: &Path, folder: &Path, path: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    link_program(program, path)
}

/// Lets `program` be called as `path` too.
pub fn link_program(program: &Path, path: &Path) -> io::Result<()> {
    // A symlink follows upgrades, but on Windows creating one needs a privilege.
    #[cfg(unix)]
    return std::os::unix::fs::symlink(program, path);
    #[cfg(not(unix))]
    return fs::copy(program, path).map(drop);
}
