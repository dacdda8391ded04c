//! `cargo inline-opt [CARGO BUILD FLAGS] [SETTINGS] [--out-dir DIR] [--report FILE] [--verify]`

use std::path::{Path, PathBuf};

use inline_opt_driver::{
    Cache, Console, Failure, Files, Job, ReportFile, Role, VerifyFlags, Written, attempt_all,
    create_folder_of, report_path,
};

use crate::build::Module;
use crate::destination::destinations;
use crate::plan::Plan;
use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Optimize {
    /// Write the modules here [default: target/inline-opt/TRIPLE/PROFILE]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// List every decision in FILE, whose extension picks the format; several modules add their names to it
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    source: Source,
}

impl Optimize {
    pub fn run(&self, console: &Console) -> Result<Vec<Written>, Failure> {
        if let Some(report) = &self.report {
            ReportFile::check_name(report)?;
        }
        self.verify.check()?;
        let plan = self.source.plan(console)?;
        let mut files = self.source.files(&plan)?;
        // The final names of the reports wait for the build, but a slip need not.
        files.clone().add_all(Role::Report, &self.report)?;
        let modules = self.source.build(&plan, console)?;
        let paths = destinations(&plan, &modules, self.out_dir.as_deref(), &mut files)?;
        let report_of = |path: &Path| self.report.as_ref().map(|it| report_path(it, path, &paths));
        files.add_all(
            Role::Report,
            paths.iter().filter_map(|path| report_of(path)),
        )?;
        attempt_all(modules.iter().zip(&paths).map(|(module, path)| {
            let report = report_of(path);
            self.optimize_module(&plan, module, path, report.as_deref(), &mut files, console)
        }))
    }

    fn optimize_module(
        &self,
        plan: &Plan,
        module: &Module<'_>,
        path: &Path,
        report: Option<&Path>,
        files: &mut Files,
        console: &Console,
    ) -> Result<Written, Failure> {
        let (input, glue) = self.source.read(plan, module, console)?;
        let output = match &glue {
            Some(glue) => glue.place(path, Role::Output, files)?,
            None => path.to_owned(),
        };
        create_folder_of(&output)?;
        let check = self.verify.check()?;
        let job = Job {
            input: &input,
            output: &output,
            settings: &module.member.settings,
            run: &self.source.run,
            report,
            cache: Some(&Cache::new(&plan.target_dir, &output)),
            check: check.as_ref(),
            finishes_strip: module.member.override_of_strip.is_some(),
        };
        let written = job.run(console)?;
        // Last, so that a failure leaves the earlier module with the glue that fits it.
        if let Some(glue) = glue {
            glue.write_beside(&output)?;
        }
        written.accepted()
    }
}
