//! `cargo inline-opt train [CARGO BUILD FLAGS] [SETTINGS] -- COMMAND...`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::slice;

use inline_opt_driver::compiler::Overrides;
use inline_opt_driver::train::{Built, Trainer, write_beside};
use inline_opt_driver::{
    Console, Failure, Input, Job, OutputFlags, Role, VerifyFlags, create_folder_of,
};

use crate::bindgen::Glue;
use crate::destination::destinations;
use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Train {
    /// Write the module here [default: target/inline-opt/TRIPLE/PROFILE]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// A typical run, on Node. `{wasm}` stands for each module in turn, and `{dir}` for its folder
    #[arg(value_name = "COMMAND", required = true, last = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    verify: VerifyFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    source: Source,
}

impl Train {
    pub fn run(&self) -> Result<(), Failure> {
        let console = &Console::TERMINAL;
        let check = self.verify.check()?;
        let plan = self.source.plan_to_write(&self.output, console)?;
        let mut files = self.source.files(&plan)?;
        files.add_command(&self.command)?;
        if let [member] = plan.members.as_slice() {
            // A slip need not wait for the build.
            files
                .clone()
                .add_all(Role::OutputProfile, &member.settings.pgo)?;
        }
        let builder = self.source.builder(&plan, console);
        let module = &self.source.exactly_one(&plan, builder.plain()?)?;
        let (modules, out_dir) = (slice::from_ref(module), self.out_dir.as_deref());
        let mut output = destinations(&plan, modules, out_dir, &mut files)?.remove(0);
        let name = output.file_name().unwrap_or_default();
        let mut staged = plan.target_dir.join("inline-opt/instrumented").join(name);
        files.add(Role::Instrumented, &staged)?;
        let (input, glue) = self.source.read(&plan, module, console)?;
        if let Some(glue) = &glue {
            output = glue.place(&output, Role::Output, &mut files)?;
            staged = glue.place(&staged, Role::Instrumented, &mut files)?;
        }
        let (member, target) = (&module.member, module.target);
        let unit = module.unit.as_ref().expect("our own build names it");
        let mut settings = member.settings.clone();
        let default = || builder.default_profile(member, unit, target);
        let profile_path = settings.pgo.get_or_insert_with(default).clone();
        files.add(Role::OutputProfile, &profile_path)?;
        create_folder_of(&output)?;
        let has_glue = glue.is_some();
        let extras_of = |input: &Input| {
            let from = (!has_glue).then(|| Path::new(&input.name));
            (self.output).extras(&mut files.clone(), input, from, &output, &settings)
        };
        // A slip need not wait for the runs.
        extras_of(&input)?;

        let built = |(input, glue): (_, Option<Glue>)| Built {
            input,
            glue: glue.map(|it| it.files).unwrap_or_default(),
        };
        let build = |overrides: &Overrides<'_>| {
            let module = builder.one(member, unit, target, overrides)?;
            self.source.read(&plan, &module, console).map(built)
        };
        let finishes_strip = member.override_of_strip.is_some();
        let trainer = Trainer {
            compiler: &builder.compiler(target),
            settings: &settings,
            run: &self.source.run,
            command: &self.command,
            module_path: &staged,
            plain: &built((input, glue)),
            finishes_strip,
        };
        let optimize = |built: &Built| {
            let job = Job {
                input: &built.input,
                output: &output,
                extras: &extras_of(&built.input)?,
                settings: &settings,
                run: &self.source.run,
                report: None,
                cache: None,
                check: check.as_ref(),
                finishes_strip,
            };
            let written = job.run(console)?;
            write_beside(&output, &built.glue)?;
            Ok(written)
        };
        trainer
            .train(&profile_path, &build, optimize)?
            .accepted()
            .map(drop)
    }
}
