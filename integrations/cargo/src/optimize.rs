//! `cargo inline-opt [CARGO BUILD FLAGS] [SETTINGS] [--out-dir DIR] [--report FILE] [--verify]`

use std::path::{Path, PathBuf};

use inline_opt_driver::{
    Cache, Console, Failure, Files, Input, Job, OutputFlags, ReportFile, Role, VerifyFlags,
    Written, attempt_all, create_folder_of, report_path,
};

use crate::bindgen::Glue;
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
    output: OutputFlags,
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
        let plan = self.source.plan_to_write(&self.output, console)?;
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
            let task = Task {
                source: &self.source,
                verify: &self.verify,
                output: self.output.for_one_of(path, &paths),
                path,
                report: report.as_deref(),
            };
            task.run(&plan, module, &mut files, console)
        }))
    }
}

/// How one module is optimized and written, with its glue.
pub(crate) struct Task<'a> {
    pub source: &'a Source,
    pub verify: &'a VerifyFlags,
    pub output: OutputFlags,
    pub path: &'a Path,
    pub report: Option<&'a Path>,
}

impl Task<'_> {
    pub fn run(
        &self,
        plan: &Plan,
        module: &Module<'_>,
        files: &mut Files,
        console: &Console,
    ) -> Result<Written, Failure> {
        let (input, glue) = self.source.read(plan, module, console)?;
        self.write(plan, module, &input, glue, files, console)
    }

    /// `input` is `module`, after wasm-bindgen if it needs that.
    pub fn write(
        &self,
        plan: &Plan,
        module: &Module<'_>,
        input: &Input,
        glue: Option<Glue>,
        files: &mut Files,
        console: &Console,
    ) -> Result<Written, Failure> {
        let output = match &glue {
            Some(glue) => glue.place(self.path, Role::Output, files)?,
            None => self.path.to_owned(),
        };
        create_folder_of(&output)?;
        let check = self.verify.check()?;
        let (from, settings) = (
            glue.is_none().then_some(&*module.path),
            &module.member.settings,
        );
        let job = Job {
            input,
            output: &output,
            extras: &self.output.extras(files, input, from, &output, settings)?,
            settings,
            run: &self.source.run,
            report: self.report,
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
