//! Has the linker keep its relocations, with which the optimizer removes dead data.

use std::env;
use std::process::Command;

use inline_opt_config::{Panics, Settings};

use crate::{Workspace, build_script};

const FLAG: &str = "-Clink-arg=--emit-relocs";

/// The targets that rustc links with wasm-ld, into a core module.
const TARGETS: [&str; 3] = ["wasm32-unknown-unknown", "wasm32-wasip1", "wasm32v1-none"];

/// The passes that use them.
const PASSES: [&str; 2] = ["dead-data", "constant-data"];

/// Words in rustc's flags that rule the flag out. Another linker may refuse it. And with it wasm-ld
/// stores the statics that start as zeroes, which must then stay if the memory is imported or shared.
const OBSTACLES: [&str; 4] = [
    "linker=",
    "--compress-relocations",
    "--import-memory",
    "--shared-memory",
];

/// Whether to build with relocations. That takes a target folder of its own, and gains little unless
/// the settings remove something, or ask for the smallest download.
pub fn are_wanted(workspace: &Workspace, settings: &Settings, target: &str) -> bool {
    let gains = settings.panics == Panics::Trap
        || settings.goal.is_compressed()
        || !(settings.keep_exports.is_empty() && settings.remove_exports.is_empty());
    let runs = |pass: &&str| !settings.skip_passes.iter().any(|it| it == pass);
    let in_variables = flag_variables(target)
        .into_iter()
        .flat_map(|(name, _)| env::var(name));
    let mut flags = in_variables.chain(workspace.link_settings(target));
    TARGETS.contains(&target)
        && gains
        && PASSES.iter().any(runs)
        && env::var_os(target_variable(target, "LINKER")).is_none()
        && !flags.any(|text| OBSTACLES.iter().any(|it| text.contains(it)))
}

/// `command` runs cargo, and ends with cargo's arguments.
///
/// Cargo takes rustc's flags from the first of four places that has any. So the flag is added only
/// to places that are in use, and to the last, and never hides the user's own.
pub fn request(command: &mut Command, workspace: &Workspace, target: &str) {
    command.env("CARGO_BUILD_RUSTFLAGS", FLAG);
    for (name, separator) in flag_variables(target) {
        if let Some(mut flags) = env::var_os(&name) {
            flags.push(if flags.is_empty() { "" } else { separator });
            flags.push(FLAG);
            command.env(name, flags);
        }
    }
    for key in workspace.targets_with_rustflags() {
        command.args(["--config", &format!("target.{key:?}.rustflags=[{FLAG:?}]")]);
    }
}

/// The variables that hold rustc's flags, each with its separator.
fn flag_variables(target: &str) -> Vec<(String, &'static str)> {
    let mut variables = vec![
        (target_variable(target, "RUSTFLAGS"), " "),
        ("CARGO_BUILD_RUSTFLAGS".to_owned(), " "),
    ];
    // In a build script, these two belong to the outer build.
    if build_script::target_dir().is_none() {
        variables.push(("CARGO_ENCODED_RUSTFLAGS".to_owned(), "\x1f"));
        variables.push(("RUSTFLAGS".to_owned(), " "));
    }
    variables
}

fn target_variable(target: &str, key: &str) -> String {
    let target = target.to_uppercase().replace('-', "_");
    format!("CARGO_TARGET_{target}_{key}")
}
