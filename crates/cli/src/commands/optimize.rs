//! `inline-opt IN -o OUT`

use std::path::PathBuf;
use std::time::Instant;

use crate::{Failure, Input, Output, RunFlags, SettingsFlags, Summary, optimize};

#[derive(clap::Args)]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the optimized module; may be IN; `-` writes stdout
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let started = Instant::now();
        let settings = self.settings.settings()?;
        let output = Output::new(&self.output)?;
        let input = Input::read(&self.input)?;
        let optimized = optimize(&input, &settings, &self.run)?;
        output.write(&optimized.wasm)?;
        if !self.run.quiet {
            Summary::new(&output, input.wasm.len(), &optimized, started.elapsed()).print();
        }
        Ok(())
    }
}
