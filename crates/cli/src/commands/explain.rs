//! `inline-opt explain IN [--caller GLOB] [--callee GLOB]`

use std::path::PathBuf;

use inline_opt_driver::{ExplainFlags, Failure, Input, RunFlags, SettingsFlags};

#[derive(clap::Args)]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    calls: ExplainFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        self.calls.check()?;
        let (config, profile) = (self.settings.config()?, self.settings.profile.as_deref());
        let input = Input::read(&self.input)?;
        self.calls.explain(&input, &config, profile, &self.run)
    }
}
