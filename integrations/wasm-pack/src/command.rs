//! The command line of `wasm-pack-inline`.

use clap::{Parser, Subcommand};
use inline_opt_driver::{Console, Failure, Written};

use crate::{build, optimize, train};

/// Optimizes what wasm-pack built, in place, with the settings in the crate's Cargo.toml.
#[derive(Debug, Parser)]
#[command(
    name = "wasm-pack-inline",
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
    /// Run `wasm-pack build` without wasm-opt, then optimize
    Build(build::Build),
    /// Build, record a profile by running a command, compile and optimize with it, and time the result
    Train(train::Train),
}

impl Command {
    /// Parses this process's arguments, and exits if they are wrong.
    pub fn from_process() -> Self {
        let mut args: Vec<_> = std::env::args_os().collect();
        if args.get(1).is_some_and(|it| it == "train") {
            let rest = args.split_off(2);
            args.extend(train::with_command_as_flags(&rest));
        }
        Self::parse_from(args)
    }

    /// Runs the command at the terminal.
    pub fn run(&self) -> Result<Vec<Written>, Failure> {
        match &self.named {
            Some(Named::Build(command)) => command.run(&Console::TERMINAL),
            Some(Named::Train(command)) => Ok(vec![command.run()?]),
            None => self.plain.run(&Console::TERMINAL),
        }
    }
}
