//! Runs modules before and after inline-opt, and compares them. See `docs/testing.md`.

pub mod fixture;
pub mod fuzz;
pub mod hints;
pub mod oracle;
pub mod profile;
// Only such a build of the core tells which rules fire.
#[cfg(debug_assertions)]
pub mod prove;
pub mod spec;

mod configuration;
mod counts;
mod failure;
mod node;
mod optimizer;
mod runtime;
mod text;

pub use configuration::Configuration;
pub use failure::{Failure, FailureKind};
pub use optimizer::{optimize, optimize_with_decisions};
pub use text::assemble;
