//! The flags of `cargo xtask bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::pgo;
use super::subject::Selection;
use crate::optimizer::PRESETS;

#[derive(clap::Parser, PartialEq)]
pub struct Args {
    #[command(flatten)]
    pub(super) selection: Selection,
    /// Leave out CPU time, memory and scaling
    #[arg(long)]
    pub(super) sizes_only: bool,
    /// Measure only how time and memory grow with the module
    #[arg(long, conflicts_with_all = ["sizes_only", "groups", "modules", "corpus"])]
    pub(super) scaling_only: bool,
    /// Show where the bytes of one module are, by instruction and by function
    #[arg(long, value_name = "MODULE", conflicts_with_all = ["scaling_only", "groups", "modules"])]
    pub(super) explain: Option<String>,
    /// Measure only how fast the test projects' outputs run, on Node and on Wasmtime
    #[arg(long, group = "timed", conflicts_with_all = ["sizes_only", "scaling_only", "explain", "corpus"])]
    pub(super) speed: bool,
    /// Measure only what profiles and growth buy on the test projects, and draw size against speed
    #[arg(long, group = "timed", conflicts_with_all = ["sizes_only", "scaling_only", "explain", "corpus", "groups", "preset"])]
    pub(super) pgo: bool,
    #[command(flatten)]
    pub(super) pgo_args: pgo::Args,
    /// Measure only what `cargo inline-opt train` gives on the test projects, beside rustc's opt-levels
    #[arg(long, group = "timed", conflicts_with_all = ["sizes_only", "scaling_only", "explain", "corpus", "groups", "preset"])]
    pub(super) train: bool,
    /// With --train, try several values of max-growth, and draw size against speed
    #[arg(long, requires = "train")]
    pub(super) curve: bool,
    /// With --speed, --pgo or --train, how many fresh instances of each output to time
    #[arg(long, value_name = "COUNT", default_value = "11", requires = "timed")]
    pub(super) instances: NonZeroUsize,
    /// Measure only what `inline-opt tune` gains
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "speed"])]
    pub(super) tune: bool,
    /// The `goal` setting to measure; with --tune, what to make small
    #[arg(long, default_value = "size", value_parser = ["size", "gzip", "brotli"])]
    pub(super) goal: String,
    /// With --tune, the time for each module
    #[arg(long, value_name = "SECONDS", default_value = "10", requires = "tune")]
    pub(super) budget: String,
    /// Measure only the time of each preset and goal, and the wall time on one and on two threads
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "stress", "large", "npm", "panics", "preset", "goal", "set"])]
    pub(super) cost: bool,
    /// Measure only the time and memory that modules of extreme shapes take
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "corpus"])]
    pub(super) stress: bool,
    /// Measure only a module of this many megabytes, against one of a tenth of that
    #[arg(long, value_name = "MB", num_args = 0..=1, default_missing_value = "50")]
    #[arg(conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "corpus", "stress"])]
    pub(super) large: Option<usize>,
    /// Measure only the npm package's CPU time and size, beside npm's binaryen
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "binary"])]
    pub(super) npm: bool,
    /// Measure only the z builds' brotli size through `cargo inline-opt`, with `panics = "trap"`
    #[arg(long, conflicts_with_all = ["sizes_only", "scaling_only", "explain", "timed", "tune", "corpus", "stress", "large", "npm", "groups"])]
    pub(super) panics: bool,
    /// The preset to measure
    #[arg(long, default_value = "size", value_parser = PRESETS)]
    pub(super) preset: String,
    /// A setting to pass on
    #[arg(long, value_name = "KEY=VALUE")]
    pub(super) set: Vec<String>,
    /// Measure this inline-opt (with --panics or --train, cargo-inline-opt), in place of a fresh release build
    #[arg(long, value_name = "FILE")]
    pub(super) binary: Option<PathBuf>,
}
