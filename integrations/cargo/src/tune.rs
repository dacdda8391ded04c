//! `cargo inline-opt tune -o FILE.toml [--goal GOAL] [--budget SECONDS]`

use std::path::PathBuf;

use inline_opt_driver::{Console, Failure, Role, TuneFlags, TunedFile, tune, tuning_config};

use crate::source::Source;

#[derive(Debug, clap::Args)]
#[command(mut_arg("preset", |it| it.help("Where to start [default: the package's preset, or else size]")))]
pub(crate) struct Tune {
    /// Where to write the settings; `-` writes stdout
    #[arg(short, long, value_name = "FILE.toml")]
    output: PathBuf,
    #[command(flatten)]
    search: TuneFlags,
    #[command(flatten)]
    source: Source,
}

impl Tune {
    pub fn run(&self) -> Result<(), Failure> {
        let plan = self
            .source
            .plan_over(&tuning_config(), &Console::TERMINAL)?;
        self.source.files(&plan)?.add(Role::Tuned, &self.output)?;
        let mut file = TunedFile::new(&self.output)?;
        let (input, member) = self.source.only_module(&plan)?;
        // The plan has the user's settings, without the default profile.
        let mut planned = plan.members.iter();
        file.omits_pgo =
            planned.any(|it| it.package.id == member.package.id && it.settings.pgo.is_none());
        tune(
            &input,
            &member.settings,
            &self.search,
            &self.source.run,
            &file,
        )
        .map(drop)
    }
}
