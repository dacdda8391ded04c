//! Has the linker keep its relocations, with which the optimizer removes dead data.

use std::env;
use std::process::Command;

use inline_opt_config::{Panics, Settings};

use crate::rustflags::{LINKED_TARGETS, target_variable};
use crate::{Workspace, build_script, rustflags};

const FLAG: &str = "-Clink-arg=--emit-relocs";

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
    let in_variables = flag_variables(target).into_iter().flat_map(env::var);
    let mut flags = in_variables.chain(workspace.link_settings(target));
    LINKED_TARGETS.contains(&target)
        && gains
        && PASSES.iter().any(runs)
        && env::var_os(target_variable(target, "LINKER")).is_none()
        && !flags.any(|text| OBSTACLES.iter().any(|it| text.contains(it)))
}

/// `command` runs cargo, and ends with cargo's arguments.
pub fn request(command: &mut Command, workspace: &Workspace, target: &str) {
    rustflags::add(command, workspace, target, FLAG);
}

/// The variables that hold rustc's flags.
fn flag_variables(target: &str) -> Vec<String> {
    let mut variables = vec![
        target_variable(target, "RUSTFLAGS"),
        "CARGO_BUILD_RUSTFLAGS".to_owned(),
    ];
    // In a build script, these two belong to the outer build.
    if build_script::target_dir().is_none() {
        variables.extend(["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"].map(str::to_owned));
    }
    variables
}
