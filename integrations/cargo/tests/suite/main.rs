//! Runs the real binary on tiny crates, with the real cargo.

mod artifacts;
mod bindgen;
mod cache;
mod failures;
mod init;
mod project;
mod reports;
mod run;
mod settings;
mod size;
mod steering;
mod strip;
mod subcommands;
mod train;
#[cfg(feature = "verify")]
mod verify;
mod wasip2;
