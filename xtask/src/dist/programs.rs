//! Builds the archive of this system's programs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cargo_metadata::Artifact;
use clap::CommandFactory;
use clap_complete::Shell;
use xshell::cmd;

use super::{LICENSES, PROGRAMS, VERSION, archive, notices};
use crate::cargo;

const SHELLS: [Shell; 4] = [Shell::Bash, Shell::Fish, Shell::PowerShell, Shell::Zsh];

/// Writes `inline-opt-VERSION-TRIPLE.tar.gz` into `out_dir`, and returns its path.
pub fn pack(out_dir: &Path, debug: bool) -> Result<PathBuf> {
    let sh = cargo::workspace_shell()?;
    let staging = tempfile::tempdir()?;
    // A temporary folder is private to its owner, and the archive's must not be.
    let folder = sh.create_dir(staging.path().join("programs"))?;

    let artifacts = build(debug)?;
    for program in artifacts.iter().filter_map(|it| it.executable.as_ref()) {
        sh.copy_file(program, &folder)?;
    }
    for document in LICENSES.into_iter().chain(["README.md"]) {
        sh.copy_file(document, &folder)?;
    }
    // The manual links to the benchmarks' results.
    for name in ["docs", "benchmarks"] {
        let copy = sh.create_dir(folder.join(name))?;
        for page in sh.read_dir(name)?.iter().filter(|it| it.is_file()) {
            sh.copy_file(page, &copy)?;
        }
    }
    sh.write_file(folder.join("THIRD-PARTY.txt"), notices::of(&artifacts)?)?;
    write_completions(&sh.create_dir(folder.join("completions"))?)?;

    let triple = cmd!(sh, "rustc --print host-tuple").read()?;
    archive::pack(&folder, &format!("inline-opt-{VERSION}-{triple}"), out_dir)
}

fn build(debug: bool) -> Result<Vec<Artifact>> {
    // The whole workspace's features let a debug build reuse what the tests built.
    let (scope, selector) = match debug {
        true => ("--workspace", "--bin"),
        false => ("--release", "--package"),
    };
    let mut flags = vec!["--locked", scope];
    flags.extend(PROGRAMS.into_iter().flat_map(|name| [selector, name]));
    cargo::build(&flags)
}

fn write_completions(dir: &Path) -> Result<()> {
    let commands = [
        inline_opt::commands::command_line(),
        cargo_inline_opt::Command::command(),
        wasm_pack_inline::Command::command(),
    ];
    for mut command in commands {
        let name = command.get_name().to_owned();
        for shell in SHELLS {
            let path = clap_complete::generate_to(shell, &mut command, &name, dir)?;
            // clap_complete 4.6 spells a hyphenated name in two ways, so Bash would find no subcommand.
            let [wrong, right] = ["__subcmd__", "__"].map(|it| name.replace('-', it));
            fs::write(&path, fs::read_to_string(&path)?.replace(&wrong, &right))?;
        }
    }
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn bash_completes_each_programs_commands_and_flags() {
        let sh = xshell::Shell::new().unwrap();
        let dir = tempfile::tempdir().unwrap();
        write_completions(dir.path()).unwrap();
        sh.change_dir(dir.path());
        let script = r#"source "$1.bash"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            "$(complete -p "$1" | sed 's/.* -F \([^ ]*\) .*/\1/')" "$1" "${!#}" "${COMP_WORDS[$# - 2]}"
            echo "${COMPREPLY[@]}""#;
        for (typed, completed) in [
            ("inline-opt instr", "instrument"),
            ("inline-opt tune --bud", "--budget"),
            ("cargo-inline-opt train --bindgen-t", "--bindgen-target"),
            ("wasm-pack-inline build --profili", "--profiling"),
        ] {
            let words = typed.split(' ');
            let found = cmd!(sh, "bash -c {script} bash {words...}").read();
            assert_eq!(found.unwrap(), completed, "{typed}");
        }
    }
}
