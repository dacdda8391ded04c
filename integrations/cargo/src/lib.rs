//! `cargo inline-opt`: builds with cargo, then optimizes each module with its package's settings.

mod build;
mod cargo_config;
mod command;
mod destination;
mod flags;
mod paths;
mod plan;
mod strip;
mod workspace;

pub use command::Command;
