//! `cargo inline-opt train [CARGO BUILD FLAGS] [SETTINGS] -- COMMAND...`

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::slice;

use inline_opt_driver::profile::{self, ProfileFile, Recording};
use inline_opt_driver::{
    Console, Failure, Input, Job, Output, OutputFlags, Role, VerifyFlags, create_folder_of,
    fill_in, shown,
};

use crate::bindgen::Glue;
use crate::destination::destinations;
use crate::source::Source;

#[derive(Debug, clap::Args)]
pub(crate) struct Train {
    /// Write the module here [default: target/inline-opt/TRIPLE/PROFILE]
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// A typical run, on Node. `{wasm}` stands for the instrumented module, and `{dir}` for its folder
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
        let module = &self.source.build_one(&plan)?;
        let (modules, out_dir) = (slice::from_ref(module), self.out_dir.as_deref());
        let mut output = destinations(&plan, modules, out_dir, &mut files)?.remove(0);
        let name = output.file_name().unwrap_or_default();
        let mut counting = plan.target_dir.join("inline-opt/instrumented").join(name);
        files.add(Role::Instrumented, &counting)?;
        let (input, glue) = self.source.read(&plan, module, console)?;
        if let Some(glue) = &glue {
            output = glue.place(&output, Role::Output, &mut files)?;
            counting = glue.place(&counting, Role::Instrumented, &mut files)?;
        }
        let mut settings = module.member.settings.clone();
        create_folder_of(&output)?;
        let from = glue.is_none().then_some(&*module.path);
        let extras = (self.output).extras(&mut files, &input, from, &output, &settings)?;
        let beside_the_module = || output.with_extension("profile");
        let profile_path = settings.pgo.get_or_insert_with(beside_the_module);
        files.add(Role::OutputProfile, profile_path)?;
        create_folder_of(profile_path)?;
        let file = ProfileFile::new(profile_path, false)?;

        let recording = self.record(&input, glue.as_ref(), &counting)?;
        recording.check_status("nothing was optimized")?;
        recording.warning().inspect(|it| console.warning(it));
        let summary = file.write(&recording.profile)?;
        if !self.source.run.quiet {
            console.line(&summary);
        }

        let job = Job {
            input: &input,
            output: &output,
            extras: &extras,
            settings: &settings,
            run: &self.source.run,
            report: None,
            cache: None,
            check: check.as_ref(),
            finishes_strip: module.member.override_of_strip.is_some(),
        };
        let written = job.run(console)?;
        glue.map_or(Ok(()), |glue| glue.write_beside(&output))?;
        written.accepted().map(drop)
    }

    /// Writes the instrumented module to `path`, and runs the command on it.
    fn record(
        &self,
        input: &Input,
        glue: Option<&Glue>,
        path: &Path,
    ) -> Result<Recording, Failure> {
        create_folder_of(path)?;
        Output::new(path)?.write(&profile::instrument(input)?)?;
        glue.map_or(Ok(()), |glue| glue.write_beside(path))?;
        // The command may change its folder.
        let path = path::absolute(path)
            .map_err(|error| Failure::Job(format!("cannot find {}: {error}", shown(path))))?;
        let words: Vec<_> = self.command.iter().map(|it| fill_in(it, &path)).collect();
        let variables = [("INLINE_OPT_WASM", path.as_os_str())];
        profile::record(&words[0], &words[1..], &variables)
    }
}
