//! Runs the real binary, as a user would.

mod bad_input;
mod files;
mod optimizing;
mod sandbox;
mod settings;
#[cfg(unix)]
mod unix;
