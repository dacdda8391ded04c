//! What `cargo inline-opt`, `wasm-pack-inline` and the wasm-opt stand-in share. It changes with
//! them, and is no API for other crates.

pub mod build_script;
mod cache;
mod cargo_config;
mod check;
mod console;
mod job;
mod outcome;
mod paths;
pub mod sections;
mod workspace;

pub use crate::bounded::holds;
pub use crate::files::{Files, Role};
pub use crate::node::{fill_in, names_module};
pub use crate::wasm_opt::check_wasm_opt_arguments;
pub use cache::Cache;
pub use cargo_config::matches;
pub use check::{Check, PairFlags, ReachFlag, VerifyFlags, Workload};
pub use console::{Console, Finished, parse_arguments};
pub use job::{Job, attempt_all};
pub use outcome::{Outcome, Written};
pub use paths::{create_folder_of, nearest_manifest, report_path, shortened, shown};
pub(crate) use workspace::unread_files;
pub use workspace::{PROFILING, Workspace, cannot_run_cargo, cargo};
