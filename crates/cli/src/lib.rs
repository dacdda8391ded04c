//! The `inline-opt` command. A build tool that would run wasm-opt calls [`wasm_opt`].
//!
//! ```no_run
//! let outcome = inline_opt::wasm_opt(["-Oz", "app.wasm", "-o", "app.min.wasm"])?;
//! assert!(outcome.warnings.is_empty());
//! # Ok::<(), inline_opt::Failure>(())
//! ```

pub mod commands;

pub use inline_opt_driver::wasm_opt::wasm_opt;
pub use inline_opt_driver::{
    Failure, Input, Outcome, Output, ReportFile, RunFlags, SettingsFlags, Summary, Written,
    exit_status, optimize,
};
