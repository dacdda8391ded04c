//! `inline-opt merge PROFILE... -o OUT`

use std::path::PathBuf;

use inline_opt_core::Profile;

use crate::profile::{ProfileFile, read};
use crate::{Failure, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// What `record` wrote, or a page saved
    #[arg(value_name = "PROFILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Where to write their sum; may be one of them
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let file = ProfileFile::new(&self.output, false)?;
        let mut sum = Profile::default();
        for path in &self.inputs {
            sum.merge(read(path)?).map_err(|error| {
                Failure::Job(format!("cannot add {} to the sum: {error}", path.display()))
            })?;
        }
        let summary = file.write(&sum)?;
        if !self.quiet {
            terminal::line(&summary);
        }
        Ok(())
    }
}
