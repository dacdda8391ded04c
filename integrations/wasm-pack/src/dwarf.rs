//! Gets back the DWARF that wasm-pack lets wasm-bindgen drop.
//!
//! Only a key in Cargo.toml makes wasm-pack pass `--keep-debug`. So wasm-bindgen runs once more,
//! with that flag, and its module is taken if it has the same code as wasm-pack's.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use inline_opt_driver::sections::{self, DWARF_SECTION};
use inline_opt_driver::{Console, Input};

const PROGRAM: &str = "wasm-bindgen";

/// `input` was read from `path`. wasm-pack had it made of `linked`, with `args`.
pub(crate) fn restore(
    path: &Path,
    input: &mut Input,
    linked: Option<&Input>,
    args: &[String],
    console: &Console,
) {
    let name = path
        .file_name()
        .and_then(|it| it.to_str()?.strip_suffix("_bg.wasm"));
    let Some(name) = name.filter(|_| !sections::has(&input.wasm, DWARF_SECTION)) else {
        return;
    };
    if linked.is_some_and(|it| !sections::has(&it.wasm, DWARF_SECTION)) {
        return;
    }
    let expected = without_custom_sections(input.wasm.clone());
    let fuller = linked.and_then(|linked| {
        let mut modules = programs().filter_map(|program| bind(&program, &linked.wasm, name, args));
        modules.find(|it| without_custom_sections(it.clone()) == expected)
    });
    match fuller {
        Some(wasm) => input.wasm = wasm,
        None => console.warning(&format!(
            "{}: wasm-pack has dropped its DWARF; set `dwarf-debug-info = true` under `[package.metadata.wasm-pack.profile.NAME.wasm-bindgen]`",
            input.name
        )),
    }
}

/// The one on PATH, then those that wasm-pack has installed for itself.
fn programs() -> impl Iterator<Item = PathBuf> {
    let folders = wasm_pack_cache()
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten();
    let installed = folders
        .flatten()
        .map(|it| it.path().join(format!("{PROGRAM}{EXE_SUFFIX}")));
    [PROGRAM.into()]
        .into_iter()
        .chain(installed.filter(|it| it.is_file()))
}

fn wasm_pack_cache() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    variable("WASM_PACK_CACHE").or_else(|| {
        let caches = match env::consts::OS {
            "windows" => variable("LOCALAPPDATA")?,
            "macos" => env::home_dir()?.join("Library/Caches"),
            _ => variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?,
        };
        Some(caches.join(".wasm-pack"))
    })
}

/// `None` if `program` fails, as one for another schema does.
fn bind(program: &Path, linked: &[u8], name: &str, args: &[String]) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().ok()?;
    let built = folder.path().join("linked.wasm");
    fs::write(&built, linked).ok()?;
    let mut command = Command::new(program);
    command
        .arg(built)
        .args(args)
        .args(["--keep-debug", "--out-name", name]);
    command.arg("--out-dir").arg(folder.path()).output().ok()?;
    fs::read(folder.path().join(format!("{name}_bg.wasm"))).ok()
}

fn without_custom_sections(mut wasm: Vec<u8>) -> Vec<u8> {
    sections::remove(&mut wasm, |_| true);
    wasm
}
