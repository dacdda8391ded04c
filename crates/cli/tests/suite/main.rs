//! Runs the real binary, as a user would.

mod bad_input;
mod bisect;
mod clashes;
mod compare;
mod components;
mod data;
mod debug_out;
mod deny_warnings;
#[cfg(unix)]
mod endless;
mod explain;
mod exports;
mod files;
mod gzip;
mod hosts;
mod include;
#[cfg(unix)]
mod interruptions;
mod limits;
mod modules;
mod optimizing;
mod panics;
mod passes;
mod profiles;
mod reports;
mod sandbox;
mod schema;
mod settings;
mod settings_schema;
mod shared_profile;
mod side_modules;
mod size;
mod source_maps;
mod symbolize;
mod tune;
#[cfg(unix)]
mod unix;
#[cfg(feature = "verify")]
mod verify;
#[cfg(feature = "verify")]
mod verify_stack;
#[cfg(feature = "verify")]
mod verify_workload;
mod wasm_opt;
mod wasm_opt_hosts;
