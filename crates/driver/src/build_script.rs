//! Keeps a build that a `build.rs` starts apart from the build that runs the script.

use std::env;
use std::path::PathBuf;
use std::process::Command;

/// Cargo sets these for the script's own package and target.
const OUTER_BUILDS: [&str; 3] = [
    "CARGO_ENCODED_RUSTFLAGS",
    "RUSTFLAGS",
    "RUSTC_WORKSPACE_WRAPPER",
];

/// The target folder for a nested cargo build; `None` outside a build script. The outer cargo locks
/// its own target folder, so sharing that would deadlock.
pub fn target_dir() -> Option<PathBuf> {
    // Detects a build script: `cargo run` sets `OUT_DIR` too, but not this.
    env::var_os("CARGO_CFG_TARGET_ARCH")?;
    Some(PathBuf::from(env::var_os("OUT_DIR")?).join("target"))
}

/// In a build script, hides the outer build's compiler flags from `command`.
pub fn shield(command: &mut Command) {
    if target_dir().is_some() {
        for name in OUTER_BUILDS {
            command.env_remove(name);
        }
    }
}
