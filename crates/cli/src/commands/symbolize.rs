//! `inline-opt symbolize DEBUG_FILE`

use std::path::PathBuf;

use inline_opt_driver::{Failure, symbolize};

#[derive(clap::Args)]
pub struct Command {
    /// The file that `--debug-out` wrote
    #[arg(value_name = "DEBUG_FILE")]
    debug_file: PathBuf,
    /// The module that ran; its build_id must be the debug file's
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        symbolize::run(&self.debug_file, self.module.as_deref())
    }
}
