//! `inline-opt check IN`

use std::path::PathBuf;

use crate::{Failure, Input, SettingsFlags, terminal};

#[derive(clap::Args)]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Print only errors
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let settings = self.settings.settings()?;
        let Input { name, wasm } = Input::read(&self.input)?;
        let misfits = match inline_opt_core::check(&wasm, &settings) {
            Ok(misfits) => misfits,
            Err(error) => return Err(Failure::Module { name, error }),
        };
        if !misfits.is_empty() {
            let lines = misfits.iter().map(|it| terminal::printable(it));
            let list: String = lines.map(|line| format!("\n  {line}")).collect();
            return Err(Failure::Job(format!("{name} does not fit:{list}")));
        }
        let demands_nothing = settings.features.is_none()
            && settings.limits().is_empty()
            && settings.chosen_max_locals().is_none();
        let verdict = match settings.host {
            Some(host) => format!("fits the host `{}`", host.name),
            None if demands_nothing => "is valid; no `host`, `features` or limit is set".to_owned(),
            None => "fits the features and the limits".to_owned(),
        };
        if !self.quiet {
            terminal::line(&format!("{name} {verdict}"));
        }
        Ok(())
    }
}
