//! `inline-opt instrument IN -o OUT`

use std::path::PathBuf;

use indicatif::HumanCount;

use inline_opt_driver::{Failure, Files, Input, Output, Role, profile, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the module that counts; `-` writes stdout
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Print only warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let output = Output::new(&self.output)?;
        let mut files = Files::default();
        files.add(Role::Input, &self.input)?;
        files.add(Role::Instrumented, &self.output)?;
        let input = Input::read(&self.input)?;
        let instrumented = profile::instrument(&input)?;
        output.write(&instrumented)?;
        if !self.quiet {
            terminal::line(&format!(
                "{}: {} -> {} bytes; run it under `inline-opt record`, then optimize the original",
                output.name(),
                HumanCount(input.wasm.len() as u64),
                HumanCount(instrumented.len() as u64),
            ));
        }
        Ok(())
    }
}
