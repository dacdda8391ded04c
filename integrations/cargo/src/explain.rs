//! `cargo inline-opt explain [--caller GLOB] [--callee GLOB]`

use inline_opt_driver::{Console, ExplainFlags, Failure};

use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Explain {
    #[command(flatten)]
    calls: ExplainFlags,
    #[command(flatten)]
    source: Source,
}

impl Explain {
    pub fn run(&self) -> Result<(), Failure> {
        self.calls.check()?;
        let plan = self.source.plan(&Console::TERMINAL)?;
        let (input, member) = self.source.only_module(&plan)?;
        let (profile, run) = (Some(&*plan.profile), &self.source.run);
        self.calls.explain(&input, &member.config, profile, run)
    }
}
