//! `wasm-pack-inline`: optimizes the modules in a `pkg/` folder with their crate's settings.
//!
//! An xtask calls [`build`] or [`optimize`]. [`Command`] is the command line, for clap.

mod build;
mod builder;
mod command;
mod dwarf;
mod flags;
mod folder;
mod optimize;
mod project;
mod train;

use std::ffi::OsString;

use inline_opt_driver::{Console, parse_arguments};

pub use command::Command;
pub use inline_opt_driver::{Failure, Outcome, Written};

/// Does what `wasm-pack-inline ARGS` does, and neither prints nor exits.
///
/// ```no_run
/// let outcome = wasm_pack_inline::optimize(["web/pkg", "--preset", "size"])?;
/// println!("{} bytes", outcome.modules[0].size_after);
/// # Ok::<(), wasm_pack_inline::Failure>(())
/// ```
pub fn optimize(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Outcome, Failure> {
    let command: optimize::Optimize = parse_arguments(args)?;
    Console::silently(|console| command.run(console))
}

/// Does what `wasm-pack-inline build ARGS` does, and neither prints nor exits. If wasm-pack fails,
/// the error holds its words.
pub fn build(args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Outcome, Failure> {
    let command: build::Build = parse_arguments(args)?;
    Console::silently(|console| command.run(console))
}
