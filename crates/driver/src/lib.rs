//! What the native adapters share: flags, files, progress and summaries. It changes with them, and is
//! no API for other crates.

// Each paragraph is a layer, which may import only from the paragraphs above it.
mod bounded;
mod compression;
mod node;
mod progress;
pub mod sections;
mod stdin;
pub mod text;
mod timings;

mod debug_file;
mod failure;

pub mod terminal;

pub mod build_script;
pub mod decisions;
mod exit;
mod input;
mod outcome;
mod paths;

mod console;
mod fit;
pub mod output;

pub mod files;
pub mod size;
mod summary;

mod flags;
pub mod profile;
mod source_map;

mod extras;

mod cache;
mod cargo_config;
pub mod report;

mod optimize;
mod workspace;

mod rustflags;

mod check;
pub mod compiler;
mod explain;
pub mod relocations;
pub mod size_limits;
pub mod symbolize;
mod tune;

#[cfg_attr(not(feature = "verify"), path = "verify/absent.rs")]
pub mod verify;

mod job;
pub mod train;

pub mod wasm_opt;

pub use bounded::holds;
pub use cache::Cache;
pub use cargo_config::matches;
pub use check::{Check, PairFlags, ReachFlag, VerifyFlags, Workload};
pub use console::{Console, Finished, parse_arguments};
pub use debug_file::is_debug_file;
pub use exit::exit_status;
pub use explain::ExplainFlags;
pub use extras::{Extras, OutputFlags};
pub use failure::Failure;
pub use files::{Files, Role};
pub use fit::require_fit;
pub use flags::{RunFlags, SettingsFlags, read_included, read_settings_file};
pub use input::Input;
pub use job::{Job, attempt_all};
pub use node::{fill_in, names_module};
pub use optimize::optimize;
pub use outcome::{Outcome, Written};
pub use output::Output;
pub use paths::{create_folder_of, nearest_manifest, report_path, shortened, shown};
pub use report::ReportFile;
pub use source_map::SourceMap;
pub use summary::Summary;
pub use tune::{Goal, TuneFlags, TunedFile, tune, tuning_config};
pub use wasm_opt::check_wasm_opt_arguments;
pub use workspace::{PROFILING, Workspace, cannot_run_cargo, cargo};
