//! `inline-opt check IN`

use std::path::PathBuf;

use inline_opt_driver::size_limits;
use inline_opt_driver::{Failure, Input, RunFlags, SettingsFlags, require_fit, terminal};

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
        let input = Input::read(&self.input)?;
        require_fit(&input, &settings)?;
        let excess = size_limits::excess(
            &input.name,
            &input.wasm,
            &input,
            &settings,
            &RunFlags::default(),
        )?;
        excess.map_or(Ok(()), |it| Err(Failure::Job(it)))?;
        let demands_nothing = settings.features.is_none()
            && settings.limits().is_empty()
            && [settings.max_size, settings.max_gzip, settings.max_brotli] == [None; 3]
            && settings.chosen_max_locals().is_none();
        let verdict = match settings.host {
            Some(host) => format!("fits the host `{}`", host.name),
            None if demands_nothing => "is valid; no `host`, `features` or limit is set".to_owned(),
            None => "fits the features and the limits".to_owned(),
        };
        if !self.quiet {
            terminal::line(&format!("{} {verdict}", input.name));
        }
        Ok(())
    }
}
