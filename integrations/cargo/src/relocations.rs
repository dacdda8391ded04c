//! Has the linker keep its relocations, with which `panics = "trap"` removes data too.

use std::env;
use std::process::Command;

use inline_opt_config::Panics;
use inline_opt_driver::build_script;

use crate::plan::Plan;

const FLAG: &str = "-Clink-arg=--emit-relocs";

/// Those that rustc links with wasm-ld, into a core module.
const TARGETS: [&str; 3] = ["wasm32-unknown-unknown", "wasm32-wasip1", "wasm32v1-none"];

pub(crate) fn are_wanted(plan: &Plan, target: &str) -> bool {
    TARGETS.contains(&target) && (plan.members.iter()).any(|it| it.settings.panics == Panics::Trap)
}

/// Cargo takes rustc's flags from the first of four places that has any. So the flag is added only
/// to places that are in use, and to the last, and never hides the user's own.
pub(crate) fn request(command: &mut Command, plan: &Plan, target: &str) {
    let of_target = format!(
        "CARGO_TARGET_{}_RUSTFLAGS",
        target.to_uppercase().replace('-', "_")
    );
    let mut variables = vec![(&*of_target, " "), ("CARGO_BUILD_RUSTFLAGS", " ")];
    // In a build script, these two are the outer build's.
    if build_script::target_dir().is_none() {
        variables.extend([("CARGO_ENCODED_RUSTFLAGS", "\x1f"), ("RUSTFLAGS", " ")]);
    }
    command.env("CARGO_BUILD_RUSTFLAGS", FLAG);
    for (name, separator) in variables {
        if let Some(mut flags) = env::var_os(name) {
            flags.push(if flags.is_empty() { "" } else { separator });
            flags.push(FLAG);
            command.env(name, flags);
        }
    }
    for key in plan.workspace.targets_with_rustflags() {
        command.args(["--config", &format!("target.{key:?}.rustflags=[{FLAG:?}]")]);
    }
}
