//! `cargo inline-opt`: builds with cargo, then optimizes each module with its package's settings.
//!
//! A `build.rs` or an xtask calls [`build`]. [`Command`] is the command line, for clap.

mod bindgen;
mod build;
mod command;
mod destination;
mod explain;
mod flags;
mod init;
mod members;
mod optimize;
mod plan;
mod run;
mod source;
mod steered;
mod train;
mod tune;
mod verify;

use std::ffi::OsString;

use inline_opt_driver::{Console, parse_arguments};

pub use command::Command;
pub use inline_opt_driver::{Failure, Outcome, Written};

/// Does what `cargo inline-opt ARGS` does, and neither prints nor exits. If cargo or wasm-bindgen
/// fails, the error holds its words.
///
/// In a build script, the inner build goes under `OUT_DIR` unless `--target-dir` is given, and does
/// not get the outer build's compiler flags.
///
/// ```no_run
/// let built = cargo_inline_opt::build(["--release", "--manifest-path", "guest/Cargo.toml"])?;
/// println!("cargo::rustc-env=GUEST={}", built.modules[0].path.display());
/// # Ok::<(), cargo_inline_opt::Failure>(())
/// ```
pub fn build(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Outcome, Failure> {
    let command: optimize::Optimize = parse_arguments(args)?;
    Console::silently(|console| command.run(console))
}
