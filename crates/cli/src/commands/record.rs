//! `inline-opt record -o FILE -- COMMAND...`

use std::ffi::OsString;
use std::path::PathBuf;

use inline_opt_driver::profile::{ProfileFile, record};
use inline_opt_driver::{Failure, Files, Role, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// The profile; this run is added to the ones that it has
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Drop the runs that FILE has now
    #[arg(long)]
    fresh: bool,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
    /// Anything that starts Node, or an instrumented WASI command's .wasm; then its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        if self.fresh {
            let mut files = Files::default();
            files.add_command(&self.command)?;
            files.add(Role::OutputProfile, &self.output)?;
        }
        let file = ProfileFile::new(&self.output, !self.fresh)?;
        let recording = record(&self.command[0], &self.command[1..], &[])?;
        recording.warning().inspect(|it| terminal::warning(it));
        let summary = file.write(&recording.profile)?;
        if !self.quiet {
            terminal::line(&summary);
        }
        recording.check_status("its counts are saved")
    }
}
