//! Finds the program that cargo would run a target's modules with.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use cargo_metadata::cargo_platform::{Cfg, Platform};
use inline_opt_driver::{Failure, Workspace};

/// A specification's file goes by its stem.
fn key(target: &str) -> &str {
    let name = target.rsplit(['/', '\\']).next().unwrap_or(target);
    name.trim_end_matches(".json")
}

/// The variable that beats every file.
pub(super) fn variable(target: &str) -> String {
    let name = key(target).to_uppercase().replace(['-', '.'], "_");
    format!("CARGO_TARGET_{name}_RUNNER")
}

/// The program and its first arguments; none if there is no runner. `here` is where cargo runs.
pub(super) fn find(workspace: &Workspace, target: &str, here: &Path) -> Vec<OsString> {
    let from_environment = env::var(variable(target)).ok().map(|line| {
        let words = line.split_whitespace().map(Into::into);
        ("", words.collect(), here)
    });
    let by_name = || workspace.runners().find(|it| it.0 == key(target));
    let by_cfg = || {
        let cfgs = cfgs(target);
        let matches = |it: Platform| it.matches(key(target), &cfgs);
        workspace
            .runners()
            .find(|it| it.0.parse().is_ok_and(matches))
    };
    let found = from_environment.or_else(by_name).or_else(by_cfg);
    let Some((_, mut words, folder)) = found else {
        return Vec::new();
    };
    // A bare name is looked up on PATH.
    if let Some(program) = words
        .first_mut()
        .filter(|it| Path::new(it).components().count() > 1)
    {
        *program = folder.join(&program).into();
    }
    words
}

/// None if rustc fails, in which case cargo will too.
fn cfgs(target: &str) -> Vec<Cfg> {
    let answer = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--print", "cfg", "--target", target])
        .output();
    let text = answer.map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&text)
        .lines()
        .flat_map(str::parse)
        .collect()
}

pub(super) fn missing(target: &str) -> Failure {
    Failure::WrongCall(format!(
        "{target} has no runner; set `runner` under `[target.{}]` in .cargo/config.toml, or set {}",
        key(target),
        variable(target)
    ))
}
