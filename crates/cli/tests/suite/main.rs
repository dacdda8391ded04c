//! Runs the real binary, as a user would.

mod bad_input;
mod bisect;
mod compare;
mod explain;
mod files;
mod modules;
mod optimizing;
mod profiles;
mod reports;
mod sandbox;
mod schema;
mod settings;
mod settings_schema;
mod tune;
#[cfg(unix)]
mod unix;
mod wasm_opt;
