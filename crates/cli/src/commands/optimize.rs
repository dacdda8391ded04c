//! `inline-opt IN -o OUT`

use std::path::PathBuf;

use inline_opt_driver::{
    Console, Failure, Files, Input, Job, Output, OutputFlags, ReportFile, Role, RunFlags,
    SettingsFlags, VerifyFlags,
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
    written: OutputFlags,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Command {
    pub fn run(self) -> Result<(), Failure> {
        let check = self.verify.check()?;
        let config = self.settings.laid_over(self.written.defaults())?;
        let settings = config.settings(self.settings.profile.as_deref());
        // A wrong path fails before the input is read. Both stay open until the job has written,
        // since closing a named pipe would end its reader.
        let _output = Output::new(&self.output)?;
        let _report = self.report.as_deref().map(ReportFile::new).transpose()?;
        let mut files = Files::default();
        files.add(Role::Input, &self.input)?;
        self.settings.add_files(&settings, &mut files)?;
        files.add(Role::Output, &self.output)?;
        files.add_all(Role::Report, &self.report)?;
        let input = Input::read(&self.input)?;
        let from = Some(&*self.input);
        let extras = (self.written).extras(&mut files, &input, from, &self.output, &settings)?;
        let job = Job {
            input: &input,
            output: &self.output,
            extras: &extras,
            settings: &settings,
            run: &self.run,
            report: self.report.as_deref(),
            cache: None,
            check: check.as_ref(),
            finishes_strip: false,
        };
        job.run(&Console::TERMINAL)?.accepted().map(drop)
    }
}
