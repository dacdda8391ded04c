//! `inline-opt verify BEFORE AFTER [-- COMMAND...]`

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use crate::adapter::{Check, ReachFlag, Workload};
use crate::{Failure, Input, verify};

#[derive(clap::Args)]
pub struct Command {
    /// The module before optimizing
    #[arg(value_name = "BEFORE")]
    before: PathBuf,
    /// The module after optimizing
    #[arg(value_name = "AFTER")]
    after: PathBuf,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    reach: ReachFlag,
    /// Your own tests or script, on Node, or a WASI command. `{wasm}` stands for each module in turn
    #[arg(value_name = "COMMAND", last = true, conflicts_with_all = ["calls", "fuel", "seed"])]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Flags {
    /// Call each export N times [default: as often as a few seconds allow]
    #[arg(long, value_name = "N")]
    pub calls: Option<NonZeroU32>,
    /// Stop each call after about N instructions
    #[arg(long, value_name = "N")]
    pub fuel: Option<NonZeroU64>,
    /// Picks the arguments
    #[arg(long, value_name = "N", default_value = "0")]
    pub seed: u64,
    /// Allow no liberty with the stack in linear memory, as `shadow-stack = "off"` promises
    #[arg(long)]
    pub exact_stack: bool,
    /// Let AFTER lack imports, as `unused-imports = "remove"` makes it
    #[arg(long)]
    pub allow_removed_imports: bool,
    /// Let AFTER lack exports, as `keep-exports` and `remove-exports` make it
    #[arg(long)]
    pub allow_removed_exports: bool,
    /// Let a Rust panic in AFTER trap at once, as `panics = "trap"` makes it
    #[arg(long)]
    pub allow_trapping_panics: bool,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        verify::check_available()?;
        let (before, after) = (Input::read(&self.before)?, Input::read(&self.after)?);
        let workload = (!self.command.is_empty())
            .then(|| Workload::beside(self.command, &self.before))
            .transpose()?;
        let check = Check::new(&self.reach, workload);
        verify::two_modules(&before, &after, &self.flags, &check)
    }
}
