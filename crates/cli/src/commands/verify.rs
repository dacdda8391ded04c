//! `inline-opt verify BEFORE AFTER [-- COMMAND...]`

use std::ffi::OsString;
use std::path::PathBuf;

use inline_opt_driver::{Check, Failure, Input, PairFlags, ReachFlag, Workload, verify};

#[derive(clap::Args)]
pub struct Command {
    /// The module before optimizing
    #[arg(value_name = "BEFORE")]
    before: PathBuf,
    /// The module after optimizing
    #[arg(value_name = "AFTER")]
    after: PathBuf,
    #[command(flatten)]
    flags: PairFlags,
    #[command(flatten)]
    reach: ReachFlag,
    /// Your own tests or script, on Node, or a WASI command. `{wasm}` stands for each module in turn
    #[arg(value_name = "COMMAND", last = true, conflicts_with_all = ["calls", "fuel", "seed"])]
    command: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        Check::require_feature()?;
        let (before, after) = (Input::read(&self.before)?, Input::read(&self.after)?);
        let workload = (!self.command.is_empty())
            .then(|| Workload::beside(self.command, &self.before))
            .transpose()?;
        let check = Check::new(&self.reach, workload);
        verify::two_modules(&before, &after, &self.flags, &check)
    }
}
