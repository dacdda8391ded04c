//! The `inline-opt` command, and what the native adapters share: flags, files, progress, summaries.

#[doc(hidden)]
pub mod adapter;
pub mod commands;
pub mod profile;
pub mod terminal;

mod bounded;
mod compression;
mod decisions;
mod failure;
mod files;
mod flags;
mod input;
mod node;
mod optimize;
mod output;
mod progress;
mod report;
mod size;
mod source_map;
mod summary;
mod timings;
mod tune;
#[cfg_attr(not(feature = "verify"), path = "verify/absent.rs")]
mod verify;
mod wasm_opt;

pub use adapter::{Outcome, Written};
pub use failure::{Failure, exit_status};
pub use flags::{RunFlags, SettingsFlags, read_settings_file};
pub use input::Input;
pub use optimize::optimize;
pub use output::Output;
pub use report::ReportFile;
pub use source_map::SourceMap;
pub use summary::Summary;
pub use tune::{Goal, TuneFlags, TunedFile, tune, tuning_config};
pub use wasm_opt::wasm_opt;
