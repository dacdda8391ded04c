//! `inline-opt merge PROFILE... -o OUT`

use std::path::PathBuf;

use inline_opt_core::Profile;

use inline_opt_driver::files::resolve;
use inline_opt_driver::output::is_stdout;
use inline_opt_driver::profile::{ProfileFile, add_runs, read};
use inline_opt_driver::{Failure, terminal};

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
        // Adding the others to it keeps what is recorded there in the meantime.
        let output = resolve(&self.output);
        let is_output =
            |path: &PathBuf| resolve(path) == output && !is_stdout(&self.output) && path.is_file();
        let in_place = self.inputs.iter().position(is_output);
        let file = match in_place {
            Some(index) => {
                // Its faults are an input's, with no advice on `--fresh`.
                read(&self.inputs[index])?;
                ProfileFile::new(&self.output, true)?
            }
            None => ProfileFile::overwriting(&self.output)?,
        };
        let mut sum = Profile::default();
        let others = (self.inputs.iter().enumerate()).filter(|&(index, _)| Some(index) != in_place);
        for (_, path) in others {
            add_runs(&mut sum, read(path)?).map_err(|error| {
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
