//! `inline-opt tune IN -o FILE.toml`

use std::path::PathBuf;

use inline_opt_driver::{
    Failure, Files, Input, Role, RunFlags, SettingsFlags, TuneFlags, TunedFile, tune, tuning_config,
};

#[derive(clap::Args)]
#[command(mut_arg("preset", |it| it.help("Where to start: size (the default), balanced or speed")))]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the settings; `-` writes stdout
    #[arg(short, long, value_name = "FILE.toml")]
    output: PathBuf,
    #[command(flatten)]
    search: TuneFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let config = self.settings.laid_over(tuning_config())?;
        let start = config.settings(self.settings.profile.as_deref());
        let mut files = Files::default();
        files.add(Role::Input, &self.input)?;
        self.settings.add_files(&start, &mut files)?;
        files.add(Role::Tuned, &self.output)?;
        let file = TunedFile::new(&self.output)?;
        let input = Input::read(&self.input)?;
        tune(&input, &start, &self.search, &self.run, &file).map(drop)
    }
}
