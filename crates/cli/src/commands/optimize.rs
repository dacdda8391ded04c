//! `inline-opt IN -o OUT`

use std::path::PathBuf;
use std::time::Instant;

use inline_opt_driver::size_limits;
use inline_opt_driver::{
    Failure, Files, Input, Output, ReportFile, Role, RunFlags, SettingsFlags, SourceMap, Summary,
    VerifyFlags, optimize, verify,
};

#[derive(clap::Args)]
pub struct Command {
    /// The module, as .wasm or .wat; `-` reads stdin
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the optimized module; may be IN; `-` writes stdout
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// List every decision in FILE, which ends in .txt, .json or .html
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let started = Instant::now();
        let check = self.verify.check()?;
        let settings = self.settings.settings()?;
        let output = Output::new(&self.output)?;
        let report = self.report.as_deref().map(ReportFile::new).transpose()?;
        let mut files = Files::default();
        files.add(Role::Input, &self.input)?;
        self.settings.add_files(&settings, &mut files)?;
        files.add(Role::Output, &self.output)?;
        files.add_all(Role::Report, &self.report)?;
        let input = Input::read(&self.input)?;
        let map = SourceMap::find_among(&mut files, &input, &self.input, &self.output, &settings)?;
        let optimized = optimize(&input, &map, &settings, &self.run, report.as_ref())?;
        let time = started.elapsed();
        let verified = check.map_or(Ok(()), |check| {
            verify::own_output(&input, &optimized, &settings, &self.run, &check)
        });
        if let Ok(()) | Err(Failure::Inconclusive(_)) = verified {
            map.write_with(&output, &optimized)?;
            if !self.run.quiet {
                Summary::new(&output, input.wasm.len(), &optimized, &settings, time).print();
            }
            let excess =
                size_limits::excess(output.name(), &optimized.wasm, &input, &settings, &self.run)?;
            excess.map_or(Ok(()), |it| Err(Failure::Job(it)))?;
        }
        verified
    }
}
