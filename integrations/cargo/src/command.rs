//! The command line of `cargo inline-opt`. Each command has a file, with its flags and its `run`.

use std::env;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use inline_opt_driver::{Console, Failure};

use crate::{explain, init, optimize, run, train, tune, verify};

/// Builds a package's WebAssembly, and optimizes it with the settings in its Cargo.toml.
#[derive(Debug, Parser)]
#[command(
    name = "cargo-inline-opt",
    bin_name = "cargo inline-opt",
    version,
    args_conflicts_with_subcommands = true,
    after_help = "Exit status: 0 done, 1 the job failed, 2 wrong call or wrong settings, 3 not verified."
)]
pub struct Command {
    #[command(subcommand)]
    named: Option<Named>,
    #[command(flatten)]
    plain: optimize::Optimize,
}

#[derive(Debug, Subcommand)]
enum Named {
    /// Build and optimize: the same as with no command
    Build(Box<optimize::Optimize>),
    /// As `cargo run`, with the optimized module
    Run(Box<run::Run>),
    /// As `cargo test`, with each test module optimized
    Test(Box<run::Test>),
    /// Add starting settings to Cargo.toml
    Init(init::Init),
    /// Build, then say why calls are inlined or not, and which setting would change that
    Explain(Box<explain::Explain>),
    /// Build, then search for the settings that make the module smallest
    Tune(Box<tune::Tune>),
    /// Build, record a profile by running a command, compile and optimize with it, and time the result
    Train(Box<train::Train>),
    /// Build and optimize, and run a command on the module before and after to compare them
    Verify(Box<verify::Verify>),
    #[command(hide = true)]
    Hook(run::Hooked),
}

impl Command {
    /// Parses this process's arguments, and exits if they are wrong.
    pub fn from_process() -> Self {
        let mut args: Vec<_> = env::args_os().collect();
        // Cargo repeats the subcommand's name; someone who runs the binary itself doesn't.
        if args.get(1).is_some_and(|first| first == "inline-opt") {
            args.remove(1);
        }
        if run::is_hook(&args) {
            args.splice(..0, ["cargo-inline-opt", "hook", "--"].map(Into::into));
        }
        Self::parse_from(args)
    }

    /// Runs the command at the terminal. Returns the modules written.
    pub fn run(&self) -> Result<Vec<PathBuf>, Failure> {
        let build = |command: &optimize::Optimize| {
            let modules = command.run(&Console::TERMINAL)?;
            Ok(modules.into_iter().map(|module| module.path).collect())
        };
        let Some(named) = &self.named else {
            return build(&self.plain);
        };
        match named {
            Named::Build(command) => return build(command),
            Named::Run(command) => command.run()?,
            Named::Test(command) => command.run()?,
            Named::Hook(command) => command.run()?,
            Named::Train(command) => command.run()?,
            Named::Init(command) => command.run()?,
            Named::Explain(command) => command.run()?,
            Named::Tune(command) => command.run()?,
            Named::Verify(command) => command.run()?,
        }
        Ok(Vec::new())
    }
}
