//! The `inline-opt` command, and what the native adapters share: flags, files, progress, summaries.

pub mod commands;
pub mod profile;
pub mod terminal;

mod decisions;
mod failure;
mod flags;
mod input;
mod optimize;
mod output;
mod progress;
mod report;
mod summary;

pub use failure::{Failure, exit_status};
pub use flags::{RunFlags, SettingsFlags, read_settings_file};
pub use input::Input;
pub use optimize::optimize;
pub use output::Output;
pub use report::ReportFile;
pub use summary::Summary;
