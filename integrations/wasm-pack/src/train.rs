//! `wasm-pack-inline train [WASM-PACK BUILD FLAGS] [SETTINGS] -- COMMAND...`

use std::ffi::OsString;
use std::slice;

use inline_opt_driver::compiler::Overrides;
use inline_opt_driver::train::{Built, Trainer, write_beside};
use inline_opt_driver::{Console, Failure, Output, Role, Written};

use crate::build::Build;
use crate::folder;

#[derive(Debug, clap::Args)]
#[command(
    override_usage = "wasm-pack-inline train [OPTIONS] [PATH] [CARGO_ARGS]... -- <COMMAND>..."
)]
#[command(
    after_help = "COMMAND is a typical run, on Node, that loads the package. `{dir}` stands for the package's folder, and `{wasm}` for its module."
)]
pub(crate) struct Train {
    #[command(flatten)]
    build: Build,
    /// See [`with_command_as_flags`].
    #[arg(long = "command-word", hide = true)]
    command: Vec<OsString>,
}

/// Turns the words after `--` into flags, since cargo's arguments would take them in. `args` are
/// those after `train`.
pub(crate) fn with_command_as_flags(args: &[OsString]) -> Vec<OsString> {
    let end = args.iter().position(|it| it == "--").unwrap_or(args.len());
    let as_flag =
        |word: &OsString| OsString::from_iter(["--command-word=".as_ref(), word.as_os_str()]);
    let flags = args.iter().skip(end + 1).map(as_flag);
    flags.chain(args[..end].iter().cloned()).collect()
}

impl Train {
    pub fn run(&self) -> Result<Written, Failure> {
        let console = &Console::TERMINAL;
        let (flags, command) = (&self.build, &self.command);
        if command.is_empty() {
            let message =
                "give a typical run after `--`, as in `train -t nodejs -- node bench.mjs`";
            return Err(Failure::WrongCall(message.to_owned()));
        }
        let builder = flags.builder(console)?;
        let (project, common) = (&builder.project, &flags.common);
        let mut settings = builder.settings.clone();
        let Some(profile_path) = settings.pgo.take().or_else(|| project.default_profile()) else {
            let message = "the package has no module; add `crate-type = [\"cdylib\"]` under `[lib]` in Cargo.toml";
            return Err(Failure::Job(message.to_owned()));
        };
        settings.pgo = Some(profile_path.clone());
        let mut files = project.files(&common.settings, &settings)?;
        files.add_command(command)?;
        files.add(Role::OutputProfile, &profile_path)?;

        let (name, plain) = builder.build_aside(None)?;
        // The command finds each build in the package's own folder.
        let module = builder.out_dir().join(name);
        files.add(Role::Output, &module)?;
        let trainer = Trainer {
            compiler: &builder.compiler(),
            settings: &settings,
            run: &common.run,
            command,
            module_path: &module,
            plain: &plain,
            finishes_strip: project.override_of_strip().is_some(),
        };
        let build = |overrides: &Overrides<'_>| Ok(builder.build_aside(Some(overrides))?.1);
        let optimize = |built: &Built| {
            Output::new(&module)?.write(&built.input.wasm)?;
            write_beside(&module, &built.glue)?;
            let modules = slice::from_ref(&module);
            Ok(
                folder::optimize(modules, |_, _| {}, project, &settings, common, console)?
                    .remove(0),
            )
        };
        trainer.train(&profile_path, &build, optimize)
    }
}
