//! Starts a user's command so that every Node under it first loads one of the scripts in `node/`.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

macro_rules! scripts {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../node/", $name)))),*] };
}

const SCRIPTS: &[(&str, &str)] = &scripts![
    "boundary.cjs",
    "collect.cjs",
    "counts.cjs",
    "imports.cjs",
    "log.cjs",
    "plan.cjs",
    "realms.cjs",
    "replay.cjs",
    "trace.cjs",
    "values.cjs",
    "wasi.cjs"
];

/// Writes the scripts to `folder`. A `program` that ends in `.wasm` is run as a WASI command.
pub(crate) fn command(program: &OsStr, folder: &Path, script: &str) -> io::Result<Command> {
    let mut command = unwatched_command(program, folder)?;
    // Node reads quotes and backslashes in this variable as JSON does.
    let script = serde_json::to_string(&std::path::absolute(folder)?.join(script))?;
    let mut options = OsString::from(format!("--require {script} "));
    options.extend(env::var_os("NODE_OPTIONS"));
    command.env("NODE_OPTIONS", options);
    Ok(command)
}

/// Like [`command`], but Node loads no script first.
pub(crate) fn unwatched_command(program: &OsStr, folder: &Path) -> io::Result<Command> {
    let folder = std::path::absolute(folder)?;
    for (name, text) in SCRIPTS {
        fs::write(folder.join(name), text)?;
    }
    let mut command = Command::new(program);
    if Path::new(program).extension() == Some("wasm".as_ref()) {
        command = Command::new("node");
        // Node warns that its WASI is experimental.
        command.arg("--no-warnings");
        command.arg(folder.join("wasi.cjs")).arg(program);
    }
    Ok(command)
}

/// Substitutes `wasm` for `{wasm}` in `word`, and its folder for `{dir}`.
pub fn fill_in(word: &OsString, wasm: &Path) -> OsString {
    let Some(text) = word.to_str() else {
        return word.clone();
    };
    let folder = wasm.parent().unwrap_or(wasm).to_string_lossy();
    let parts = text.split("{wasm}").map(|it| it.replace("{dir}", &folder));
    let parts: Vec<_> = parts.collect();
    parts.join(&wasm.to_string_lossy()).into()
}

/// Whether there is anything to [`fill_in`].
pub fn names_module(command: &[OsString]) -> bool {
    (command.iter()).any(|word| fill_in(word, Path::new("")) != *word)
}
