//! Runs the real binary on tiny crates, with the real cargo.

mod artifacts;
mod failures;
mod project;
mod reports;
mod settings;
mod strip;
mod train;
