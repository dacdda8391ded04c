//! `cargo inline-opt verify [CARGO BUILD FLAGS] [SETTINGS] -- COMMAND...`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;

use inline_opt_driver::{
    Cache, Check, Console, Failure, Job, Output, OutputFlags, ReachFlag, Role, Workload,
    create_folder_of, names_module,
};

use crate::destination::destinations;
use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Verify {
    /// Write the module here [default: target/inline-opt/TRIPLE/PROFILE]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    reach: ReachFlag,
    /// Your own tests or script, on Node. `{wasm}` stands for each module in turn, and `{dir}` for its folder
    #[arg(value_name = "COMMAND", required = true, last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    source: Source,
}

impl Verify {
    pub fn run(&self) -> Result<(), Failure> {
        Check::require_feature()?;
        let console = &Console::TERMINAL;
        let plan = self.source.plan_to_write(&self.output, console)?;
        let mut files = self.source.files(&plan)?;
        let module = &self.source.build_one(&plan)?;
        let (modules, out_dir) = (slice::from_ref(module), self.out_dir.as_deref());
        let mut output = destinations(&plan, modules, out_dir, &mut files)?.remove(0);
        let (input, glue) = self.source.read(&plan, module, console)?;
        if let Some(glue) = &glue {
            output = glue.place(&output, Role::Output, &mut files)?;
        }
        let add_glue = |path: &Path| glue.as_ref().map_or(Ok(()), |it| it.write_beside(path));
        create_folder_of(&output)?;
        let from = glue.is_none().then_some(&*module.path);
        let extras =
            (self.output).extras(&mut files, &input, from, &output, &module.member.settings)?;

        // Inside the project, where the glue finds the npm packages that it imports.
        let name = output.file_name().unwrap_or_default();
        let workload = Workload::new(self.command.clone(), &plan.target_dir, name)?;
        add_glue(workload.wasm())?;
        if !names_module(&self.command) {
            // The command may look where the output goes. If that proves wrong, this one stays.
            Output::new(&output)?.write(&input.wasm)?;
            add_glue(&output)?;
        }
        let job = Job {
            input: &input,
            output: &output,
            extras: &extras,
            settings: &module.member.settings,
            run: &self.source.run,
            report: None,
            cache: Some(&Cache::new(&plan.target_dir, &output)),
            check: Some(&Check::new(&self.reach, Some(workload))),
            finishes_strip: module.member.override_of_strip.is_some(),
        };
        let written = job.run(console)?;
        add_glue(&output)?;
        written.accepted().map(drop)
    }
}
